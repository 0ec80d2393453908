"""Archives: both ways with Kaldi, damaged, and hostile."""

import io
import pickle
import struct
from pathlib import Path

import kaldiio
import numpy as np
import pytest
from support import assert_tables_close, compute_gvts_features, compute_kaldi_features, run_cli_successfully, run_shell

from gvts import GvtsError
from gvts.files.outputs import Outputs
from gvts.kaldi.tables import Specifier, TableWriter, read_matrices


def read(rspecifier):
    return {key: load() for key, load in read_matrices(Specifier.parse(rspecifier))}


@pytest.fixture
def matrices():
    rng = np.random.default_rng(0)
    table = {f"m{rows}": rng.normal(0, 10, (rows, 5)).astype(np.float32) for rows in (1, 7, 40)}
    kaldiio.save_ark("x.ark", table, scp="x.scp")
    return table


@pytest.mark.parametrize(
    "copy",
    [
        "copy-feats ark:x.ark ark,scp",
        "copy-feats ark:x.ark ark,t,scp",
        *(f"copy-feats --compress=true --compression-method={method} ark:x.ark ark,scp" for method in (1, 2, 3, 5)),
    ],
)
def test_we_read_what_kaldi_writes(copy, matrices):
    run_shell(f"{copy}:y.ark,y.scp")
    expected = compute_kaldi_features("copy-feats ark:y.ark")
    for rspecifier in ("ark:y.ark", "scp:y.scp", "ark,s,cs:cat y.ark |", "scp,p,t:y.scp"):
        assert_tables_close(read(rspecifier), expected, 1e-5)


def test_double_matrices_are_read(matrices):
    kaldiio.save_ark("double.ark", {key: matrix.astype(float) for key, matrix in matrices.items()})
    assert_tables_close(read("ark:double.ark"), matrices)


@pytest.mark.parametrize("span", ["3:5", "3:5,1:2", ":,0:3", "38:41"])
def test_ranges_include_both_ends(span, matrices):
    Path("part.scp").write_text(f"{Path('x.scp').read_text().splitlines()[-1]}[{span}]\n")
    assert_tables_close(read("scp:part.scp"), compute_kaldi_features("copy-feats scp:part.scp"))


@pytest.mark.parametrize(
    ("options", "flags", "tolerance"), [([], "ark,scp", 0), ([], "ark,t,scp", 0), (["--compress"], "ark,f,scp", 1)]
)
def test_kaldi_reads_what_we_write(options, flags, tolerance, wav_scp):
    expected = compute_gvts_features("compute-mfcc", wav_scp)
    run_cli_successfully("compute-mfcc", *options, wav_scp, f"{flags}:y.ark,y.scp")
    for rspecifier in ("ark:y.ark", "scp:y.scp"):
        assert_tables_close(compute_kaldi_features(f"copy-feats {rspecifier}"), expected, tolerance)


def test_standard_streams_and_pipes_are_supported(wav_scp):
    expected = compute_gvts_features("compute-mfcc", wav_scp)
    assert_tables_close(compute_kaldi_features("gvts compute-mfcc scp:- ark:- <wav.scp | copy-feats ark:-"), expected)
    run_cli_successfully("compute-mfcc", "scp:cat wav.scp |", "ark:| gzip >y.gz")
    assert_tables_close(read("ark:gunzip <y.gz |"), expected)


@pytest.mark.parametrize("flags", ["ark", "ark,t"])
def test_float32_round_trips_exactly(flags):
    rng = np.random.default_rng(1)
    shapes = rng.integers(1, 9, (30, 2))
    table = {
        f"é{n}": (rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, shape)).astype(np.float32)
        for n, shape in enumerate(shapes)
    }
    with Outputs() as outputs:
        writer = TableWriter(f"{flags}:y.ark", outputs)
        for key, matrix in table.items():
            writer.write(key, matrix)
    assert_tables_close(read("ark:y.ark"), table)


def test_text_archive_accepts_bom_and_crlf():
    Path("y.ark").write_bytes(b"\xef\xbb\xbfa\t[\r\n 1\t2 \r\n\r\n 3 4 ]\r\n\r\nb [ 5 6 ]")
    assert_tables_close(read("ark:y.ark"), {"a": [[1, 2], [3, 4]], "b": [[5, 6]]})


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def test_pickle_is_never_loaded():
    Path("y.ark").write_bytes(b"a PKL" + pickle.dumps(Trap()))
    Path("y.scp").write_text("a y.ark:2\n")
    for rspecifier in ("ark:y.ark", "scp:y.scp"):
        with pytest.raises(GvtsError, match="not a Kaldi matrix"):
            read(rspecifier)
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a \0BFM " + struct.pack("<bibi", 4, 2, 4, 2) + bytes(15), "truncated"),
        (b"a \0BFM " + struct.pack("<bibi", 4, 2**30, 4, 2**30), "past the limit"),
        (b"a \0BCM " + struct.pack("<ffii", 0, 1, 0, 2**30), "past the limit"),
        (b"a \0BFM " + struct.pack("<bibi", 4, -1, 4, 2), "has -1 rows"),
        (b"a \0BFM " + struct.pack("<bibi", 8, 1, 4, 1) + bytes(4), "4-byte integers"),
        (b"a [ 1 2\n 3 ]\n", "differ in length"),
        (b"a [ 1,5 2 ]\n", "not all numbers"),
        (b"a [ 1 2\n", "no closing"),
        (b"a [ 1 ]\na [ 2 ]\n", "duplicate id a"),
        (b"a [ 1 ]\nb", "ends after an id"),
        (b"RIFF\0\0", "not a Kaldi archive"),
    ],
)
def test_damage_is_named(content, cause):
    Path("y.ark").write_bytes(content)
    with pytest.raises(GvtsError, match=f"y.ark.*{cause}"):
        read("ark:y.ark")


@pytest.mark.parametrize("method", [None, 2, 3])
def test_archive_cut_anywhere_inside_an_entry_is_refused(method, matrices):
    whole = io.BytesIO()
    kaldiio.save_ark(whole, {"m": matrices["m7"]}, compression_method=method)
    for length in range(1, whole.tell()):
        Path("y.ark").write_bytes(whole.getvalue()[:length])
        with pytest.raises(GvtsError, match="truncated"):
            read("ark:y.ark")


@pytest.mark.parametrize("text", ["x.ark", "ark,q:x.ark", "ark,scp:x.ark", "ark:"])
def test_invalid_specifiers_are_refused(text):
    with pytest.raises(GvtsError, match="ark"):
        read(text)
