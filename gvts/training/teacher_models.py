"""Two teacher models, which approximate a recogniser that was trained on clean speech. Each classifies MFCC frames."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gvts.arrays import Array
from gvts.features.cepstra import build_dct_matrix
from gvts.features.mel import build_mel_filters
from gvts.features.settings import MfccSettings
from gvts.progress import Report
from gvts.training.batches import compute_power_spectrum
from gvts.training.gmm import train_diagonal_gmm
from gvts.training.hardware import enable_autocast
from gvts.training.simulation.rng import SimulationRng
from gvts.training.simulation.signals import perturb_speed
from gvts.training.simulation.voices import SPEEDS

# Neighbouring frames have similar labels. An even stride would train only one of the two frames of a step.
STRIDE = 3
_MFCC = MfccSettings()
_COLUMNS = 3 * _MFCC.num_ceps
_COMPONENTS = 512
_GMM_FRAMES = 200000
_GMM_ITERATIONS = 10
# Scales on log likelihoods. Predictions are softer than labels, so that an outlier cannot dominate the gradient.
_LABEL_SCALE = 0.5
_PREDICTION_SCALE = 0.15
_TEACHER_WIDTH = 256
_TEACHER_COPIES = 3
_TEACHER_EPOCHS = 4
_TEACHER_BATCH = 16
_TEACHER_FRAMES = 150


def _compute_deltas(rows: Tensor) -> Tensor:
    padded = functional.pad(rows, (0, 0, 2, 2), "replicate")
    return 0.1 * (padded[:, 3:-1] - padded[:, 1:-3]) + 0.2 * (padded[:, 4:] - padded[:, :-4])


class Mfcc(nn.Module):
    """Power spectra to a GMM-HMM's input: cepstra with CMN and two deltas, each scaled to unit variance."""

    filters: Tensor
    dct: Tensor
    deviations: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("filters", torch.tensor(build_mel_filters(_MFCC).T))
        self.register_buffer("dct", torch.tensor(build_dct_matrix(_MFCC.num_ceps, _MFCC.num_mel_bins).T))
        self.register_buffer("deviations", torch.ones(_COLUMNS))

    def forward(self, spectra: Tensor) -> Tensor:
        cepstra = torch.log(spectra @ self.filters + 1e-6) @ self.dct
        cepstra = cepstra - cepstra.mean(1, keepdim=True)
        deltas = _compute_deltas(cepstra)
        return torch.cat([cepstra, deltas, _compute_deltas(deltas)], 2) / self.deviations

    def extract_features(self, samples: Array) -> Tensor:
        return self(torch.from_numpy(compute_power_spectrum(samples))[None])[0]


def _extract_perturbed_features(speech: Iterable[Array], mfcc: Mfcc, rng: SimulationRng) -> Iterable[Tensor]:
    for samples in speech:
        yield mfcc.extract_features(perturb_speed(samples.astype(np.float32), rng.draw_log_uniform(*SPEEDS)))


class Gmm(nn.Module):
    """It needs no transcripts: its labels are the components of a mixture."""

    label_parameters: Tensor
    prediction_parameters: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in ("label_parameters", "prediction_parameters"):
            self.register_buffer(name, torch.zeros(2 * _COLUMNS + 1, _COMPONENTS))

    def fit(self, speech: Sequence[Array], mfcc: Mfcc, rng: SimulationRng, report: Report) -> None:
        """This also sets the scale of `mfcc`."""
        stride = 1 + sum(map(len, speech)) // (_MFCC.shift * _GMM_FRAMES)
        frames = torch.cat([features[::stride].clone() for features in _extract_perturbed_features(speech, mfcc, rng)])
        mfcc.deviations = frames.std(0) + 1e-3
        gmm = train_diagonal_gmm((frames / mfcc.deviations).numpy(), _COMPONENTS, _GMM_ITERATIONS, rng, report)
        parameters = torch.from_numpy(gmm.compute_natural_parameters())
        self.label_parameters = _LABEL_SCALE * parameters
        self.prediction_parameters = _PREDICTION_SCALE * parameters
        self.prediction_parameters[0] += (1 - _PREDICTION_SCALE) * torch.from_numpy(gmm.weights).log()

    def forward(self, predicted: Tensor, clean: Tensor) -> Tensor:
        """The cross-entropy of each scene."""

        def compute_scores(features: Tensor, parameters: Tensor) -> Tensor:
            subsampled = features[:, ::STRIDE]
            return torch.cat([subsampled, subsampled * subsampled], 2) @ parameters[1:] + parameters[0]

        predictions = compute_scores(predicted, self.prediction_parameters)
        return _compute_cross_entropy(predictions, compute_scores(clean, self.label_parameters))


class _Splice(nn.Module):
    """With a linear layer, a convolution that is quicker on the CPU than PyTorch's."""

    def __init__(self, taps: int, stride: int) -> None:
        super().__init__()
        self.taps = taps
        self.stride = stride

    def forward(self, rows: Tensor) -> Tensor:
        padded = functional.pad(rows, (0, 0, self.taps // 2, self.taps // 2))
        return torch.cat([padded[:, tap : tap + rows.shape[1] : self.stride] for tap in range(self.taps)], 2)


class Teacher(nn.Module):
    """A small phonetic classifier, trained on forced alignments."""

    def __init__(self, states: int) -> None:
        super().__init__()
        width = _TEACHER_WIDTH
        self.layers = nn.Sequential(
            *(_Splice(5, STRIDE), nn.Linear(5 * _COLUMNS, width), nn.ReLU(), nn.Dropout(0.1)),
            *(_Splice(3, 1), nn.Linear(3 * width, width), nn.ReLU(), nn.Dropout(0.1)),
            *(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width // 2), nn.Linear(width // 2, states)),
        )

    def fit(self, aligned: Sequence[tuple[Array, Array]], mfcc: Mfcc, rng: SimulationRng, report: Report) -> None:
        """`aligned` has samples, and a state for each of their frames."""
        speech, alignments = zip(*_TEACHER_COPIES * list(aligned), strict=True)
        feature_matrices = list(_extract_perturbed_features(speech, mfcc, rng))
        stretched = [
            states[np.linspace(0, len(states) - 1, len(features)).round().astype(int)]
            for features, states in zip(feature_matrices, alignments, strict=True)
        ]
        frames = torch.cat(feature_matrices)
        labels = torch.from_numpy(np.concatenate(stretched)).long()
        steps = 1 + _TEACHER_EPOCHS * len(frames) // (_TEACHER_BATCH * _TEACHER_FRAMES)
        optimiser = torch.optim.AdamW(self.parameters(), 0.004, weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 100, 1 - step / steps))
        for step in range(1, steps + 1):
            indices = (torch.randint(len(frames), (_TEACHER_BATCH, 1)) + torch.arange(_TEACHER_FRAMES)) % len(frames)
            logits = self._compute_logits(frames[indices])
            loss = functional.cross_entropy(logits.flatten(0, 1), labels[indices[:, ::STRIDE]].flatten())
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            if step % 1000 == 0 or step == steps:
                report(f"step {step} of {steps}: cross-entropy {loss.item():.2f}")

    def forward(self, predicted: Tensor, clean: Tensor) -> Tensor:
        """The cross-entropy of each scene."""
        return _compute_cross_entropy(self._compute_logits(predicted), self._compute_logits(clean))

    def _compute_logits(self, features: Tensor) -> Tensor:
        with enable_autocast(features.device):
            return self.layers(features).float()


def _compute_cross_entropy(predictions: Tensor, labels: Tensor) -> Tensor:
    return -(labels.softmax(2) * predictions.log_softmax(2)).sum(2).mean(1)
