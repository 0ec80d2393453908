"""gVTS1 and gVTS2 against the paper's equations, written out in float64 with explicit matrices."""

import numpy as np
import pytest
import soundfile
from scipy import fft, special, stats
from support import add_noise, run_examples

import gvts

EDGE_FRAMES = 15


def compress(power, alpha):
    """The slides' X^alpha, or log X."""
    return power**alpha if alpha else np.log(power)


def linearise(mu_x, mu_w, mu_h, alpha):
    """Return G, mu_y, J_x, J_h, J_w and J_lambda for one component."""
    if not alpha:
        v = np.exp(mu_w - mu_x - mu_h)
        g = mu_h + np.log(1 + v)
        return g, mu_x + g, 1 / (1 + v), 1 / (1 + v), v / (1 + v), 2 * np.sqrt(v) / (1 + v)
    v = (mu_w / (mu_x * mu_h)) ** (1 / alpha)
    g = mu_h * (1 + v) ** alpha
    slope = (1 + v) ** (alpha - 1)
    return (
        g,
        mu_x * g,
        mu_h * slope,
        mu_x * slope,
        ((1 + v) / v) ** (alpha - 1),
        2 * alpha * mu_x * mu_h * np.sqrt(v) * slope,
    )


class Reference:
    def __init__(self, model, power):
        self.model = model
        self.alpha = model.settings.alpha
        identity = np.eye(power.shape[1])
        scale = self.alpha or 1
        self.dct = fft.dct(identity, norm="ortho", axis=0)[:13] if model.domain == "cepstra" else identity
        # The model stores GenLog values, which are (X^alpha - 1) / alpha.
        self.mu_x = scale * model.gmm.means.astype(float) @ np.linalg.pinv(self.dct).T + bool(self.alpha)
        self.sigma_x = scale**2 * model.gmm.variances.astype(float)
        self.variance_floor = scale**2 * 1e-3
        self.y = compress(power, self.alpha)
        edges = self.y[np.r_[:EDGE_FRAMES, -EDGE_FRAMES:0]]
        self.mu_w = edges.mean(axis=0)
        self.sigma_w = (edges @ self.dct.T).var(axis=0)

    def propagate(self, slopes, variances):
        jacobian = self.dct @ np.diag(slopes) @ np.linalg.pinv(self.dct)
        return np.diag(jacobian @ np.diag(variances) @ jacobian.T)

    def remove_noise(self, mu_h, sigma_h, options):
        """The estimate of X H."""
        log_likelihoods = []
        proposals = []
        for weight, mu_x, sigma_x in zip(self.model.gmm.weights, self.mu_x, self.sigma_x, strict=True):
            g, mu_y, j_x, j_h, j_w, j_lambda = linearise(mu_x, self.mu_w, mu_h, self.alpha)
            sigma_y = self.propagate(j_x, sigma_x) + self.propagate(j_w, self.sigma_w) + self.propagate(j_h, sigma_h)
            if options.get("phase_variance"):
                sigma_y = sigma_y + np.diag(self.dct @ np.diag(j_lambda**2 * self.model.phase_variance) @ self.dct.T)
            deviations = np.sqrt(np.maximum(sigma_y, self.variance_floor))
            log_likelihoods.append(
                np.log(weight) + stats.norm.logpdf(self.y @ self.dct.T, self.dct @ mu_y, deviations).sum(axis=1)
            )
            proposals.append(self.y / g * mu_h if self.alpha else self.y - g + mu_h)
        return np.einsum("mt,mtb->tb", special.softmax(log_likelihoods, axis=0), proposals)

    def estimate_channel(self, z, options):
        mean_x = self.model.gmm.weights @ self.mu_x
        ratios = z / mean_x if self.alpha else z - mean_x
        return ratios.mean(axis=0), (ratios @ self.dct.T).var(axis=0) / (len(z) / 10) * options.get(
            "channel_variance", 0
        )

    def compute_features(self, options):
        mu_h = compress(np.ones(self.y.shape[1]), self.alpha)
        sigma_h = np.zeros(len(self.dct))
        if options["method"] == "gvts1":
            x = self.remove_noise(mu_h, sigma_h, options)
        else:
            if options.get("channel_start") == "mean":
                mu_h, sigma_h = self.estimate_channel(self.y, options)
            for _ in range(options.get("channel_iterations", 3)):
                z = self.remove_noise(mu_h, sigma_h, options)
                mu_h, sigma_h = self.estimate_channel(z, options)
            x = z / mu_h if self.alpha else z - mu_h
        return fft.dct((x - 1) / self.alpha if self.alpha else x, norm="ortho")[:, :13]


@pytest.fixture(
    scope="module",
    params=[None, {"alpha": 0, "domain": "bands"}, {"alpha": 0}, {"alpha": 0.1, "domain": "bands"}],
    ids=str,
)
def gmm_model(request, training):
    """None stands for the shipped model."""
    return request.param and gvts.train_gmm(training[::5], 16000, num_gauss=16, **request.param)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "gvts1"},
        {"method": "gvts2"},
        {"method": "gvts1", "phase_variance": True},
        {"method": "gvts2", "channel_start": "mean", "channel_variance": True, "channel_iterations": 2},
    ],
    ids=str,
)
def test_features_match_the_equations(options, gmm_model, samples):
    noisy = add_noise(np.pad(samples, 4000))  # The edges contain only noise, as the paper assumes.
    power = gvts.compute_fbank(noisy, 16000, use_log_fbank=False).astype(float)
    expected = Reference(gmm_model or gvts.CleanModel.load("gmm16k-1"), power).compute_features(options)
    np.testing.assert_allclose(
        gvts.compensate(noisy, 16000, gmm_model, cepstral_lifter=0, **options), expected, atol=0.01
    )


def test_documented_steps_are_gvts2(samples):
    noisy = add_noise(samples)
    soundfile.write("noisy.wav", noisy, 16000)
    expected = gvts.estimate(noisy, 16000, method="gvts2").speech
    np.testing.assert_allclose(run_examples("Change one step of gVTS", "research")["log_x"], expected, atol=1e-3)
