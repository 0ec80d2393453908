"""The whole method: select the channels, find the speech, dereverberate and beamform."""

from functools import cache

import numpy as np
from scipy import fft, ndimage

from gvts.arrays import Array
from gvts.dereverberation.wpe import dereverberate
from gvts.model.network import Network
from gvts.multichannel.channels import Selection, select_channels
from gvts.multichannel.masks import estimate_mask
from gvts.multichannel.mvdr import apply_mvdr
from gvts.multichannel.stft import compute_power, compute_stft, invert_stft

_HOP_SECONDS = 0.016
_OFFSET_SECONDS = 0.1
_MASK_CHANNEL_COUNT = 2  # Masks from more channels than the best two gained nothing.
_MASK_EXPONENT = 1.5
_VARIANCE_FLOOR = 0.03  # Of a bin's mean variance
_WPE_DELAY = 2
_MAX_WPE_TAPS = 12
_MAX_WPE_COEFFICIENTS = 40  # Taps times channels, on which the cost depends
_FRAMES_PER_COEFFICIENT = 6  # With fewer, a filter would fit the speech itself.
_BINS_PER_GROUP = 32  # Bins are independent, and a small group stays in the CPU's cache.


def beamform_utterance(
    samples: Array, rate: float, network: Network, preferred_reference: int = -1
) -> tuple[Array, int, Selection]:
    """From float32 (channels, samples) on the 16-bit scale to (samples,), the reference, and the usable channels.

    The reference is `preferred_reference` if that channel is usable, and otherwise the best one.
    """
    hop = fft.next_fast_len(round(_HOP_SECONDS * rate), real=True)
    spectra = compute_stft(remove_offsets(samples, round(_OFFSET_SECONDS * rate)), hop)
    frame_count = spectra.shape[2]
    max_coefficient_count = frame_count // _FRAMES_PER_COEFFICIENT

    estimate_channel_mask = cache(lambda channel: estimate_mask(samples[channel], rate, network, hop, frame_count))
    selection = select_channels(samples, spectra, rate, estimate_channel_mask)
    ranked = selection.channels
    reference = preferred_reference if preferred_reference in ranked else ranked[0]
    channels = [reference, *(channel for channel in ranked if channel != reference)][:max_coefficient_count]
    if len(channels) < 2 or not samples[reference].any():
        return samples[reference], reference, selection

    mask = np.mean([estimate_channel_mask(channel) for channel in ranked[:_MASK_CHANNEL_COUNT]], axis=0)
    spectra = match_speech_levels(spectra[:, channels], mask)
    variances = estimate_variances(spectra, mask)
    tap_count = min(min(max_coefficient_count, _MAX_WPE_COEFFICIENTS) // len(channels), _MAX_WPE_TAPS)
    output = np.empty(mask.shape, np.complex64)
    for start in range(0, len(spectra), _BINS_PER_GROUP):
        bins = slice(start, start + _BINS_PER_GROUP)
        dry = dereverberate(spectra[bins], variances[bins], tap_count, _WPE_DELAY) if tap_count else spectra[bins]
        output[bins] = apply_mvdr(dry, mask[bins], variances[bins], reference=0)
    return invert_stft(output, hop, samples.shape[1]), reference, selection


def remove_offsets(samples: Array, window_size: int) -> Array:
    """Subtract a triangular moving average. A step in one channel's DC offset would otherwise pass as speech."""
    return samples - ndimage.uniform_filter1d(ndimage.uniform_filter1d(samples, window_size), window_size)


def match_speech_levels(spectra: Array, mask: Array) -> Array:
    """Give the speech in every channel the power that it has in the first."""
    speech_powers = np.einsum("fct,ft->c", compute_power(spectra), mask) + 1e-3
    return spectra * np.sqrt(speech_powers[0] / speech_powers)[:, None]


def estimate_variances(spectra: Array, mask: Array) -> Array:
    """The power of the speech, shape (bins, frames). The floor keeps pauses from dominating the weighted sums."""
    variances = compute_power(spectra).mean(axis=1) * mask**_MASK_EXPONENT
    return variances + _VARIANCE_FLOOR * variances.mean(axis=1, keepdims=True) + 1e-6
