"""Mel bands to Kaldi's output columns: filter banks, MFCCs and gMFCCs."""

from functools import cache

import numpy as np

from gvts.arrays import Array
from gvts.features.genlog import apply_genlog, compute_floored_log
from gvts.features.settings import CepstralSettings, FrameSettings, GmfccSettings, MfccSettings


@cache
def build_dct_matrix(cepstra: int, bands: int) -> Array:
    """The orthonormal DCT-II, shape (cepstra, bands). Its transpose is its pseudo-inverse."""
    basis = np.cos(np.outer(np.arange(cepstra), np.arange(bands) + 0.5) * np.pi / bands)
    return (basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32)


@cache
def _build_lifter(cepstra: int, constant: float) -> Array:
    rise = constant / 2 * np.sin(np.pi * np.arange(cepstra) / constant) if constant else np.zeros(cepstra)
    return (1 + rise).astype(np.float32)


def compute_log_energy(energy: Array, settings: FrameSettings) -> Array:
    return compute_floored_log(np.maximum(energy, settings.energy_floor))


def finish_cepstra(cepstra: Array, energy: Array, settings: CepstralSettings) -> Array:
    """Lifter, then put `energy` (already compressed) or C0 in the column that the settings specify."""
    cepstra = cepstra.astype(np.float32, copy=False) * _build_lifter(settings.num_ceps, settings.cepstral_lifter)
    if settings.use_energy:
        cepstra[:, 0] = energy
    return np.roll(cepstra, -1, axis=1) if settings.htk_compat else cepstra


def append_energy(bands: Array, energy: Array, settings: FrameSettings) -> Array:
    if not settings.use_energy:
        return bands
    return np.column_stack([bands, energy] if settings.htk_compat else [energy, bands])


def compute_mel_cepstra(log_bands: Array, log_energies: Array, settings: MfccSettings, alpha: float = 0) -> Array:
    """(frames, bands) to (frames, cepstra): MFCCs, or gMFCCs if alpha > 0."""
    cepstra = apply_genlog(log_bands, alpha) @ build_dct_matrix(settings.num_ceps, settings.num_mel_bins).T
    if settings.htk_compat:
        cepstra[:, 0] *= np.sqrt(2)  # HTK's DCT does not scale C0 down.
    return finish_cepstra(cepstra, apply_genlog(log_energies, alpha) if settings.use_energy else log_energies, settings)


def compute_gmfccs(log_bands: Array, log_energies: Array, valid_mask: Array, settings: GmfccSettings) -> Array:
    if settings.gmn:
        log_bands = _divide_by_geometric_mean(log_bands, valid_mask)
        if settings.use_energy:
            log_energies = _divide_by_geometric_mean(log_energies, valid_mask)
    return compute_mel_cepstra(log_bands, log_energies, settings, settings.alpha)


def _divide_by_geometric_mean(log_power: Array, valid_mask: Array) -> Array:
    """GMN. Digital silence stays out of the mean, so that padding does not change the speech."""
    valid_frames = log_power[valid_mask] if 0 < np.count_nonzero(valid_mask) < len(valid_mask) else log_power
    return log_power - (np.add.reduce(valid_frames, dtype=np.float64) / len(valid_frames)).astype(np.float32)
