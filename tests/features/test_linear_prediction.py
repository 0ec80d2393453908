"""Linear prediction against SciPy, numerical optima and known filters."""

import numpy as np
import pytest
from scipy import linalg, optimize, signal

import gvts
from gvts import AllPole, Prior, linear_prediction
from gvts.features.bands import BandAnalyser, compute_product_spectrum
from gvts.features.frame_buffer import split_into_spans
from gvts.features.settings import BandSettings
from gvts.features.windowing import build_window, extract_windowed_frames

METHODS = ["autocorrelation", "covariance"]
FORMANTS, BANDWIDTHS = np.array([500, 1500, 2700]), np.array([80, 120, 200])


@pytest.fixture
def vowel():
    sections = AllPole.from_resonance(FORMANTS, BANDWIDTHS, 8000).coefficients
    polynomial = np.array([1.0])
    for section in sections:
        polynomial = np.convolve(polynomial, np.r_[1, -section])
    return AllPole(-polynomial[None, 1:], np.array([3.0]))


@pytest.fixture
def frames(samples):
    return samples[4000:20000].reshape(-1, 400)[::5] * np.hamming(400)


def get_polynomial(model, frame=0):
    return np.r_[1, -model.coefficients[frame]]


def build_equations(frame, order, method):
    """The regression of each sample on those before it, written out in full."""
    rows = linalg.convolution_matrix(frame, order + 1, "valid" if method == "covariance" else "full")
    return rows[:, 1:], rows[:, 0], len(frame) - order if method == "covariance" else len(frame)


@pytest.mark.parametrize("method", METHODS)
def test_ml_is_least_squares(method, frames):
    model = linear_prediction(frames, 12, method)
    for index, frame in enumerate(frames):
        past, present, count = build_equations(frame, 12, method)
        coefficients, error, *_ = linalg.lstsq(past, present)
        np.testing.assert_allclose(model.coefficients[index], coefficients, atol=1e-5)
        assert model.gain[index] ** 2 == pytest.approx(error / count, rel=1e-5)


def test_levinson_is_scipys(frames):
    lags = np.correlate(frames[3], frames[3], "full")[399:413]
    actual = linear_prediction(frames[3], 13).coefficients[0]
    np.testing.assert_allclose(actual, linalg.solve_toeplitz(lags[:-1], lags[1:]), atol=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_map_maximises_the_log_posterior(method, vowel):
    frame = signal.lfilter(vowel.gain, get_polynomial(vowel), np.random.default_rng(0).normal(size=120))
    prior = Prior(precision=30, shape=2, scale=5)
    past, present, count = build_equations(frame, 6, method)

    def compute_cost(point):
        coefficients = point[:-1]
        log_variance = point[-1]
        error = np.sum((present - past @ coefficients) ** 2)
        spread = (count / 2 + prior.shape + 1) * log_variance + (error / 2 + prior.scale) / np.exp(log_variance)
        return spread + prior.precision / 2 * coefficients @ coefficients

    best = optimize.minimize(compute_cost, np.r_[np.zeros(6), 3]).x
    model = linear_prediction(frame, 6, method, prior, full_scale=32768)
    np.testing.assert_allclose(np.r_[model.coefficients[0], 2 * np.log(model.gain)], best, atol=1e-3)
    assert np.abs(model.coefficients - linear_prediction(frame, 6, method).coefficients).max() > 0.05


@pytest.mark.parametrize("method", METHODS)
def test_known_filter_is_recovered(method, vowel):
    sound = signal.lfilter(vowel.gain, get_polynomial(vowel), np.random.default_rng(1).normal(size=200000))
    model = linear_prediction(sound, 6, method)
    frequencies, bandwidths = model.resonances(8000)
    np.testing.assert_allclose(frequencies[0, 3:], FORMANTS, atol=5)
    np.testing.assert_allclose(bandwidths[0, 3:], BANDWIDTHS, rtol=0.1)
    assert model.gain[0] == pytest.approx(3, rel=0.01)


def test_section_is_3_db_down_at_half_its_bandwidth():
    spectrum = AllPole.from_resonance(2000, 100, 8000).spectrum(8000)[0]
    assert spectrum.argmax() == 2000
    np.testing.assert_allclose(spectrum[[1950, 2050]] / spectrum.max(), 0.5, atol=0.01)


def test_spectrum_poles_and_cepstra_are_consistent(frames):
    model = linear_prediction(frames, 10)
    cepstra = model.cepstrum(40)
    for index, gain in enumerate(model.gain):
        response = np.abs(signal.freqz(gain, get_polynomial(model, index), 8193, include_nyquist=True)[1])
        np.testing.assert_allclose(model.spectrum(16384)[index], response**2, rtol=1e-6)
        np.testing.assert_allclose(np.poly(model.poles()[index]).real, get_polynomial(model, index), atol=1e-8)
        real_cepstrum = np.fft.irfft(np.log(response))
        np.testing.assert_allclose(cepstra[index], np.r_[real_cepstrum[0], 2 * real_cepstrum[1:40]], atol=1e-6)
    for actual, expected in zip(AllPole.from_cepstrum(cepstra, 10), model, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-9)


def test_stabilising_keeps_the_spectrum():
    model = AllPole(np.random.default_rng(2).normal(0, 0.35, (200, 6)), np.ones(200))
    stable = np.abs(model.poles()).max(axis=1) < 1
    assert 20 < stable.sum() < 180 and np.array_equal(model.is_stable(), stable)
    assert np.abs(model.stabilised().poles()).max() < 1
    np.testing.assert_allclose(model.stabilised().spectrum(64), model.spectrum(64), rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("estimate", ["ml", "map"])
def test_degenerate_signals_give_finite_cepstra(method, estimate):
    time = np.arange(2400)
    tone = 9000 * np.sin(2 * np.pi * time / 16)
    options = {"lp_method": method, "dither": 0, "window_type": "rectangular"}
    for sound in (0 * time, tone, tone * 1.002 ** (time - 2400)):
        cepstra = gvts.compute_lpcc(
            sound, 16000, lp_estimate=estimate, cepstral_lifter=0, use_energy=False, full_scale=32768, **options
        )
        assert np.abs(cepstra[:, 1:]).max() <= 14 and np.abs(cepstra[:, 0]).max() < 25  # |c_n| <= order / n
        assert np.isfinite(
            gvts.compute_fbank(sound, 16000, spectrum=f"lp-{estimate}", full_scale=32768, **options)
        ).all()
    bands = gvts.compute_fbank(tone, 16000, spectrum=f"lp-{estimate}", full_scale=32768, **options)
    assert bands[0].argmax() == gvts.compute_fbank(tone, 16000, full_scale=32768)[0].argmax()


@pytest.mark.parametrize("spectrum", ["lp-ml", "lp-map", "product"])
def test_other_spectra_have_the_periodograms_level(spectrum, samples):
    difference = gvts.compute_fbank(samples, 16000, spectrum=spectrum) - gvts.compute_fbank(samples, 16000)
    assert abs(np.median(difference)) < 0.3 and np.abs(difference).max() > 0.3


def test_product_spectrum_is_power_times_group_delay(frames):
    product, power = compute_product_spectrum(frames[3:4], 512)
    delay = signal.group_delay((frames[3], 1), np.pi * np.arange(257) / 256)[1]
    np.testing.assert_allclose(product[0] / power[0] * 399 / 2, delay, rtol=1e-5, atol=1e-3)


def test_product_spectrum_follows_its_environment_model():
    """Qy = H Qx + Qw, for speech whose group delay is far from the noise's, and a short channel."""
    rng = np.random.default_rng(3)
    window = np.hanning(400)
    channel = [1, -0.5]
    speech = rng.normal(size=(4000, 400)) * np.linspace(3, 0, 400) ** 2
    noise = rng.normal(0, 1.5, (4000, 400)) * np.linspace(0, 2, 400)
    x, w, y = (
        np.mean(compute_product_spectrum(part * window, 512), axis=1)
        for part in (speech, noise, signal.lfilter(channel, 1, speech) + noise)
    )
    gain = np.abs(np.fft.rfft(channel, 512)) ** 2
    np.testing.assert_allclose(y[0], gain * x[0] + w[0], rtol=0.08)
    assert np.all(x[0] / x[1] < y[0] / y[1]) and np.all(y[0] / y[1] < w[0] / w[1])


def test_product_bands_by_the_kernel_are_those_of_the_definition(samples):
    analyser = BandAnalyser(BandSettings(spectrum="product", raw_energy=False))
    (span,) = split_into_spans(samples, analyser.settings, "")
    frames, energy = extract_windowed_frames(span, analyser.settings, build_window(analyser.settings))
    product, power = map(analyser.apply_filters, compute_product_spectrum(frames.astype(float), 512))
    actual = analyser.analyse_utterance(samples)
    np.testing.assert_allclose(actual.power, np.maximum(product, power / 100), rtol=5e-3)
    np.testing.assert_allclose(actual.energy, energy, rtol=1e-5)
