"""What the VTS methods share: dividing an utterance into chunks, and joining the chunks' estimates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from gvts.arrays import Array, find_runs
from gvts.enhancers.base import Enhanced, Estimate, GivenEstimates, MethodOptions
from gvts.enhancers.vts.dropouts import conceal_dropouts
from gvts.errors import require
from gvts.features.band_frames import BandFrames, split_into_chunks
from gvts.features.settings import BandSettings
from gvts.features.speech_activity import select_speech_frames
from gvts.model.clean_model import CleanModel
from gvts.options import make_option

_MAX_LOG_POWER = 80
# No 16-bit audio exceeds this. A click amid digital silence would, once the silence is raised to the model's level.
_MAX_LOG_BAND = 33
_PAUSE_GAIN_QUANTILE = 0.2
_MIN_CHANNEL_FRAMES = 100  # A chunk with less speech takes the channel of another, if one has more.


@dataclass(frozen=True)
class VtsOptions(MethodOptions):
    heading = "All VTS methods"

    keep_level: bool = make_option(False, "Remove the channel's shape but not its gain; by default not for gmfcc")
    detect_pauses: bool = make_option(True, "Leave long pauses out of the estimates and of CMN")

    @classmethod
    def resolve(cls, user_options: dict[str, Any], model: CleanModel, output: str) -> Self:
        return cls.from_values({"keep_level": output != "gmfcc", **user_options})


class Chunk(NamedTuple):
    """A part of an utterance within which the noise and the channel are constant."""

    log_bands: Array  # (frames, bands)
    valid_mask: Array  # (frames,): False in dropouts. At least one is True.
    speech_mask: Array  # (frames,): False in long pauses
    log_noise: Array | None  # (1, bands) or (frames, bands), if it is given
    log_channel: Array | None  # (1, bands), if it is given

    @property
    def speech_frame_count(self) -> int:
        return int(np.count_nonzero(self.valid_mask & self.speech_mask))

    @property
    def estimation_frames(self) -> Array | slice:
        """Those that give the noise and the channel. It is a slice where possible, as a mask would copy the frames."""
        mask = self.valid_mask & self.speech_mask if self.speech_frame_count else self.valid_mask
        return slice(None) if mask.all() else mask


def split_utterance(
    frames: BandFrames, given: GivenEstimates, settings: BandSettings, options: VtsOptions
) -> tuple[BandFrames, list[Chunk]]:
    """Return the frames with their dropouts concealed, and their chunks."""
    spans = split_into_chunks(len(frames.valid_mask), settings)
    frames = conceal_dropouts(frames, spans)
    noise = given.noise(frames.log_bands.copy()) if callable(given.noise) else given.noise
    noises = _split_rows("noise", noise, spans, frames.log_bands.shape)
    channels = _split_rows("channel", given.channel, spans, (1, frames.log_bands.shape[1]))
    speech_mask = _detect_speech(frames, settings) if options.detect_pauses else np.ones_like(frames.valid_mask)
    chunks = []
    for span, log_noise, log_channel in zip(spans, noises, channels, strict=True):
        valid_mask = frames.valid_mask[span]
        if not valid_mask.any():
            valid_mask = ~valid_mask
        chunks.append(Chunk(frames.log_bands[span], valid_mask, speech_mask[span], log_noise, log_channel))
    return frames, chunks


def _detect_speech(frames: BandFrames, settings: BandSettings) -> Array:
    """Padding may be a long pause itself, but it does not make the recorded pause beside it a long one."""
    log_bands, _, valid_mask = frames
    speech_mask = select_speech_frames(log_bands, settings)
    if valid_mask.any() and not valid_mask.all() and not speech_mask.all():
        speech_mask[valid_mask] = select_speech_frames(log_bands[valid_mask], settings)
    return speech_mask


def _split_rows(name: str, log_power: Any, spans: list[slice], shape: tuple[int, ...]) -> list[Any]:
    """Each chunk's rows of an array that has one row, a row for each chunk, or `shape[0]` rows."""
    if log_power is None:
        return [None] * len(spans)
    rows = np.atleast_2d(log_power)
    row_counts = sorted({1, len(spans), shape[0]})
    is_valid = rows.dtype.kind in "if" and rows.ndim == 2 and len(rows) in row_counts and rows.shape[1] == shape[1]
    expected = f"{' or '.join(map(str, row_counts))} rows of {shape[1]} bands"
    require(is_valid, f"the {name} has shape {rows.shape}, expected {expected}")
    require(np.abs(rows).max() < _MAX_LOG_POWER, f"the {name} must be natural logs of power, within ±{_MAX_LOG_POWER}")
    rows = np.ascontiguousarray(rows, np.float32)
    if len(rows) in (1, len(spans)):
        return [rows[index % len(rows), None] for index in range(len(spans))]
    return [rows[span] for span in spans]


def estimate_chunks(
    chunks: list[Chunk], estimate_chunk: Callable[[Chunk], Estimate], previous_channel: Array | None = None
) -> list[Estimate]:
    """A chunk with no speech takes the channel of the nearest one with speech, or `previous_channel`, or H = 1.

    Its own estimate would raise its noise to the level of speech.
    """
    counts = [chunk.speech_frame_count for chunk in chunks]
    min_count = max(min(_MIN_CHANNEL_FRAMES, max(counts)), 1) if previous_channel is None else _MIN_CHANNEL_FRAMES
    indices = [i for i, chunk in enumerate(chunks) if counts[i] >= min_count or chunk.log_channel is not None]
    estimates = {index: estimate_chunk(chunks[index]) for index in indices}

    def estimate_without_speech(index: int) -> Estimate:
        if estimates:
            channel = estimates[min(estimates, key=lambda other: abs(other - index))].channel
        else:
            channel = np.zeros_like(chunks[index].log_bands[:1]) if previous_channel is None else previous_channel
        return estimate_chunk(chunks[index]._replace(log_channel=channel))

    results = [estimates.get(index) or estimate_without_speech(index) for index in range(len(chunks))]
    for chunk, estimate in zip(chunks, results, strict=True):
        _hold_gain_in_pauses(chunk, estimate.speech)
    return results


def _hold_gain_in_pauses(chunk: Chunk, log_speech: Array) -> None:
    """VTS takes each rise of the noise for speech. A constant gain does not, and it keeps a talker who was missed."""
    if chunk.speech_mask.all():
        return
    for start, stop in find_runs(chunk.valid_mask & ~chunk.speech_mask):
        noisy = chunk.log_bands[start:stop]
        log_gains = np.sort(log_speech[start:stop] - noisy, axis=0)
        log_speech[start:stop] = noisy + log_gains[int(_PAUSE_GAIN_QUANTILE * len(noisy))]


def join_chunks(frames: BandFrames, chunks: list[Chunk], estimates: list[Estimate]) -> Enhanced:
    """`frames` are the enhanced ones. Their long pauses become invalid, which keeps them out of GMN."""
    speech_mask = np.concatenate([chunk.speech_mask for chunk in chunks])
    estimate = estimates[0] if len(estimates) == 1 else Estimate(*map(np.concatenate, zip(*estimates, strict=True)))
    return Enhanced(frames._replace(valid_mask=frames.valid_mask & speech_mask), estimate, speech_mask)


def join_bands(parts: list[Array], estimates: list[Estimate], keep_level: bool) -> Array:
    """Join the chunks' clean log bands, at the level of the model or, with `keep_level`, of the recording."""
    if not keep_level:
        return np.minimum(np.concatenate(parts), _MAX_LOG_BAND)
    return np.concatenate([part + estimate.channel.mean() for part, estimate in zip(parts, estimates, strict=True)])
