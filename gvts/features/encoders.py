"""Audio or log mel bands to the features that the kind of settings stands for."""

import numpy as np

from gvts.arrays import Array
from gvts.features.band_frames import BandFrames, analyse_audio
from gvts.features.bands import fit_all_pole, get_band_analyser
from gvts.features.cepstra import append_energy, compute_gmfccs, compute_log_energy, compute_mel_cepstra, finish_cepstra
from gvts.features.frame_buffer import split_into_spans
from gvts.features.genlog import compute_floored_log
from gvts.features.plp import compute_plp_cepstra
from gvts.features.settings import BandSettings, FbankSettings, GmfccSettings, LpccSettings, MfccSettings, PlpSettings
from gvts.features.validation import validate_and_resample
from gvts.features.windowing import build_window, extract_windowed_frames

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
        return compute_gmfccs(log_bands, log_energies, frames.valid_mask, settings)
    if isinstance(settings, MfccSettings):
        return compute_mel_cepstra(log_bands, log_energies, settings)
    if isinstance(settings, PlpSettings):
        return compute_plp_cepstra(log_bands, log_energies, settings)
    assert isinstance(settings, FbankSettings)
    bands = log_bands if settings.use_log_fbank else np.exp(log_bands)
    return np.ascontiguousarray(append_energy(bands, log_energies, settings))


def extract_features(samples: Array, rate: float, settings: BandSettings | LpccSettings, seed: str) -> Array:
    """The features that the type of `settings` stands for, shape (frames, columns)."""
    if isinstance(settings, GmfccSettings) and settings.gmn:  # Only GMN needs the mask of digital silence.
        return encode_features(analyse_audio(samples, rate, settings, seed), settings)
    samples = validate_and_resample(samples, rate, settings)
    if isinstance(settings, LpccSettings):
        return _extract_lpcc(samples, settings, seed)
    power, energy = get_band_analyser(settings).analyse_utterance(samples, seed)
    if isinstance(settings, FbankSettings) and not settings.use_log_fbank:  # As in Kaldi, these have no floor.
        return np.ascontiguousarray(append_energy(power, compute_log_energy(energy, settings), settings))
    return encode_features(BandFrames(compute_floored_log(power), energy, np.ones(len(energy), bool)), settings)


def _extract_lpcc(samples: Array, settings: LpccSettings, seed: str) -> Array:
    window = build_window(settings)
    parts = []
    for span in split_into_spans(samples, settings, seed):
        frames, energy = extract_windowed_frames(span, settings, window)
        model = fit_all_pole(frames, settings, use_prior=settings.lp_estimate == "map")
        if settings.lp_method == "covariance":
            model = model.stabilised()
        parts.append(finish_cepstra(model.cepstrum(settings.num_ceps), compute_log_energy(energy, settings), settings))
    return np.concatenate(parts)
