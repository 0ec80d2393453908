"""Feature settings. Where Kaldi has the option, its name and default are Kaldi's."""

import math
from dataclasses import dataclass, replace
from typing import Self

from gvts.errors import GvtsError, require
from gvts.features.lpc import Prior
from gvts.options import Options, make_option

MAX_FRAME_SAMPLES = 1 << 14
MAX_BANDS = 512
MAX_LPC_ORDER = 100
SPECTRA = ("periodogram", "lp-ml", "lp-map", "product")
WINDOWS = ("povey", "hamming", "hanning", "rectangular", "sine", "blackman")


@dataclass(frozen=True)
class FrameSettings(Options):
    heading = "Frames and energy"

    sample_frequency: float = make_option(16000.0, "Sample rate of the audio, in Hz", 1000, 384000)
    allow_downsample: bool = make_option(False, "Resample audio that has a higher rate")
    allow_upsample: bool = make_option(False, "Resample audio that has a lower rate")
    frame_length: float = make_option(25.0, "Frame length in ms", 0, 2000)
    frame_shift: float = make_option(10.0, "Frame shift in ms", 1, 2000)
    snip_edges: bool = make_option(True, "Keep only frames that lie wholly inside the audio")
    dither: float = make_option(1.0, "Deviation of the added Gaussian noise, seeded by utterance id", 0, 32768)
    remove_dc_offset: bool = make_option(True, "Subtract each frame's mean")
    preemphasis_coefficient: float = make_option(0.97, "Pre-emphasis", 0, 1)
    window_type: str = make_option("povey", "Window", choices=WINDOWS)
    blackman_coeff: float = make_option(0.42, "Constant of the Blackman window", 0, 1)
    round_to_power_of_two: bool = make_option(True, "Pad frames to a power of two for the FFT")
    use_energy: bool = make_option(False, "Give the frame energy (in place of C0, or beside the bands)")
    raw_energy: bool = make_option(True, "Measure energy before pre-emphasis and windowing")
    energy_floor: float = make_option(0.0, "Floor on the energy", 0, 1e30)
    htk_compat: bool = make_option(False, "Put the energy or C0 last, as HTK does")

    def __post_init__(self) -> None:
        super().__post_init__()
        is_valid = 2 <= self.length <= MAX_FRAME_SAMPLES and self.shift <= MAX_FRAME_SAMPLES
        require(is_valid, f"--frame-length must be 2 to {MAX_FRAME_SAMPLES} samples, and --frame-shift to no more")

    @property
    def length(self) -> int:
        return int(self.sample_frequency * 0.001 * self.frame_length)

    @property
    def shift(self) -> int:
        return int(self.sample_frequency * 0.001 * self.frame_shift)

    @property
    def lead(self) -> int:
        """Samples by which the first frame starts before the audio."""
        return 0 if self.snip_edges else self.length // 2 - self.shift // 2

    def count_frames(self, sample_count: int) -> int:
        if self.snip_edges:
            return max((sample_count - self.length) // self.shift + 1, 0)
        return (sample_count + self.shift // 2) // self.shift

    @property
    def fft_size(self) -> int:
        return 1 << (self.length - 1).bit_length() if self.round_to_power_of_two else self.length


@dataclass(frozen=True)
class PredictionSettings(FrameSettings):
    heading = "Linear prediction on the samples of a frame"

    lp_order: int = make_option(20, "Poles of the model of the samples", 1, MAX_LPC_ORDER)
    lp_method: str = make_option("autocorrelation", "Its equations", choices=("autocorrelation", "covariance"))
    lp_precision: float = make_option(Prior().precision, "MAP: precision of the prior on coefficients (lambda)", 0, 1e9)
    lp_gain_shape: float = make_option(Prior().shape, "MAP: shape of the prior on the squared gain (nu)", 0, 1e9)
    lp_gain_scale: float = make_option(Prior().scale, "MAP: scale of the prior on the squared gain (delta)", 0, 1e30)


@dataclass(frozen=True)
class BandSettings(PredictionSettings):
    heading = "Mel bands"

    spectrum: str = make_option("periodogram", "What the mel bands sum", choices=SPECTRA)
    num_mel_bins: int = make_option(23, "Mel bands", 3, MAX_BANDS)
    low_freq: float = make_option(20.0, "Lower edge of the bands, in Hz", 0, 192000)
    high_freq: float = make_option(0.0, "Upper edge; zero or less counts from Nyquist", -192000, 192000)
    vtln_warp: float = make_option(1.0, "VTLN warp factor", 0.5, 2)
    vtln_low: float = make_option(100.0, "Lower knee of the VTLN warp", 0, 192000)
    vtln_high: float = make_option(-500.0, "Upper knee; negative counts from Nyquist", -192000, 192000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.low_freq < self.top_freq <= self.sample_frequency / 2:
            edges = f"--low-freq={self.low_freq:g} and --high-freq={self.high_freq:g}"
            raise GvtsError(f"{edges} leave no bands under half of --sample-frequency={self.sample_frequency:g}")

    def apply_warp(self, vtln_warp: float | None) -> Self:
        return self if vtln_warp is None else replace(self, vtln_warp=vtln_warp)

    @property
    def top_freq(self) -> float:
        return self.high_freq if self.high_freq > 0 else self.sample_frequency / 2 + self.high_freq


@dataclass(frozen=True)
class FbankSettings(BandSettings):
    use_log_fbank: bool = make_option(True, "Give the logarithm of the bands")
    use_power: bool = make_option(True, "Sum the power spectrum, not the magnitude")


@dataclass(frozen=True)
class CepstralSettings(FrameSettings):
    heading = "Cepstra"

    use_energy: bool = make_option(True, "Give the frame energy in place of C0")
    num_ceps: int = make_option(13, "Cepstra, C0 included", 1, MAX_BANDS)
    cepstral_lifter: float = make_option(22.0, "Lifter constant; 0 for none", 0, 1e4)


@dataclass(frozen=True)
class MfccSettings(BandSettings, CepstralSettings):
    use_energy: bool = make_option(True, "Give the frame energy in place of C0")

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.num_ceps <= self.num_mel_bins, "--num-ceps may not exceed --num-mel-bins")


@dataclass(frozen=True)
class GmfccSettings(MfccSettings):
    heading = "Generalised MFCCs"

    use_energy: bool = make_option(False, "Give the compressed frame energy in place of C0")
    alpha: float = make_option(0.05, "Exponent of the power law; 0 is the logarithm", 0, 1)
    gmn: bool = make_option(False, "Divide each band by its geometric mean over the utterance")

    def describe_power_law(self) -> str:
        return f"alpha {self.alpha:g}, with GMN" if self.gmn else f"alpha {self.alpha:g}"


@dataclass(frozen=True)
class PlpSettings(BandSettings, CepstralSettings):
    heading = "PLP"

    use_energy: bool = make_option(True, "Give the frame energy in place of C0")
    lpc_order: int = make_option(12, "Poles of the model of the auditory spectrum", 1, MAX_LPC_ORDER)
    compress_factor: float = make_option(0.33333, "Exponent from intensity to loudness", 1e-3, 1)
    cepstral_scale: float = make_option(1.0, "Factor on the cepstra", -1e6, 1e6)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.num_ceps <= self.lpc_order + 1, "--num-ceps may not exceed --lpc-order plus one")


@dataclass(frozen=True)
class LpccSettings(CepstralSettings, PredictionSettings):
    lp_order: int = make_option(14, "Poles of the model of the samples", 1, MAX_LPC_ORDER)
    lp_estimate: str = make_option("ml", "Maximum likelihood, or with the priors", choices=("ml", "map"))


@dataclass(frozen=True)
class AudioSettings(Options):
    """For output as audio."""

    sample_frequency: float = make_option(16000.0, "For `--live - -`: the sample rate, in Hz", 4000, 384000)
    max_reduction: float = make_option(22.0, "Largest attenuation in dB, or inf; by default the model's", 0, math.inf)
