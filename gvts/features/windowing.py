"""Kaldi's processing of each frame: DC removal, pre-emphasis, windowing and energy."""

import math

import numpy as np

from gvts.arrays import Array
from gvts.features import kernels
from gvts.features.frame_buffer import Span
from gvts.features.kernels import BLOCK
from gvts.features.settings import FrameSettings

type KernelArguments = tuple[Array, int, Array, np.float32, bool, bool, Array, Array]


def compute_preemphasis_gain(settings: FrameSettings, hertz: Array) -> Array:
    """In power."""
    return np.abs(1 - settings.preemphasis_coefficient * np.exp(2j * np.pi * hertz / settings.sample_frequency)) ** 2


def build_window(settings: FrameSettings) -> Array:
    phase = np.linspace(0, 2 * np.pi, settings.length)
    hann = 0.5 - 0.5 * np.cos(phase)
    blackman = settings.blackman_coeff
    return {
        "povey": hann**0.85,
        "hanning": hann,
        "hamming": 0.54 - 0.46 * np.cos(phase),
        "sine": np.sin(phase / 2),
        "rectangular": np.ones_like(phase),
        "blackman": blackman - 0.5 * np.cos(phase) + (0.5 - blackman) * np.cos(2 * phase),
    }[settings.window_type].astype(np.float32)


def _allocate_aligned(row_count: int, column_count: int) -> Array:
    """Float32 storage that starts on a cache line, so that no vector load crosses two."""
    storage = np.empty(row_count * column_count + 16, np.float32)
    start = -storage.ctypes.data % 64 // 4
    return storage[start : start + row_count * column_count].reshape(row_count, column_count)


def build_kernel_arguments(span: Span, settings: FrameSettings, window: Array) -> KernelArguments:
    """The leading arguments of both kernels. The last receives the energies, shape (blocks, BLOCK)."""
    scratch = _allocate_aligned(2, (settings.fft_size + 1) * BLOCK)
    energy = np.empty((math.ceil(span.frame_count / BLOCK), BLOCK), np.float32)
    options = np.float32(settings.preemphasis_coefficient), settings.remove_dc_offset, settings.raw_energy
    return span.samples, settings.shift, window, *options, scratch, energy


def extract_windowed_frames(span: Span, settings: FrameSettings, window: Array) -> tuple[Array, Array]:
    """Return frames (frames, length) and their energies (frames,)."""
    arguments = build_kernel_arguments(span, settings, window)
    blocks = _allocate_aligned(len(arguments[-1]), len(window) * BLOCK)
    kernels.extract_frames(*arguments, blocks)
    frames = blocks.reshape(-1, len(window), BLOCK).transpose(0, 2, 1).reshape(-1, len(window))
    return frames[: span.frame_count], arguments[-1].ravel()[: span.frame_count]
