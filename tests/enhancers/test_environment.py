"""The mathematics under compensation, against finite differences, SciPy and brute force."""

import itertools

import numpy as np
import pytest
from scipy import fft, special, stats

import gvts
from gvts import phase_variance
from gvts.enhancers.hmm.forward_backward import convert_to_sequence_posteriors
from gvts.enhancers.vts.gvts import compute_channel_jacobian, compute_phase_jacobian, linearise
from gvts.enhancers.vts.phase import compute_phase_factors
from gvts.features.genlog import apply_genlog, invert_genlog
from gvts.features.settings import BandSettings
from gvts.model.domain import Domain
from gvts.model.gmm import append_squares
from gvts.model.posteriors import convert_to_posteriors
from gvts.training.gmm import train_diagonal_gmm
from gvts.training.sampling import ReservoirSampler

ALPHAS = [0, 0.001, 0.05, 0.075, 0.3, 1]


def draw_normal(seed, centre, spread, *shape):
    return np.random.default_rng(seed).normal(centre, spread, shape).astype(np.float32)


@pytest.mark.parametrize("alpha", ALPHAS)
def test_genlog_is_box_cox_and_has_an_inverse(alpha):
    log_power = draw_normal(0, 10, 3, 200)
    expected = special.boxcox(np.exp(log_power, dtype=float), alpha)
    np.testing.assert_allclose(gvts.genlog(np.exp(log_power), alpha), expected, rtol=1e-5)
    np.testing.assert_allclose(invert_genlog(apply_genlog(log_power, alpha), alpha), log_power, atol=1e-4)


@pytest.mark.parametrize("alpha", ALPHAS)
def test_jacobians_equal_finite_differences(alpha):
    speech = draw_normal(1, 5, 2, 6, 40)
    noise = draw_normal(2, 5, 1, 6)
    channel = draw_normal(3, 0, 1, 6)
    linear = linearise(speech, noise, channel, np.float32(alpha))
    j_h = compute_channel_jacobian(linear, speech, channel, alpha)
    j_lambda = compute_phase_jacobian(linear, speech, noise, alpha)

    def mix_genlogs(x, w, h, phase):
        x, w, h = (special.inv_boxcox(value, alpha) for value in (x, w, h))
        return special.boxcox(x * h + w + 2 * phase * np.sqrt(x * h * w), alpha)

    point = [special.boxcox(np.exp(log, dtype=float), alpha) for log in (speech, noise[:, None], channel[:, None])]
    point.append(0.0)
    np.testing.assert_allclose(linear.mu_y, mix_genlogs(*point), rtol=1e-5)
    for axis, slope in enumerate([linear.j_x, linear.j_w, j_h, j_lambda]):
        up, down = ([value + step * (n == axis) for n, value in enumerate(point)] for step in (1e-5, -1e-5))
        np.testing.assert_allclose(slope, (mix_genlogs(*up) - mix_genlogs(*down)) / 2e-5, rtol=1e-4, atol=1e-7)


def test_extreme_ratios_stay_finite():
    speech = np.array([[-16, 70]] * 2, np.float32)
    linear = linearise(speech, np.float32([70, -16]), np.float32([-30, 10]), np.float32(0.05))
    assert all(np.isfinite(part).all() for part in linear)


def test_variances_pass_through_the_cepstral_jacobian():
    dct = fft.dct(np.eye(9), norm="ortho", axis=0)[:5]
    slopes = draw_normal(4, 0.5, 0.3, 9, 7)
    variances = draw_normal(5, 0, 1, 10, 7) ** 2
    actual = Domain(9, 5).propagate_variances(slopes, variances)
    for m, stream in itertools.product(range(7), (slice(5), slice(5, 10))):
        jacobian = dct @ np.diag(slopes[:, m]) @ np.linalg.pinv(dct)
        expected = np.diag(jacobian @ np.diag(variances[stream, m]) @ jacobian.T)
        np.testing.assert_allclose(actual[stream, m], expected, rtol=1e-4)


@pytest.mark.parametrize("mean", [-300, 0, 300])
def test_posteriors_are_scipys(mean):
    scores = draw_normal(6, mean, 12, 50, 37)
    exact = scores.astype(float)
    np.testing.assert_allclose(convert_to_posteriors(scores), special.logsumexp(exact, axis=1), rtol=1e-6)
    np.testing.assert_allclose(scores, special.softmax(exact, axis=1), rtol=1e-4, atol=1e-10)


def test_sequence_posteriors_equal_a_sum_over_all_paths():
    rng = np.random.default_rng(7)
    start = np.float32([0.2, 0.3, 0.5])
    transitions = rng.dirichlet([4] * 3, 3).astype(np.float32)
    scores = draw_normal(8, 0, 0.7, 6, 3)
    expected = np.zeros(scores.shape)
    for path in map(np.array, itertools.product(range(3), repeat=6)):
        probability = start[path[0]] * transitions[path[:-1], path[1:]].prod() * np.exp(scores[range(6), path].sum())
        expected[range(6), path] += probability
    convert_to_sequence_posteriors(scores, start, transitions)
    np.testing.assert_allclose(scores, expected / expected.sum(axis=1, keepdims=True), atol=1e-5)


def test_em_recovers_a_known_mixture():
    frames = np.vstack(
        [draw_normal(9, 100, 1, 6000, 2), draw_normal(10, 110, 2, 3000, 2), draw_normal(11, 120, 0.5, 1000, 2)]
    )
    gmm = train_diagonal_gmm(frames, 3, 40, np.random.default_rng(0), lambda _: None)
    weights, means, variances = (part[gmm.means[:, 0].argsort()] for part in gmm)
    np.testing.assert_allclose(weights, [0.6, 0.3, 0.1], atol=0.01)
    np.testing.assert_allclose(means.T, [[100, 110, 120]] * 2, atol=0.1)
    np.testing.assert_allclose(variances.T, [[1, 4, 0.25]] * 2, rtol=0.12)
    expected = np.log(gmm.weights) + stats.norm.logpdf(frames[0], gmm.means, np.sqrt(gmm.variances)).sum(axis=1)
    np.testing.assert_allclose((append_squares(frames[:1]) @ gmm.compute_natural_parameters())[0], expected, atol=0.02)


def test_training_sample_is_bounded_and_even():
    sampler = ReservoirSampler(5000, np.random.default_rng(0))
    for index in range(20000):
        sampler.add_item(index / 20000, 10)
    assert len(sampler.get_items()) == 500 and stats.kstest(sampler.get_items(), "uniform").pvalue > 0.01


def test_phase_factors_have_the_expected_distribution(samples):
    settings = BandSettings()
    np.testing.assert_allclose(
        np.median(compute_phase_factors(samples, -samples.astype(float), settings)), -1, atol=1e-3
    )
    # A band of one bin holds the cosine of a uniform angle, whose variance is a half. Wider bands average it down.
    narrow = BandSettings(num_mel_bins=3, low_freq=1000, high_freq=1120)
    noise = draw_normal(12, 0, 100, 160000)
    assert 0.35 < phase_variance(noise, noise[::-1], narrow, full_scale=32768).min() <= 0.5
    variance = phase_variance(samples, noise, settings, full_scale=32768)
    assert variance[0] > 3 * variance[-1] > 0
