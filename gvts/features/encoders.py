"""Log mel bands to the features that the kind of settings stands for."""

import numpy as np

from gvts.arrays import Array
from gvts.features.band_frames import BandFrames
from gvts.features.cepstra import append_energy, compute_generalised_cepstra, compute_log_energy, compute_mel_cepstra
from gvts.features.plp import compute_plp_cepstra
from gvts.features.settings import BandSettings, FbankSettings, GmfccSettings, MfccSettings, PlpSettings

OUTPUT_SETTINGS: dict[str, type[BandSettings]] = {
    "gmfcc": GmfccSettings,
    "mfcc": MfccSettings,
    "fbank": FbankSettings,
    "plp": PlpSettings,
}


def encode_features(frames: BandFrames, settings: BandSettings) -> Array:
    """Shape (frames, columns)."""
    log_bands = frames.log_bands
    log_energies = compute_log_energy(frames.energy, settings)
    if isinstance(settings, GmfccSettings):
        return compute_generalised_cepstra(log_bands, log_energies, frames.valid_mask, settings)
    if isinstance(settings, MfccSettings):
        return compute_mel_cepstra(log_bands, log_energies, settings)
    if isinstance(settings, PlpSettings):
        return compute_plp_cepstra(log_bands, log_energies, settings)
    assert isinstance(settings, FbankSettings)
    bands = log_bands if settings.use_log_fbank else np.exp(log_bands)
    return np.ascontiguousarray(append_energy(bands, log_energies, settings))
