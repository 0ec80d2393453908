"""Long pauses stay out of CMN: against Kaldi's own statistics of the speech without them."""

import os
import sys
from pathlib import Path

import kaldiio
import numpy as np
import pytest
from support import (
    ROOT,
    assert_tables_close,
    compute_gvts_features,
    compute_kaldi_features,
    draw_white_noise,
    read_ark,
    run_shell,
    write_wav_scp,
)

from gvts.audio.scale import round_to_int16
from gvts.features.pauses import select_cmn_frames
from gvts.kaldi.text import read_pairs

PAUSE = 6 * 16000


@pytest.fixture
def data(held_out):
    """Each utterance is its own speaker, once as it is and once amid long pauses."""
    audio = {}
    for index, samples in enumerate(held_out[:4]):
        paused = np.pad(samples, PAUSE)
        paused = round_to_int16(
            paused + draw_white_noise(samples, 25).std() * np.random.default_rng(0).normal(size=len(paused))
        )
        audio |= {f"long{index}": paused, f"short{index}": paused[PAUSE:-PAUSE]}
    write_wav_scp(dict(sorted(audio.items())), directory="data")
    Path("data/spk2utt").write_text("".join(f"{key} {key}\n" for key in sorted(audio)))
    return "scp:data/wav.scp"


def compute_pause_shift(features):
    """Of C0 in the speech, in units of its spread."""
    pairs = [(features[f"long{n}"][600:-600, 0], features[f"short{n}"][:, 0]) for n in range(4)]
    return max(abs(np.median(long - short)) / short.std() for long, short in pairs)


@pytest.mark.parametrize(("pause", "kept"), [(30, 30), (100, 100), (200, 60), (2000, 60)])
def test_long_pause_counts_as_a_short_one(pause, kept):
    levels = np.repeat([0, 10, 0, 10, 0], [50, 100, pause, 100, 50])
    counted = select_cmn_frames(np.outer(levels, np.ones(23)), 10)
    assert counted[:150].all() and counted[-150:].all() and counted[150:-150].sum() == kept


def test_quiet_talker_is_no_pause():
    """The second talker is 20 dB, or 4.6 nats, below the first."""
    loud, quiet = np.tile([10, 10, 7], 100), np.tile([5.4, 5.4, 2.4], 100)
    levels = np.concatenate([loud, np.zeros(400), quiet, np.zeros(400), loud])
    counted = select_cmn_frames(np.outer(levels, np.ones(23)), 10)
    assert counted[700:1000].all() and not counted[340:660].any() and not counted[1040:1360].any()


def test_drop_in_writes_statistics_that_pauses_do_not_move(data):
    run_shell("make_gmfcc.sh --nj 3 --output mfcc data")
    run_shell("compute-cmvn-stats scp:data/feats.scp ark:plain.ark")
    weighted, plain = (
        compute_kaldi_features(f"apply-cmvn {stats} scp:data/feats.scp")
        for stats in ("scp:data/cmvn.scp", "ark:plain.ark")
    )
    assert compute_pause_shift(weighted) < 0.2 and compute_pause_shift(plain) > 0.6
    np.testing.assert_allclose(weighted["short0"], plain["short0"], atol=1e-4)  # Decompression rounds differently.


def test_back_end_and_subtract_mean_use_the_same_frames(data):
    run_shell("make_gmfcc.sh --nj 1 --output mfcc --compress false data")
    run_shell("model_input.sh data/feats.scp deltas ark:input.ark")
    statics = {key: frames[:, :13] for key, frames in read_ark("input.ark").items()}
    assert compute_pause_shift(statics) < 0.2
    assert_tables_close(compute_gvts_features("compensate", "--output=mfcc", "--subtract-mean", data), statics, 1e-3)


def test_kaldi_can_drop_the_pauses_by_the_weights(data):
    compute_gvts_features("compensate", "--output=fbank", "--write-cmvn-weights=ark:weights.ark", data)
    left = compute_kaldi_features("select-voiced-frames ark:ours.ark ark:weights.ark")
    assert all(abs(len(left[f"long{n}"]) - len(left[f"short{n}"])) < 80 for n in range(4))


@pytest.mark.parametrize("options", ["--method=gvts1", "--method=gvts2 --num-mel-bins=40", "--method=hmm", "--live"])
def test_every_method_gives_long_pauses_no_weight(options, data):
    write_wav_scp({"noise": round_to_int16(np.random.default_rng(0).normal(0, 100, PAUSE))}, directory="noise")
    run_shell("cat noise/wav.scp >>data/wav.scp")
    compute_gvts_features("compensate", *options.split(), "--write-cmvn-weights=ark:weights.ark", data)
    weights = read_ark("weights.ark")
    assert 0 < weights["noise"].mean() < 0.02
    for index in range(4):
        assert weights[f"short{index}"].all() and not weights[f"long{index}"][np.r_[:500, -500:0]].any()
        assert weights[f"long{index}"][600:-600].mean() > 0.9


@pytest.mark.parametrize(
    "command", ["make_gmfcc.sh --nj 1 data", "compute-mfcc-feats scp:data/wav.scp ark,scp:x.ark,data/feats.scp"]
)
def test_weights_do_not_outlive_their_features(command, data):
    run_shell(f"make_gmfcc.sh --nj 1 --output mfcc data && {command}")
    assert all(weights.all() for weights in compute_gvts_features("copy-cmvn-weights", "scp:data/feats.scp").values())


def test_weights_follow_renamed_and_subsegmented_features(data):
    run_shell("make_gmfcc.sh --nj 3 --output mfcc data")
    expected = compute_gvts_features("copy-cmvn-weights", "scp:data/feats.scp")["long2"]
    location = dict(read_pairs("data/feats.scp"))["long2"]
    Path("feats.scp").write_text(f"copy {location}\npart {location}[400:699,0:5]\n")
    run_shell("gvts copy-cmvn-weights scp:feats.scp ark,t:- | copy-vector ark:- ark:weights.ark")
    assert not expected.all()
    assert_tables_close(read_ark("weights.ark"), {"copy": expected, "part": expected[400:700]})


@pytest.mark.parametrize("spk2utt", ["gone gone\n", "\ufefflong long0 long1\r\nshort short0\r\n"])
def test_statistics_need_neither_kaldi_nor_a_current_spk2utt(spk2utt, data):
    keys = [key for key, _ in read_pairs("data/wav.scp")]
    Path("data/utt2spk").write_text("".join(f"{key} {key[:-1]}\n" for key in keys), "utf-8-sig", newline="\r\n")
    Path("data/spk2utt").write_text(spk2utt)
    Path("data/cmvn.scp").write_text("stale stale.ark:1\n")
    run_shell(f"PATH={Path(sys.executable).parent}:{os.defpath} {ROOT}/local/make_gmfcc.sh --nj 1 --output mfcc data")
    Path("spk2utt").write_text(f"long {' '.join(keys[:4])}\nshort {' '.join(keys[4:])}\n")
    compute_gvts_features("compensate", "--output=mfcc", "--write-cmvn-weights=ark:weights.ark", data)
    expected = compute_kaldi_features(
        "compute-cmvn-stats --spk2utt=ark:spk2utt --weights=ark:weights.ark scp:data/feats.scp"
    )
    actual = dict(kaldiio.load_scp("data/cmvn.scp"))
    assert list(actual) == ["long", "short"]
    np.testing.assert_allclose([*actual.values()], [*expected.values()], rtol=1e-4, atol=0.1)
