"""A small hybrid TDNN: a network that predicts a GMM-HMM's states from frames. It needs PyTorch."""

import io
import math
import pickle
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gvts.arrays import Array
from gvts.errors import GvtsError
from gvts.progress import Report
from gvts.training.context import NonCausalContext
from gvts.training.hardware import enable_autocast, select_device
from gvts.training.optimisation import OptimisationLoop
from gvts.training.options import BATCHES_PER_STEP

_GROUP = 3  # Frames in a step. Each still gets scores of its own.
_BOTTLENECK = 128
_DILATIONS = 1, 1, 2, 2, 3
_DROPOUT = 0.2
# In a batch
_WINDOWS = 8
_WINDOW_FRAMES = 240
_DEVIATION_FRAMES = 1000000


class Tdnn(nn.Module):
    deviation: Tensor  # One for all columns, so that all cepstra of the bands are as good as the bands.
    log_priors: Tensor

    def __init__(self, columns: int, states: int, width: int) -> None:
        super().__init__()
        self.register_buffer("deviation", torch.ones(()))
        self.register_buffer("log_priors", torch.zeros(states))
        self.from_frames = nn.Linear(3 * _GROUP * columns, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in _DILATIONS)
        self.taps = nn.ModuleList(nn.Linear(3 * width, width, bias=False) for _ in _DILATIONS)
        self.to_frames = nn.Sequential(nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, _GROUP * _BOTTLENECK))
        self.output = nn.Linear(_BOTTLENECK, states)
        self.columns = columns

    def forward(self, frames: Tensor, dropout_mask: Tensor | None = None) -> Tensor:
        """Logits of frames (batch, frames, columns) after CMN. `dropout_mask` is the dropout of each layer."""
        steps = (frames / self.deviation).unflatten(1, (-1, _GROUP)).flatten(2)
        hidden = self.from_frames(NonCausalContext().stack_taps(steps, 1))
        for layer, (norm, taps, dilation) in enumerate(zip(self.norms, self.taps, _DILATIONS, strict=True)):
            active = norm(hidden).relu()
            if dropout_mask is not None:
                active = active * dropout_mask[layer].to(hidden.dtype)
            hidden = hidden + taps(NonCausalContext().stack_taps(active, dilation))
        return self.output(self.to_frames(hidden).unflatten(2, (_GROUP, -1)).flatten(1, 2))

    def compute_likelihoods(self, features: Array) -> Array:
        """Log posteriors over priors, shape (frames, states)."""
        frames = functional.pad(_subtract_mean(features), (0, 0, 0, -len(features) % _GROUP))
        with torch.inference_mode():
            return (self(frames[None])[0, : len(features)].log_softmax(1) - self.log_priors).numpy()

    def to_bytes(self) -> bytes:
        torch.save(self.state_dict(), content := io.BytesIO())
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Tdnn:
        try:
            weights = torch.load(io.BytesIO(content), "cpu", weights_only=True)
            width, input_count = weights["from_frames.weight"].shape
            network = cls(input_count // (3 * _GROUP), len(weights["log_priors"]), width)
            network.load_state_dict(weights)
        except pickle.UnpicklingError, RuntimeError, LookupError, TypeError, EOFError, ValueError:
            raise GvtsError("damaged, or not a model from `gvts recipe train-tdnn`") from None
        return network


def _subtract_mean(features: Array) -> Tensor:
    return torch.from_numpy(features - features.mean(axis=0, dtype=float)).float()


def _draw_window_starts(frame_count: int, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Each epoch covers every frame once, so a corpus that is large enough gives new noise at every step."""
    grid = np.arange(0, frame_count, _WINDOW_FRAMES)
    epochs = [rng.permutation(grid) + rng.integers(frame_count) for _ in range(math.prod(shape) // len(grid) + 1)]
    return np.resize(np.concatenate(epochs), shape)


def train_tdnn(
    aligned: Sequence[tuple[Array, Array]],
    states: int,
    width: int,
    steps: int,
    seed: int,
    report: Report,
) -> Tdnn:
    """By cross-entropy. `aligned` has features, and a state for each of their frames."""
    device = select_device()
    frames = torch.cat([_subtract_mean(features).half() for features, _ in aligned]).to(device)
    labels = torch.from_numpy(np.concatenate([alignment for _, alignment in aligned])).long().to(device)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = Tdnn(frames.shape[1], states, width).to(device)
    network.deviation = frames[:: len(frames) // _DEVIATION_FRAMES + 1].float().std() + 1e-6
    network.log_priors = ((labels.bincount(minlength=states) + 1) / (len(labels) + states)).log()

    starts = _draw_window_starts(len(frames), (steps, BATCHES_PER_STEP, _WINDOWS, 1), np.random.default_rng(seed))

    def compute_loss(step: int, batch: int) -> Tensor:
        rng = np.random.default_rng([seed, step, batch])
        indices = (starts[step - 1, batch] + np.arange(_WINDOW_FRAMES)) % len(frames)
        dropout_mask = (rng.random((len(_DILATIONS), _WINDOWS, 1, width)) >= _DROPOUT) / (1 - _DROPOUT)
        with enable_autocast(device):
            logits = network(frames[indices].float(), torch.tensor(dropout_mask, dtype=torch.float32, device=device))
        return functional.cross_entropy(logits.float().flatten(0, 1), labels[indices].flatten())

    large = [weights for name, weights in network.named_parameters() if weights.ndim == 2 and "output" not in name]
    for progress in OptimisationLoop(network, large).run(compute_loss, steps):
        report(progress)
    return network.cpu()
