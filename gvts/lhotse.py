"""For Lhotse, a feature extractor named `gvts` and a transform of recordings. Importing this registers both."""

import os
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from lhotse import Recording
from lhotse.augmentation import AudioTransform
from lhotse.features.base import FeatureExtractor, register_extractor
from lhotse.utils import LOG_EPSILON, fastcopy

from gvts.api import enhance
from gvts.arrays import ENERGY_FLOOR, Array
from gvts.audio.scale import FULL_SCALE, convert_to_int16_scale
from gvts.errors import require
from gvts.features.settings import FbankSettings
from gvts.front_end import FeatureFrontEnd
from gvts.model.clean_model import CleanModel
from gvts.options import check_options
from gvts.resolution import AUDIO_OPTION_GROUPS, FEATURE_OPTION_GROUPS, get_feature_front_end

_MIXER_PADDING = -1000  # What Lhotse's mixer puts in a track before its start and after its end.


@dataclass
class GvtsConfig:
    model: str | os.PathLike[str] = ""  # A file or the name of a shipped model; empty for the default
    options: dict[str, Any] = field(default_factory=dict)  # Those of gvts.compensate.

    def __post_init__(self) -> None:
        self.model = os.fspath(self.model)
        check_options(self.options, *FEATURE_OPTION_GROUPS)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_dict(values: dict[str, Any]) -> GvtsConfig:
        return GvtsConfig(**values)


@register_extractor
class GvtsExtractor(FeatureExtractor):
    name = "gvts"
    config_type = GvtsConfig

    def __init__(self, config: GvtsConfig | None = None) -> None:
        super().__init__(config)
        if config:  # To join stored cuts, Lhotse makes an extractor with no config, which needs no model.
            self._get_front_end()

    def _get_front_end(self, rate: float = 0) -> FeatureFrontEnd:
        options = {"snip_edges": False, **self.config.options}  # Lhotse counts frames in this way.
        rate = rate or (self._model.settings.sample_frequency if self._model else 16000)
        return get_feature_front_end(self._model, rate, options)

    @cached_property
    def _model(self) -> CleanModel | None:
        return CleanModel.load(self.config.model) if self.config.model else None

    @property
    def frame_shift(self) -> float:
        return self._get_front_end().output.frame_shift / 1000

    def feature_dim(self, sampling_rate: int) -> int:
        return int(self.extract(np.zeros(sampling_rate // 10, np.float32), sampling_rate).shape[1])

    def extract(self, samples: Any, sampling_rate: int) -> Array:
        """Lhotse's samples lie in [-1, 1], with shape (samples,) or (1, samples). Its filter banks have that scale."""
        channels = np.atleast_2d(np.asarray(samples))
        front_end = self._get_front_end(sampling_rate)
        require(len(channels) == 1, f"expected one channel, got {len(channels)}")
        enhanced = front_end.enhance_audio(convert_to_int16_scale(channels[0]), sampling_rate, seed="")
        features = front_end.encode_features(enhanced)
        output = front_end.output
        if not isinstance(output, FbankSettings):
            return features
        is_log = np.full(features.shape[1], output.use_log_fbank)
        is_log[-1 if output.htk_compat else 0] |= output.use_energy
        logs = features - np.float32(np.log(FULL_SCALE**2))
        if not output.dither:  # In place of dither, Lhotse applies Kaldi's floor on its own scale.
            logs = np.maximum(logs, np.float32(np.log(ENERGY_FLOOR)))
        return np.where(is_log, logs, features / FULL_SCALE**2)

    def extract_batch(self, samples: Any, sampling_rate: int, lengths: Any = None) -> Any:
        """Padding is cut off first, because the features of a frame depend on the whole utterance."""
        if lengths is not None:
            samples = [np.asarray(padded)[..., :length] for padded, length in zip(samples, lengths, strict=True)]
        return super().extract_batch(samples, sampling_rate)

    @staticmethod
    def compute_energy(features: Array) -> float:
        """Lhotse asks even when it only pads. It would use the answer to mix, which `mix` refuses."""
        return 1.0

    @staticmethod
    def mix(features_a: Array, features_b: Array, energy_scaling_factor_b: float) -> Array:
        """Pad and append. Lhotse's rounding may make neighbours share one frame."""
        is_blank_a, is_blank_b = ((track == track[:, :1]).all(axis=1) for track in (features_a, features_b))
        overlap = ~is_blank_a & ~is_blank_b
        require(not (overlap[1:] & overlap[:-1]).any(), "gvts features cannot be mixed; mix the audio, then extract")
        from_b = is_blank_a & (features_b[:, 0] != _MIXER_PADDING)
        joined = np.where(from_b[:, None], features_b, features_a)
        return np.where(joined == _MIXER_PADDING, LOG_EPSILON, joined)


@dataclass
class GvtsEnhance(AudioTransform):
    model: str = ""  # A file, in place of the shipped model
    options: dict[str, Any] = field(default_factory=dict)  # Those of gvts.enhance.
    sampling_rate: int | None = None  # Lhotse passes the rate after all transforms, which a later one may change.

    def __call__(self, samples: Array, sampling_rate: int) -> Array:
        """Shape (channels, samples)."""
        return enhance(samples.T, self.sampling_rate or sampling_rate, self.model or None, **self.options).T

    def reverse_timestamps(
        self, offset: float, duration: float | None, sampling_rate: int
    ) -> tuple[float, float | None]:
        return offset, duration


def enhanced(recording: Recording, model: str | os.PathLike[str] = "", **options: Any) -> Recording:
    """The same recording, whose audio is enhanced whenever it is loaded."""
    check_options(options, *AUDIO_OPTION_GROUPS)
    transform = GvtsEnhance(os.fspath(model), options, recording.sampling_rate)
    return fastcopy(recording, transforms=[*(recording.transforms or []), transform])
