"""Segments of a recording are enhanced separately."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import run_cli_successfully, write_wav_scp

import gvts
from gvts.enhancers.gains.segmented_stream import SegmentedStream


class DelayedCopy:
    def __init__(self):
        self.buffer = np.empty(0, np.float32)

    def process(self, samples, is_last):
        joined = np.r_[self.buffer, samples]
        ready, self.buffer = np.split(joined, [len(joined) if is_last else max(len(joined) - 37, 0)])
        return ready


@pytest.mark.parametrize("seed", range(20))
def test_any_spans_and_chunks_reconstruct_the_input(seed):
    rng = np.random.default_rng(seed)
    samples = rng.normal(size=1000).astype(np.float32)
    spans = [range(*sorted(rng.integers(1100, size=2))) for _ in range(seed % 6)]
    stream = SegmentedStream(DelayedCopy, spans, len(samples), 8)
    chunks = np.split(samples, np.sort(rng.integers(1001, size=seed)))
    output = [stream.process(chunk, is_last=False) for chunk in chunks] + [stream.process(samples[:0], is_last=True)]
    np.testing.assert_allclose(np.concatenate(output), samples, atol=1e-5)


def test_quiet_talker_keeps_the_level_that_cutting_first_gives(held_out):
    rng = np.random.default_rng(0)
    turns = [samples * (rms / samples.std()) for samples, rms in zip(held_out, [2500, 250] * 2, strict=False)]
    recording = np.concatenate(turns)
    recording = (recording + rng.normal(0, 25, len(recording))).round().astype(np.int16)
    write_wav_scp({"meeting": recording}, directory="data")
    edges = np.cumsum([0, *map(len, turns)])
    Path("data/segments").write_text(
        "".join(f"u{i} meeting {edges[i] / 16000} {edges[i + 1] / 16000}\n" for i in range(4))
    )
    run_cli_successfully("enhance", "data", "enhanced")
    enhanced = soundfile.read("enhanced/audio/meeting.wav", dtype="int16")[0]
    assert len(enhanced) == len(recording)
    for quiet_turn in (slice(edges[1], edges[2]), slice(edges[3], edges[4])):
        expected_rms = gvts.enhance(recording[quiet_turn], 16000).std()
        assert abs(20 * np.log10(enhanced[quiet_turn].std() / expected_rms)) < 0.5
