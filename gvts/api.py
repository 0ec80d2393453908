"""The documented functions: NumPy arrays in, float32 matrices out.

Keyword options are those of the command, with underscores: `num_mel_bins=40` is `--num-mel-bins=40`.
`seed` stands for the utterance id, which seeds the dither.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.audio.scale import convert_to_dtype, convert_to_int16_scale, find_reversible_scale_factor, validate_mono
from gvts.enhancers.base import Environment, Estimate, NoiseEstimator
from gvts.enhancers.vts.noise import estimate_edge_noise, track_noise
from gvts.enhancers.vts.phase import phase_variance
from gvts.errors import GvtsError, require
from gvts.features.allpole import AllPole
from gvts.features.extractors import extract_features
from gvts.features.genlog import genlog
from gvts.features.lpc import Prior, linear_prediction
from gvts.features.settings import AudioSettings, FbankSettings, GmfccSettings, LpccSettings, MfccSettings, PlpSettings
from gvts.model.clean_model import CleanModel
from gvts.model.shipped import ModelReference
from gvts.options import check_options
from gvts.resolution import LiveOptions, build_audio_front_end, get_feature_front_end
from gvts.stream import Stream
from gvts.training.model_trainer import ModelTrainer
from gvts.training.options import GmmOptions, NetworkOptions

__all__ = [
    "AllPole",
    "CleanModel",
    "Estimate",
    "GvtsError",
    "Prior",
    "Stream",
    "compensate",
    "compute_fbank",
    "compute_gmfcc",
    "compute_lpcc",
    "compute_mfcc",
    "compute_plp",
    "enhance",
    "estimate",
    "estimate_edge_noise",
    "genlog",
    "linear_prediction",
    "phase_variance",
    "track_noise",
    "train",
    "train_gmm",
]


@lru_cache(maxsize=64)
def _build_settings(settings_type: Any, sample_rate: float, /, **options: Any) -> Any:
    return settings_type.from_values({"sample_frequency": sample_rate, **options})


def _compute_features(settings_type: Any, samples: Array, rate: float, seed: str, options: dict[str, Any]) -> Array:
    check_options(options, settings_type)
    return extract_features(
        convert_to_int16_scale(samples), rate, _build_settings(settings_type, rate, **options), seed
    )


def compute_fbank(samples: Array, sample_rate: float, *, seed: str = "", **options: Any) -> Array:
    """Kaldi's mel filter banks, shape (frames, bands)."""
    return _compute_features(FbankSettings, samples, sample_rate, seed, options)


def compute_mfcc(samples: Array, sample_rate: float, *, seed: str = "", **options: Any) -> Array:
    """Kaldi's MFCCs, shape (frames, cepstra)."""
    return _compute_features(MfccSettings, samples, sample_rate, seed, options)


def compute_gmfcc(samples: Array, sample_rate: float, *, seed: str = "", **options: Any) -> Array:
    """Generalised MFCCs, shape (frames, cepstra)."""
    return _compute_features(GmfccSettings, samples, sample_rate, seed, options)


def compute_plp(samples: Array, sample_rate: float, *, seed: str = "", **options: Any) -> Array:
    """Kaldi's PLP cepstra, shape (frames, cepstra)."""
    return _compute_features(PlpSettings, samples, sample_rate, seed, options)


def compute_lpcc(samples: Array, sample_rate: float, *, seed: str = "", **options: Any) -> Array:
    """Linear-prediction cepstra, shape (frames, cepstra)."""
    return _compute_features(LpccSettings, samples, sample_rate, seed, options)


def compensate(
    samples: Array,
    sample_rate: float,
    model: ModelReference = None,
    *,
    seed: str = "",
    noise: Array | NoiseEstimator | None = None,
    channel: Array | None = None,
    **options: Any,
) -> Array:
    """Enhanced features, shape (frames, columns). With no model, the one that is shipped for the method is used.

    `noise` and `channel` replace the estimates of gVTS. They are log powers, as `estimate` returns them.
    """
    front_end = get_feature_front_end(model, sample_rate, options)
    enhanced = front_end.enhance_audio(convert_to_int16_scale(samples), sample_rate, seed, Environment(noise, channel))
    return front_end.encode_features(enhanced)


def estimate(
    samples: Array,
    sample_rate: float,
    model: ModelReference = None,
    *,
    seed: str = "",
    noise: Array | NoiseEstimator | None = None,
    channel: Array | None = None,
    **options: Any,
) -> Estimate:
    """The clean bands, noise and channel that a VTS method finds, as natural logs of power. The default is hmm."""
    front_end = get_feature_front_end(model, sample_rate, {"output": "fbank", "method": "hmm", **options})
    enhanced = front_end.enhance_audio(convert_to_int16_scale(samples), sample_rate, seed, Environment(noise, channel))
    if not enhanced.estimate:
        raise GvtsError(f"--method={front_end.settings.method} estimates no noise or channel; choose another method")
    return enhanced.estimate


def enhance(samples: Array, sample_rate: float, model: ModelReference = None, **options: Any) -> Array:
    """Audio with less noise and reverberation, of the same shape, type and scale: (samples,) or (samples, channels)."""
    check_options(options, AudioSettings, LiveOptions)
    samples = np.asarray(samples)
    is_audio = samples.ndim in (1, 2) and (samples.dtype.kind == "f" or samples.dtype in (np.int16, np.int32))
    require(is_audio, "samples must be floats, int16 or int32, of shape (samples,) or (samples, channels)")
    channels, factor = samples[:, None] if samples.ndim == 1 else samples, find_reversible_scale_factor(samples)
    stream = build_audio_front_end(model, sample_rate, options).open_audio_stream(channels.shape[1])
    enhanced = stream.process(np.multiply(channels, factor, dtype=np.float32), is_last=True) / factor
    return convert_to_dtype(enhanced.reshape(samples.shape), samples.dtype)


def _train_model(trainer: ModelTrainer, utterances: Iterable[Array], sample_rate: float) -> CleanModel:
    for index, samples in enumerate(utterances):
        trainer.add_speech(convert_to_int16_scale(samples), sample_rate, str(index))
    return trainer.train()


def train_gmm(utterances: Iterable[Array], sample_rate: float, **options: Any) -> CleanModel:
    """A model for the VTS methods alone, which takes seconds and does not need PyTorch."""
    check_options(options, GmfccSettings, GmmOptions)
    trainer = ModelTrainer(_build_settings(GmfccSettings, sample_rate, **options), GmmOptions.from_values(options))
    return _train_model(trainer, utterances, sample_rate)


def train(
    utterances: Iterable[Array],
    sample_rate: float,
    *,
    noises: Iterable[Array] = (),
    rooms: Iterable[Array] = (),
    start: ModelReference = None,
    **options: Any,
) -> CleanModel:
    """Fine-tune `start`, or the shipped model, on clean utterances. Only a bounded sample of them is kept in memory.

    `noises` are recordings and `rooms` impulse responses, both at the same rate and on any scale.
    """
    check_options(options, GmfccSettings, GmmOptions, NetworkOptions)
    trainer = ModelTrainer(_build_settings(GmfccSettings, sample_rate, **options), GmmOptions.from_values(options))
    data = trainer.add_network(NetworkOptions.from_values(options), start)
    for recordings, add_recording in ((noises, data.add_noise), (rooms, data.add_room)):
        for samples in recordings:
            add_recording(validate_mono(samples), sample_rate)
    return _train_model(trainer, utterances, sample_rate)
