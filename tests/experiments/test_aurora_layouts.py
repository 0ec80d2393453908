"""Every known layout of both corpora gives the same data; a faulty copy is refused with its cause."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from standins import change_case, swap_bytes, write_aurora2, write_aurora4
from support import get_cli_error, run_cli_successfully

from gvts.experiments.corpora import wsj
from gvts.kaldi.datadir import read_conditions
from gvts.kaldi.text import read_transcripts

AURORA2 = "recipe", "prepare", "aurora2", "--corpus=aurora2"
AURORA4 = "recipe", "prepare", "aurora4", "--corpus=aurora4", "--wsj0=wsj0"


@pytest.fixture(scope="module")
def originals(tmp_path_factory, corpora, speech):
    root = tmp_path_factory.mktemp("originals")
    write_aurora2(root / "aurora2", corpora, strings=2)
    write_aurora4(root, speech["train"][:6], speech["dev"][:2], speech["test"][:2])
    return root


@pytest.fixture(autouse=True)
def copies(originals, change_to_tmp_path):
    shutil.copytree(originals, ".", dirs_exist_ok=True)


def prepare_corpus(*arguments):
    shutil.rmtree("data", ignore_errors=True)
    run_cli_successfully(*arguments, "--partial", "data")
    return {str(path): path.read_bytes() for path in Path("data").rglob("*") if path.is_file()}


def move_all(sources, directory):
    Path(directory).mkdir(exist_ok=True, parents=True)
    for path in list(sources):
        shutil.move(path, directory)


def test_aurora2_names_samples_and_conditions_are_parsed():
    speech = Path("aurora2/speechdata/testc/N2_SNR-5/FAK_3Z8O2A.08")
    samples = (1000 * np.sin(np.arange(4000) / 9)).astype(">i2")
    speech.write_bytes(samples.tobytes())
    prepare_corpus(*AURORA2)
    key = "FAK_3Z8O2A-C-N2--5"
    assert read_transcripts("data/test/text")[key] == ["THREE", "ZERO", "EIGHT", "OH", "TWO"]
    conditions = read_conditions(Path("data/test"))
    assert conditions[key] == ("FAK_3Z8O2A", "C", "N2", "-5") and len({c[1:] for c in conditions.values()}) == 70
    audio, rate = soundfile.read(f"data/audio/test/{key}.wav", dtype="int16")
    assert rate == 8000 and np.array_equal(audio, samples)


@pytest.mark.parametrize(
    "rearrange",
    [
        lambda: change_case(Path("aurora2"), str.upper),
        lambda: change_case(Path("aurora2"), str.lower),
        lambda: move_all(Path("aurora2/speechdata/train/multi").iterdir(), "aurora2/speechdata/train"),
        lambda: (move_all(Path("aurora2/speechdata").iterdir(), "aurora2"), Path("aurora2/speechdata").rmdir()),
    ],
    ids=["upper", "lower", "no multi level", "no speechdata level"],
)
def test_aurora2_layouts_give_the_same_data(rearrange):
    expected = prepare_corpus(*AURORA2)
    rearrange()
    if (empty := Path("aurora2/speechdata/train/multi")).is_dir() and not any(empty.iterdir()):
        empty.rmdir()
    assert prepare_corpus(*AURORA2) == expected


@pytest.mark.parametrize(("arguments", "pattern"), [(AURORA2, "*.08"), (AURORA4, "*.wv?")])
def test_wrong_byte_order_is_detected(arguments, pattern):
    expected = prepare_corpus(*arguments)
    first, *others = sorted(Path().rglob(pattern), reverse=True)
    swap_bytes([first])
    assert first.name in get_cli_error(*arguments, "--partial", "one")
    swap_bytes(others)
    assert "--byte-order little" in get_cli_error(*arguments, "--partial", "all") and not Path("all").exists()
    assert prepare_corpus(*arguments, "--byte-order=little") == expected


def test_aurora2_errors_are_reported():
    assert "train/clean has 20 files, not 8440" in get_cli_error(*AURORA2, "data")
    shutil.rmtree("aurora2/speechdata/testb/N3_SNR5")
    Path("aurora2/speechdata/testa/clean1/notes.08").touch()
    arguments = get_cli_error(*AURORA2, "--partial", "data")
    assert "testb/N3_SNR5 is missing" in arguments and "notes.08" in arguments


def apply_kaldi_layout():
    for directory in list(Path("aurora4").glob("devtest_*")):
        move_all([directory], f"aurora4/{directory.name.replace('_', '', 1)}")


def separate_roots():
    move_all(Path("aurora4").glob("*t*_*"), "aurora4/audio")
    move_all(["aurora4/lists"], "aurora4/dbase")


def convert_to_riff():
    for path in Path("aurora4").rglob("*.wv1"):
        soundfile.write(path, np.fromfile(path, ">i2").astype(np.int16), 16000, format="WAV")


def move_wsj0():
    move_all(["wsj0/11-13.1/wsj0/doc/lng_modl", "wsj0/11-13.1/wsj0/transcrp"], "wsj0/wsj0")


def convert_to_upper_case():
    change_case(Path("aurora4"), str.upper)
    change_case(Path("wsj0"), str.upper)


@pytest.mark.parametrize(
    "rearrange", [apply_kaldi_layout, separate_roots, convert_to_riff, move_wsj0, convert_to_upper_case]
)
def test_aurora4_layouts_give_the_same_data(rearrange):
    expected = prepare_corpus(*AURORA4)
    rearrange()
    assert prepare_corpus(*AURORA4) == expected


def test_aurora4_lists_may_be_moved_or_absent():
    expected = prepare_corpus(*AURORA4)
    move_all(["aurora4/lists"], "elsewhere")
    assert prepare_corpus(*AURORA4, "--lists=elsewhere") == expected
    assert "no list files" in get_cli_error(*AURORA4, "--partial", "none")
    assert prepare_corpus(*AURORA4, "--sample-rate=16000") == expected


def test_aurora4_sets_drop_the_duplicate():
    prepare_corpus(*AURORA4)
    groups = [condition.group for condition in read_conditions(Path("data/test")).values()]
    assert [groups.count(group) for group in "ABCD"] == [2, 12, 2, 12]
    assert len(read_transcripts("data/train_multi2/text")) == 5
    kept = soundfile.read("data/audio/train_multi2/100c0201.wav", dtype="int16")[0]
    assert np.array_equal(kept, np.fromfile("aurora4/train_multi/100_16k/100c0201.wv1", ">i2"))


def test_aurora4_errors_are_reported():
    assert "training_clean_sennh_16k.list has 6 files, not 7138" in get_cli_error(*AURORA4, "data")
    Path("aurora4/test_car_wv2/440_16k/440c0201.wv2").unlink()
    Path("aurora4/lists/test05_0330_16k.list").unlink()
    shutil.rmtree("wsj0/11-13.1/wsj0/doc")
    shutil.rmtree("wsj0/11-13.1/wsj0/transcrp/dots/440")
    arguments = get_cli_error(*AURORA4, "--partial", "data")
    for cause in ("1 files of test09", "test05_0330_16k.list is missing", "bcb05cnp.z", "no .dot line for 2"):
        assert cause in arguments


def test_aurora4_sets_without_audio_are_left_out_and_named():
    for directory in (*Path("aurora4").glob("devtest_*_wv2"), Path("aurora4/train_multinoise")):
        shutil.rmtree(directory)
    messages = run_cli_successfully(*AURORA4, "--partial", "data")
    assert {path.parent.name for path in Path("data").glob("*/text")} == {"train_clean", "train_multi2", "test"}
    assert "dev is left out" in messages and "train_multi1 is left out" in messages and "devtest08" in messages


def test_transcripts_are_normalised():
    messages = (
        r"[<door_slam] I\. b\. <said> ten \%PERCENT \.POINT ~ . [cough] \-\-DASH [phone/] *so* lo:ng \,COMMA [x>]"
    )
    assert " ".join(wsj.normalise_transcript(messages)) == "I. B. SAID TEN PERCENT POINT <NOISE> -DASH SO LONG ,COMMA"


def test_lexicon_is_built_from_cmudict():
    lexicon = wsj.build_cmu_lexicon(["READ", ",COMMA", "I.", "XQZZY"])
    assert sorted(lexicon) == [
        (",COMMA", ("K", "AA", "M", "AH")),
        ("I.", ("AY",)),
        ("READ", ("R", "EH", "D")),
        ("READ", ("R", "IY", "D")),
    ]
