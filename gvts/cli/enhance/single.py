"""Enhancing one file, or one stream of raw samples."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import AudioBlocks
from gvts.audio.reading import open_audio
from gvts.audio.scale import round_and_clip
from gvts.cli.enhance.job import EnhanceJob
from gvts.errors import require, require_extra
from gvts.files.inputs import open_input
from gvts.files.outputs import Outputs, is_regular_output

_PLOT_SECONDS = 20


def enhance_file(job: EnhanceJob, source: str, target: str) -> None:
    plot_path, audio = job.options.plot, open_audio(source)
    if plot_path:
        with require_extra("plot"):
            from gvts.experiments.report.feature_plots import get_image_format, plot_enhancement, render_figure

        plot_format = get_image_format(plot_path)
    with Outputs(inputs=[source, *job.inputs]) as outputs:
        # An empty file, as from mktemp, holds nothing to lose.
        if is_regular_output(target) and os.path.exists(target) and os.path.getsize(target):
            outputs.reserve(target)
            require(job.options.overwrite, f"{target} exists; give --overwrite to replace it")
        if not plot_path:
            job.write(job.enhance(audio), source, target, outputs)
            return
        plot_file, noisy, enhanced = outputs.open(plot_path), _PrefixRecorder(), _PrefixRecorder()
        job.write(enhanced.attach(job.enhance(noisy.attach(audio))), source, target, outputs)
        plot_file.write(render_figure(plot_enhancement(noisy.samples, enhanced.samples, audio.rate), plot_format))


class _PrefixRecorder:
    """Keeps the start of the first channel as the blocks are read."""

    def __init__(self) -> None:
        self.samples = np.empty(0, np.float32)

    def attach(self, audio: AudioBlocks) -> AudioBlocks:
        def record_block(block: Array) -> Array:
            self.samples = np.r_[self.samples, block[: _PLOT_SECONDS * audio.rate - len(self.samples), 0]]
            return block

        return audio._replace(blocks=map(record_block, audio.blocks))


def enhance_raw_stream(job: EnhanceJob, source: str, target: str) -> None:
    """16-bit little-endian samples, each written as soon as it is ready."""
    require(target == "-", "--live with raw samples on standard input writes them to -")
    rate, channel_count, has_clipped = round(job.options.sample_frequency), job.options.channels, False
    with Outputs() as outputs, open_input(source) as stream:
        output = outputs.open(target)
        for block in job.enhance(AudioBlocks(_read_raw_blocks(stream, channel_count), rate, channel_count, 0)).blocks:
            samples, clipped_count = round_and_clip(block)
            output.write(samples.astype("<i2").tobytes())
            output.flush()
            job.report_clipping("the stream", 0 if has_clipped else clipped_count)
            has_clipped |= clipped_count > 0


def _read_raw_blocks(stream: Any, channel_count: int) -> Iterator[Array]:
    pending = stream.read(4)
    require(pending != b"RIFF", "--live reads raw 16-bit samples from a pipe, and this is WAV")
    while content := stream.read1(1 << 16):
        pending += content
        sample_count = len(pending) // (2 * channel_count) * channel_count
        yield np.frombuffer(pending, "<i2", sample_count).reshape(-1, channel_count)
        pending = pending[2 * sample_count :]
    require(len(pending) % (2 * channel_count) == 0, "the input ends in the middle of a sample")
    yield np.frombuffer(pending, "<i2").reshape(-1, channel_count)
