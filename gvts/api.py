"""The documented functions: NumPy arrays in, float32 matrices out.

Keyword options are those of the command, with underscores: `num_mel_bins=40` is `--num-mel-bins=40`.
`seed` stands for the utterance id, which seeds the dither. `full_scale` is the value of a sample at full scale:
by default 32768 for int16 and 1 for floats. Other types need it.
"""

import warnings
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import BLOCK_FRAMES
from gvts.audio.scale import convert_to_dtype, convert_to_int16_scale, get_scale_factor, validate_mono
from gvts.enhancers.base import Estimate, GivenEstimates, NoiseEstimator
from gvts.enhancers.vts.noise import estimate_edge_noise, track_noise
from gvts.enhancers.vts.phase import compute_phase_variance
from gvts.errors import GvtsError, require
from gvts.features.allpole import AllPole
from gvts.features.encoders import extract_features
from gvts.features.genlog import genlog
from gvts.features.lpc import Prior, fit_linear_prediction
from gvts.features.settings import BandSettings, FbankSettings, GmfccSettings, LpccSettings, MfccSettings, PlpSettings
from gvts.model.clean_model import CleanModel, ModelReference
from gvts.options import check_options
from gvts.resolution import get_audio_front_end, get_feature_front_end, resolve_model_and_name, states_sample_rate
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
    "beamform",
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
def _build_settings(settings_type: Any, rate: float, /, **options: Any) -> Any:
    return settings_type.from_values(options if states_sample_rate(options) else {**options, "sample_frequency": rate})


def _compute_features(settings_type: Any, samples: Array, rate: float, seed: str, options: dict[str, Any]) -> Array:
    check_options(options, settings_type)
    return extract_features(samples, rate, _build_settings(settings_type, rate, **options), seed)


def compute_fbank(
    samples: Array, sample_rate: float, *, seed: str = "", full_scale: float | None = None, **options: Any
) -> Array:
    """Kaldi's mel filter banks, shape (frames, bands)."""
    return _compute_features(FbankSettings, convert_to_int16_scale(samples, full_scale), sample_rate, seed, options)


def compute_mfcc(
    samples: Array, sample_rate: float, *, seed: str = "", full_scale: float | None = None, **options: Any
) -> Array:
    """Kaldi's MFCCs, shape (frames, cepstra)."""
    return _compute_features(MfccSettings, convert_to_int16_scale(samples, full_scale), sample_rate, seed, options)


def compute_gmfcc(
    samples: Array, sample_rate: float, *, seed: str = "", full_scale: float | None = None, **options: Any
) -> Array:
    """Generalised MFCCs, shape (frames, cepstra)."""
    return _compute_features(GmfccSettings, convert_to_int16_scale(samples, full_scale), sample_rate, seed, options)


def compute_plp(
    samples: Array, sample_rate: float, *, seed: str = "", full_scale: float | None = None, **options: Any
) -> Array:
    """Kaldi's PLP cepstra, shape (frames, cepstra)."""
    return _compute_features(PlpSettings, convert_to_int16_scale(samples, full_scale), sample_rate, seed, options)


def compute_lpcc(
    samples: Array, sample_rate: float, *, seed: str = "", full_scale: float | None = None, **options: Any
) -> Array:
    """Linear-prediction cepstra, shape (frames, cepstra)."""
    return _compute_features(LpccSettings, convert_to_int16_scale(samples, full_scale), sample_rate, seed, options)


def compensate(
    samples: Array,
    sample_rate: float,
    model: ModelReference = None,
    *,
    seed: str = "",
    full_scale: float | None = None,
    noise: Array | NoiseEstimator | None = None,
    channel: Array | None = None,
    **options: Any,
) -> Array:
    """Enhanced features, shape (frames, columns). With no model, the one that is shipped for the method is used.

    `noise` and `channel` replace the estimates of gVTS. They are log powers, as `estimate` returns them.
    """
    front_end = get_feature_front_end(model, sample_rate, options)
    samples = convert_to_int16_scale(samples, full_scale)
    enhanced = front_end.enhance_audio(samples, sample_rate, seed, GivenEstimates(noise, channel))
    return front_end.encode_features(enhanced)


def estimate(
    samples: Array,
    sample_rate: float,
    model: ModelReference = None,
    *,
    seed: str = "",
    full_scale: float | None = None,
    noise: Array | NoiseEstimator | None = None,
    channel: Array | None = None,
    **options: Any,
) -> Estimate:
    """The clean bands, noise and channel that a VTS method finds, as natural logs of power. The default is hmm."""
    front_end = get_feature_front_end(model, sample_rate, {"output": "fbank", "method": "hmm", **options})
    samples = convert_to_int16_scale(samples, full_scale)
    enhanced = front_end.enhance_audio(samples, sample_rate, seed, GivenEstimates(noise, channel))
    if not enhanced.estimate:
        raise GvtsError(f"--method={front_end.settings.method} estimates no noise or channel with these settings")
    return enhanced.estimate


def enhance(
    samples: Array, sample_rate: float, model: ModelReference = None, *, full_scale: float | None = None, **options: Any
) -> Array:
    """Audio with less noise and reverberation, of the same shape, type and scale: (samples,) or (samples, channels)."""
    front_end = get_audio_front_end(model, sample_rate, options)
    samples = np.asarray(samples)
    is_audio = samples.ndim in (1, 2) and samples.dtype.kind in "if"
    require(is_audio, "samples must be integers or floats, of shape (samples,) or (samples, channels)")
    channels = samples[:, None] if samples.ndim == 1 else samples
    factor = get_scale_factor(samples, full_scale)
    stream = front_end.open_stream(channels.shape[1])
    enhanced = stream.process(np.multiply(channels, factor, dtype=np.float32), is_last=True) / factor
    return convert_to_dtype(enhanced.reshape(samples.shape), samples.dtype)


def beamform(
    samples: Array,
    sample_rate: float,
    model: ModelReference = None,
    *,
    full_scale: float | None = None,
    reference_channel: int = -1,
) -> Array:
    """From a microphone array (samples, channels) to (samples,), of the same type and scale.

    The result has the timing and the speech level of the reference channel. -1 selects the best one.
    A warning names each channel that is left out.
    """
    from gvts.multichannel.stream import ArrayStream  # Other functions do without the import of SciPy.

    samples = np.asarray(samples)
    is_array = samples.ndim == 2 and samples.dtype.kind in "if"
    require(is_array, "samples must be integers or floats of shape (samples, channels), with at least two channels")
    factor = get_scale_factor(samples, full_scale)
    stream = ArrayStream(resolve_model_and_name(model)[0], sample_rate, samples.shape, reference_channel)
    blocks = np.array_split(samples, len(samples) // BLOCK_FRAMES + 1)
    outputs = [stream.process(np.multiply(block, factor, dtype=np.float32), block is blocks[-1]) for block in blocks]
    for message in stream.list_warnings():
        warnings.warn(message, stacklevel=2)
    return convert_to_dtype(np.concatenate(outputs)[:, 0] / factor, samples.dtype)


def linear_prediction(
    frames: Array,
    order: int,
    method: str = "autocorrelation",
    prior: Prior | None = None,
    *,
    full_scale: float | None = None,
) -> AllPole:
    """Fit each row of `frames` (frames, samples): by ML, or by MAP if there is a prior. The gain is on their scale.

    The prior describes samples on the 16-bit scale, as the command's options do. ML does not depend on the scale.
    """
    frames = np.asarray(frames)
    factor = get_scale_factor(frames, full_scale) if prior else 1.0
    model = fit_linear_prediction(np.multiply(frames, factor, dtype=float), order, method, prior)
    return model._replace(gain=model.gain / factor)


def phase_variance(speech: Array, noise: Array, settings: BandSettings, *, full_scale: float | None = None) -> Array:
    """The variance of the phase factor between two recordings, shape (bands,)."""
    speech, noise = convert_to_int16_scale(speech, full_scale), convert_to_int16_scale(noise, full_scale)
    return compute_phase_variance(speech, noise, settings)


def _train_model(trainer: ModelTrainer, speech: Iterable[Array], rate: float, full_scale: float | None) -> CleanModel:
    for index, samples in enumerate(speech):
        trainer.add_speech(convert_to_int16_scale(samples, full_scale), rate, str(index))
    return trainer.train()


def train_gmm(
    utterances: Iterable[Array], sample_rate: float, *, full_scale: float | None = None, **options: Any
) -> CleanModel:
    """A model for the VTS methods alone, which takes seconds and does not need PyTorch."""
    check_options(options, GmfccSettings, GmmOptions)
    trainer = ModelTrainer(_build_settings(GmfccSettings, sample_rate, **options), GmmOptions.from_values(options))
    return _train_model(trainer, utterances, sample_rate, full_scale)


def train(
    utterances: Iterable[Array],
    sample_rate: float,
    *,
    noises: Iterable[Array] = (),
    rooms: Iterable[Array] = (),
    start: ModelReference = None,
    full_scale: float | None = None,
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
    return _train_model(trainer, utterances, sample_rate, full_scale)
