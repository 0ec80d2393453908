"""WPE on arrays, against nara_wpe and a known filter."""

import numpy as np
import pytest
from nara_wpe.wpe import wpe_v8
from scipy import signal

from gvts.dereverberation.wpe import compute_correlations, dereverberate, solve_filters


def draw_spectra(*shape):
    return np.random.default_rng(0).standard_normal((*shape, 2)) @ [1, 1j]


@pytest.mark.parametrize(("channel_count", "tap_count", "delay"), [(1, 9, 1), (1, 1, 3), (3, 4, 2), (8, 2, 2)])
def test_wpe_equals_an_iteration_of_nara_wpe(channel_count, tap_count, delay):
    spectra = signal.lfilter([1], np.r_[1, [0] * (delay - 1), -0.6], draw_spectra(5, channel_count, 400))
    expected = wpe_v8(spectra, taps=tap_count, delay=delay, iterations=1)
    assert np.abs(expected - spectra).mean() > 0.1
    actual = dereverberate(spectra.astype(np.complex64), np.mean(np.abs(spectra) ** 2, axis=1), tap_count, delay)
    np.testing.assert_allclose(actual, expected, atol=0.005)


def test_known_filter_is_found_and_the_prior_shrinks_it():
    expected = np.array([0.5j, 0, -0.3])
    history = signal.lfilter([1], np.r_[1, 0, -expected], draw_spectra(1, 1, 20004)).astype(np.complex64)
    correlations = compute_correlations(history, np.ones((1, 20000), np.float32), 3, 2)
    np.testing.assert_allclose(solve_filters(correlations, 1, 0.0)[0, 0], expected, atol=0.02)
    assert np.linalg.norm(solve_filters(correlations, 1, 1e7)) < 0.05
