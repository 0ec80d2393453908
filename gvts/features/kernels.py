"""The inner loops: samples to frames to mel bands.

Frames go through in blocks, shape (points, BLOCK), so that every inner loop runs across frames
and vectorises. Those loops count to `lanes`, which equals BLOCK: LLVM unrolls a loop of known length
into scalar code before it tries to vectorise it. Samples must reach to the end of the last block.
"""

import numpy as np

from gvts.arrays import Array
from gvts.jit import compile_kernel

BLOCK = 32


@compile_kernel
def _get_rows(block: Array, first: int) -> Array:
    """The flat block from this row on. Constant offsets into it let LLVM prove that rows do not overlap."""
    return block[first * BLOCK :]


@compile_kernel
def _copy_frames(samples: Array, shift: int, length: int, lanes: int, block: Array) -> None:
    for n in range(length):
        row = _get_rows(block, n)
        if n < shift:
            for lane in range(lanes):
                row[lane] = samples[np.uint64(lane * shift + n)]
        else:  # Frames overlap: this row is an earlier one, moved along by a frame.
            earlier_row = _get_rows(block, n - shift)
            for lane in range(lanes):
                row[lane] = earlier_row[lane + 1]
            row[lanes - 1] = samples[np.uint64((lanes - 1) * shift + n)]


@compile_kernel
def _window_frames(
    raw: Array, window: Array, preemphasis: np.float32, remove_dc: bool, raw_energy: bool, frames: Array, energy: Array
) -> None:
    """Remove the mean, pre-emphasise and window, measuring the energy before or after."""
    mean, lanes = _get_rows(raw, len(window)), len(energy)
    for lane in range(lanes):
        mean[lane] = energy[lane] = 0
    for n in range(len(window) if remove_dc else 0):
        row = _get_rows(raw, n)
        for lane in range(lanes):
            mean[lane] += row[lane]
    for lane in range(lanes):
        mean[lane] /= np.float32(len(window))
    for n in range(len(window)):
        row, previous_row = _get_rows(raw, n), _get_rows(raw, max(n - 1, 0))
        out, weight = _get_rows(frames, n), window[n]
        for lane in range(lanes):
            sample = row[lane] - mean[lane]
            out[lane] = windowed = weight * (sample - preemphasis * (previous_row[lane] - mean[lane]))
            energy[lane] += sample * sample if raw_energy else windowed * windowed


@compile_kernel
def _store_rotated(out: Array, index: int, re: float, im: float, twiddle: tuple[float, float]) -> None:
    out[index] = re * twiddle[0] + im * twiddle[1]
    out[index + BLOCK] = im * twiddle[0] - re * twiddle[1]


@compile_kernel
def _run_radix4_stage(source: Array, target: Array, twiddles: Array, stage: int, lanes: int) -> None:
    """Stages `stage` and `stage + 1` of a constant-geometry FFT. Rows 2k and 2k+1 are the parts of complex point k."""
    quarter = len(twiddles) // 4
    for j in range(quarter):
        k = j >> stage << (stage + 1)
        w1, w2 = (twiddles[k, 0], twiddles[k, 1]), (twiddles[2 * k, 0], twiddles[2 * k, 1])
        w3 = w1[0] * w2[0] - w1[1] * w2[1], w1[0] * w2[1] + w1[1] * w2[0]
        a, b = _get_rows(source, 2 * j), _get_rows(source, 2 * (j + quarter))
        c, d = _get_rows(source, 2 * (j + 2 * quarter)), _get_rows(source, 2 * (j + 3 * quarter))
        out = _get_rows(target, 8 * j)
        for re in range(lanes):
            im = re + BLOCK
            p_re, p_im, q_re, q_im = a[re] + c[re], a[im] + c[im], b[re] + d[re], b[im] + d[im]
            r_re, r_im, s_re, s_im = a[re] - c[re], a[im] - c[im], b[re] - d[re], b[im] - d[im]
            out[re], out[im] = p_re + q_re, p_im + q_im
            _store_rotated(out, re + 2 * BLOCK, p_re - q_re, p_im - q_im, w2)
            _store_rotated(out, re + 4 * BLOCK, r_re + s_im, r_im - s_re, w1)
            _store_rotated(out, re + 6 * BLOCK, r_re - s_im, r_im + s_re, w3)


@compile_kernel
def _run_last_stage(source: Array, target: Array, point_count: int, lanes: int) -> None:
    """The radix-2 stage that remains if the stage count is odd. Its twiddle factors are all 1."""
    for j in range(0, point_count, 2):
        a, b, out = _get_rows(source, j), _get_rows(source, j + point_count), _get_rows(target, 2 * j)
        for lane in range(2 * lanes):
            out[lane], out[2 * BLOCK + lane] = a[lane] + b[lane], a[lane] - b[lane]


@compile_kernel
def _unpack_real_spectrum(
    packed: Array, twiddles: Array, order: Array, use_power: bool, lanes: int, spectrum: Array
) -> None:
    """Separate the transforms of the even and odd samples, which the FFT left packed in bit-reversed order."""
    for k in range(len(order)):
        cos, sin = twiddles[k, 0], twiddles[k, 1]
        a, b, out = _get_rows(packed, 2 * order[k]), _get_rows(packed, 2 * order[-k]), _get_rows(spectrum, k)
        for lane in range(lanes):
            a_re, a_im, b_re, b_im = a[lane], a[BLOCK + lane], b[lane], b[BLOCK + lane]
            re = (a_re + b_re) + (a_im + b_im) * cos - (a_re - b_re) * sin
            im = (a_im - b_im) - (a_im + b_im) * sin - (a_re - b_re) * cos
            out[lane] = np.float32(0.25) * (re * re + im * im)
        for lane in range(0 if use_power else lanes):
            out[lane] = np.sqrt(out[lane])


@compile_kernel
def extract_frames(
    samples: Array, shift: int, window: Array, preemphasis: np.float32, remove_dc: bool, raw_energy: bool,
    scratch: Array, energy: Array, frames: Array,
) -> None:  # fmt: skip
    """Fill `energy` (blocks, BLOCK) and `frames` (blocks, length * BLOCK)."""
    for block in range(len(energy)):
        _copy_frames(samples[block * BLOCK * shift :], shift, len(window), energy.shape[1], scratch[0])
        _window_frames(scratch[0], window, preemphasis, remove_dc, raw_energy, frames[block], energy[block])


@compile_kernel
def compute_mel_bands(
    samples: Array, shift: int, window: Array, preemphasis: np.float32, remove_dc: bool, raw_energy: bool,
    scratch: Array, energy: Array, twiddles: Array, order: Array, use_power: bool, weights: Array,
    supports: Array, bands: Array,
) -> None:  # fmt: skip
    """Fill `energy` (blocks, BLOCK) and add to `bands` (bands, blocks * BLOCK)."""
    lanes = energy.shape[1]
    for block in range(len(energy)):
        buffer, points = scratch[0], scratch[1]
        _copy_frames(samples[block * BLOCK * shift :], shift, len(window), lanes, buffer)
        _window_frames(buffer, window, preemphasis, remove_dc, raw_energy, points, energy[block])
        for padding in range(len(window) * BLOCK, 2 * len(order) * BLOCK):
            points[np.uint64(padding)] = 0
        stage = 0
        while 1 << stage < len(order):
            if 2 << stage < len(order):
                _run_radix4_stage(points, buffer, twiddles, stage, lanes)
            else:
                _run_last_stage(points, buffer, len(order), lanes)
            points, buffer, stage = buffer, points, stage + 2
        _unpack_real_spectrum(points, twiddles, order, use_power, lanes, buffer)
        for band in range(len(weights)):
            total = _get_rows(bands[band], block)
            for k in range(supports[band, 0], supports[band, 1]):
                row, weight = _get_rows(buffer, k), weights[band, k]
                for lane in range(lanes):
                    total[lane] += weight * row[lane]
