"""What the VTS methods share: concealing dropouts, dividing a recording into chunks, and correcting the energy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.base import Enhanced, Enhancer, Environment, Estimate
from gvts.enhancers.vts.dropouts import conceal_dropouts
from gvts.errors import require
from gvts.features.band_frames import BandFrames, estimate_energy, split_into_chunks
from gvts.features.settings import BandSettings
from gvts.model.clean_model import CleanModel
from gvts.options import Options, make_option

_MAX_LOG_POWER = 80
# No 16-bit audio exceeds this. A click amid digital silence would, once the silence is raised to the model's level.
_MAX_LOG_BAND = 33


@dataclass(frozen=True)
class VtsOptions(Options):
    heading = "All VTS methods"

    keep_level: bool = make_option(False, "Remove the channel's shape but not its gain; by default only for mfcc")


class VtsEnhancer(Enhancer):
    needs_model_bands = True

    def __init__(self, model: CleanModel, options: Any, settings: BandSettings) -> None:
        super().__init__(model, options, settings)
        self._settings = settings

    def estimate_chunk(self, noisy: Array, valid_mask: Array, known: Environment) -> Estimate:
        """The noise and channel come from the valid frames of `noisy` (frames, bands), and apply to all frames."""
        raise NotImplementedError

    def postprocess_chunk(self, noisy: Array, valid_mask: Array, estimate: Estimate) -> tuple[Array, Array]:
        """Return the bands for the encoder, and the bands that determine the energy."""
        return estimate.speech, estimate.speech

    def enhance_bands(self, frames: BandFrames, known: Environment) -> Enhanced:
        chunks = split_into_chunks(len(frames.valid_mask), self._settings)
        frames = conceal_dropouts(frames, chunks)
        noise = known.noise(frames.log_bands.copy()) if callable(known.noise) else known.noise
        noises = _split_rows("noise", noise, chunks, frames.log_bands.shape)
        channels = _split_rows("channel", known.channel, chunks, (0, frames.log_bands.shape[1]))
        parts = [
            self._enhance_chunk(frames.log_bands[chunk], frames.valid_mask[chunk], Environment(*environment))
            for chunk, *environment in zip(chunks, noises, channels, strict=True)
        ]
        log_bands, energy_bands, *estimate = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        energy = frames.energy
        if self._settings.use_energy:  # It changes by the same ratio as the bands.
            clean_energy, noisy_energy = (estimate_energy(x, self._settings) for x in (energy_bands, frames.log_bands))
            energy = np.where(frames.valid_mask, energy * clean_energy / noisy_energy, clean_energy).astype(np.float32)
        return Enhanced(BandFrames(log_bands, energy, frames.valid_mask), Estimate(*estimate))

    def _enhance_chunk(self, noisy: Array, valid_mask: Array, known: Environment) -> tuple[Array, ...]:
        valid_mask = valid_mask if valid_mask.any() else ~valid_mask
        speech, noise, channel = estimate = self.estimate_chunk(noisy, valid_mask, known)
        log_bands, energy_bands = self.postprocess_chunk(noisy, valid_mask, estimate)
        if not self.options.keep_level:
            return np.minimum(log_bands, _MAX_LOG_BAND), np.minimum(energy_bands, _MAX_LOG_BAND), speech, noise, channel
        gain = channel.mean()
        return log_bands + gain, energy_bands + gain, speech, noise, channel


def _split_rows(name: str, log_power: Any, chunks: list[slice], shape: tuple[int, ...]) -> list[Any]:
    """Each chunk's rows of an array that has one row, a row for each chunk, or `shape[0]` rows."""
    if log_power is None:
        return [None] * len(chunks)
    rows, row_counts = np.atleast_2d(log_power), sorted({1, len(chunks), shape[0]} - {0})
    require(
        rows.dtype.kind in "if" and rows.ndim == 2 and len(rows) in row_counts and rows.shape[1] == shape[1],
        f"the {name} has shape {rows.shape}, expected {' or '.join(map(str, row_counts))} rows of {shape[1]} bands",
    )
    require(np.abs(rows).max() < _MAX_LOG_POWER, f"the {name} must be natural logs of power, within ±{_MAX_LOG_POWER}")
    rows = np.ascontiguousarray(rows, np.float32)
    if len(rows) in (1, len(chunks)):
        return [rows[index % len(rows), None] for index in range(len(chunks))]
    return [rows[chunk] for chunk in chunks]
