"""The loss: the teacher models should classify the enhanced spectra as they do the clean ones.

A distance alone would lead to oversmoothed spectra, which cause recognition errors.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from gvts.features.mel import build_interpolation_matrix, build_mel_filters, compute_bin_frequencies
from gvts.training.batches import ANALYSIS, TrainingBatch, compute_dither_spectrum
from gvts.training.context import compute_speech_mean
from gvts.training.teacher_models import Gmm, Mfcc, Teacher

_WEIGHTS = {"cepstra": 1.5, "bands": 0.5, "level": 0.3, "gmm": 0.7, "teacher": 0.7, "clean": 2.0}
_MAX_LEVEL_DROP = 5.0  # In nats below the noisy level. Further down, the speech level is not observable.


def _compute_huber_loss(first: Tensor, second: Tensor) -> Tensor:
    return functional.huber_loss(first, second, reduction="none").mean((1, 2))


def _subtract_mean(log_bands: Tensor) -> Tensor:
    return log_bands - log_bands.mean(1, keepdim=True)


class Objective(nn.Module):
    filters: Tensor
    interpolation: Tensor
    dither: Tensor

    def __init__(self, states: int) -> None:
        """With no states there is no teacher."""
        super().__init__()
        self.mfcc = Mfcc()
        self.gmm = Gmm()
        self.teacher = Teacher(states) if states else None
        self.register_buffer("dither", torch.tensor(compute_dither_spectrum()))
        self.register_buffer("filters", torch.tensor(build_mel_filters(ANALYSIS).T))
        interpolation = build_interpolation_matrix(ANALYSIS, compute_bin_frequencies(ANALYSIS))
        self.register_buffer("interpolation", torch.tensor(interpolation))

    def _compute_log_bands(self, spectra: Tensor) -> Tensor:
        return torch.log(spectra @ self.filters + 1e-6)

    def forward(self, network: Callable[[Tensor], Tensor], training_batch: TrainingBatch) -> Tensor:
        noisy, clean, response, is_clean = (torch.as_tensor(part).to(self.filters.device) for part in training_batch)
        dry = clean * response + self.dither * (1 - response).clamp(0)  # The clean speech through the microphone
        noisy_bands, dry_bands = self._compute_log_bands(noisy), self._compute_log_bands(dry)
        log_gains = network(noisy_bands)
        enhanced = noisy * torch.exp(log_gains.clamp(-30, 30) @ self.interpolation)
        bands = self._compute_log_bands(enhanced)
        predicted = self.mfcc(enhanced)
        target = self.mfcc(clean)
        # Only this term depends on a constant gain, which matters for audio and for recognisers without CMN.
        min_level = compute_speech_mean(dry_bands, noisy_bands) - _MAX_LEVEL_DROP
        level = torch.maximum(compute_speech_mean(dry_bands, dry_bands), min_level)
        losses = {
            "cepstra": _compute_huber_loss(predicted, target),
            "bands": _compute_huber_loss(_subtract_mean(bands), _subtract_mean(self._compute_log_bands(clean))),
            "level": _compute_huber_loss(compute_speech_mean(dry_bands, bands), level),
            # This term would pull even clean speech towards the GMM's means.
            "gmm": self.gmm(predicted, target) * ~is_clean,
            "teacher": self.teacher(predicted, target) if self.teacher else 0 * is_clean,
            "clean": log_gains.abs().mean((1, 2)) * is_clean,
        }
        return torch.stack([weight * losses[name].float().mean() for name, weight in _WEIGHTS.items()]).sum()
