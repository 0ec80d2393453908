"""What the VTS methods share: dividing an utterance into chunks, and joining the chunks' estimates."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.base import Estimate, GivenEstimates, MethodOptions
from gvts.enhancers.vts.dropouts import conceal_dropouts
from gvts.errors import require
from gvts.features.band_frames import BandFrames, estimate_energy, split_into_chunks
from gvts.features.settings import BandSettings
from gvts.model.clean_model import CleanModel
from gvts.options import make_option

_MAX_LOG_POWER = 80
# No 16-bit audio exceeds this. A click amid digital silence would, once the silence is raised to the model's level.
_MAX_LOG_BAND = 33


@dataclass(frozen=True)
class VtsOptions(MethodOptions):
    heading = "All VTS methods"

    keep_level: bool = make_option(False, "Remove the channel's shape but not its gain; by default for mfcc and audio")

    @classmethod
    def resolve(cls, user_options: dict[str, Any], model: CleanModel, output: str) -> Self:
        return cls.from_values({"keep_level": output in ("mfcc", "audio"), **user_options})


class Chunk(NamedTuple):
    """A part of an utterance within which the noise and the channel are constant."""

    log_bands: Array  # (frames, bands)
    valid_mask: Array  # (frames,): those from which the noise and the channel are estimated. There is at least one.
    log_noise: Array | None  # (1, bands) or (frames, bands), if it is given
    log_channel: Array | None  # (1, bands), if it is given

    @property
    def valid_frames(self) -> Array | slice:
        """A slice where possible, as a mask would copy the frames."""
        return slice(None) if self.valid_mask.all() else self.valid_mask


def split_utterance(
    frames: BandFrames, given: GivenEstimates, settings: BandSettings
) -> tuple[BandFrames, list[Chunk]]:
    """Return the frames with their dropouts concealed, and their chunks."""
    spans = split_into_chunks(len(frames.valid_mask), settings)
    frames = conceal_dropouts(frames, spans)
    noise = given.noise(frames.log_bands.copy()) if callable(given.noise) else given.noise
    noises = _split_rows("noise", noise, spans, frames.log_bands.shape)
    channels = _split_rows("channel", given.channel, spans, (1, frames.log_bands.shape[1]))
    chunks = []
    for span, log_noise, log_channel in zip(spans, noises, channels, strict=True):
        valid_mask = frames.valid_mask[span]
        if not valid_mask.any():
            valid_mask = ~valid_mask
        chunks.append(Chunk(frames.log_bands[span], valid_mask, log_noise, log_channel))
    return frames, chunks


def _split_rows(name: str, log_power: Any, spans: list[slice], shape: tuple[int, ...]) -> list[Any]:
    """Each chunk's rows of an array that has one row, a row for each chunk, or `shape[0]` rows."""
    if log_power is None:
        return [None] * len(spans)
    rows = np.atleast_2d(log_power)
    row_counts = sorted({1, len(spans), shape[0]})
    require(
        rows.dtype.kind in "if" and rows.ndim == 2 and len(rows) in row_counts and rows.shape[1] == shape[1],
        f"the {name} has shape {rows.shape}, expected {' or '.join(map(str, row_counts))} rows of {shape[1]} bands",
    )
    require(np.abs(rows).max() < _MAX_LOG_POWER, f"the {name} must be natural logs of power, within ±{_MAX_LOG_POWER}")
    rows = np.ascontiguousarray(rows, np.float32)
    if len(rows) in (1, len(spans)):
        return [rows[index % len(rows), None] for index in range(len(spans))]
    return [rows[span] for span in spans]


def join_estimates(estimates: list[Estimate]) -> Estimate:
    return estimates[0] if len(estimates) == 1 else Estimate(*map(np.concatenate, zip(*estimates, strict=True)))


def correct_energy(noisy: BandFrames, clean_log_bands: Array, settings: BandSettings) -> Array:
    """The frame energy changes by the same ratio as the bands."""
    if not settings.use_energy:
        return noisy.energy
    clean_energy = estimate_energy(clean_log_bands, settings)
    ratio = clean_energy / estimate_energy(noisy.log_bands, settings)
    return np.where(noisy.valid_mask, noisy.energy * ratio, clean_energy).astype(np.float32)


def concatenate_at_level(parts: list[Array], estimates: list[Estimate], keep_level: bool) -> Array:
    """Join the chunks' clean log bands, at the level of the model or, with `keep_level`, of the recording."""
    if not keep_level:
        return np.minimum(np.concatenate(parts), _MAX_LOG_BAND)
    return np.concatenate([part + estimate.channel.mean() for part, estimate in zip(parts, estimates, strict=True)])
