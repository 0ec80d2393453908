"""Enhancing one file, or one stream of raw samples."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import AudioBlocks
from gvts.audio.scale import round_and_clip
from gvts.audio.wav import decode_pcm16
from gvts.cli.enhance.job import EnhanceJob
from gvts.errors import require, require_extra
from gvts.files.inputs import open_input
from gvts.files.outputs import Outputs

_PLOT_SECONDS = 20


def enhance_file(job: EnhanceJob, source: str, target: str) -> None:
    audio = job.open_audio(source)
    overwrite = job.options.overwrite
    with Outputs(inputs=[source, *job.inputs]) as outputs:
        if not job.options.plot:
            job.write(job.process(source, audio), target, outputs, overwrite)
            return
        with require_extra("plot"):
            from gvts.experiments.report.feature_plots import get_image_format, plot_enhancement, render_figure

        plot_format = get_image_format(job.options.plot)
        outputs.restrict_to(plot_file := outputs.open(job.options.plot, overwrite=overwrite), audio.source)
        noisy, enhanced = _PrefixRecorder(), _PrefixRecorder()
        job.write(enhanced.attach(job.process(source, noisy.attach(audio))), target, outputs, overwrite)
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
    rate = round(job.options.sample_frequency)
    channel_count = job.options.channels
    has_clipped = False
    with Outputs() as outputs, open_input(source) as stream:
        output = outputs.open(target)
        audio = AudioBlocks(_read_raw_blocks(stream, channel_count), rate, channel_count, 0)
        for block in job.process(source, audio).blocks:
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
        yield (block := decode_pcm16(pending, channel_count))
        pending = pending[block.nbytes :]
    require(len(pending) % (2 * channel_count) == 0, "the input ends in the middle of a sample")
    yield decode_pcm16(pending, channel_count)
