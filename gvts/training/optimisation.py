"""Gradient descent by Muon for a network's large matrices and by AdamW for the rest."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch
from torch import Tensor, nn

from gvts.cpus import count_cpus
from gvts.errors import require
from gvts.progress import format_eta
from gvts.training.hardware import configure_thread, disable_bfloat16_emulation
from gvts.training.options import BATCHES_PER_STEP

_MUON_RATE = 0.012
_ADAM_RATE = 0.0015
_DECAY = 0.03
_WARM_UP_STEPS = 50
_DECAY_FRACTION = 0.75  # The learning rate decays to zero over this last fraction of the steps.
_STEPS_PER_REPORT = 50

Loss = Callable[[int, int], Tensor]  # From the step index and the batch index


class OptimisationLoop:
    """Each thread simulates one batch and computes its gradient. The thread count does not change the result."""

    def __init__(self, network: nn.Module, large: list[nn.Parameter], lr_scale: float = 1) -> None:
        """`lr_scale` multiplies the learning rates."""
        self._weights = list(network.parameters())
        self._lr_scale = lr_scale
        self.step = 0
        small = [weights for weights in self._weights if not any(weights is matrix for matrix in large)]
        # One for each matrix, so that the threads can step them in parallel.
        self.optimisers: list[torch.optim.Optimizer] = [
            *(torch.optim.Muon([matrix], _MUON_RATE, _DECAY, momentum=0.9, ns_steps=4) for matrix in large),
            torch.optim.AdamW(small, _ADAM_RATE, (0.9, 0.99), weight_decay=_DECAY, fused=True),
        ]

    def run(self, loss: Loss, steps: int, threads: int = 0, batch_count: int = BATCHES_PER_STEP) -> Iterator[str]:
        """Yield a progress line every `_STEPS_PER_REPORT` steps."""
        first = self.step
        start_time = time.monotonic()
        losses = []
        with ThreadPoolExecutor(threads or min(count_cpus(), batch_count), initializer=configure_thread) as pool:
            while self.step < steps:
                losses.append(self._run_step(pool, loss, steps, batch_count))
                if self.step % _STEPS_PER_REPORT == 0 or self.step == steps:
                    left = format_eta(start_time, self.step - first, steps - first)
                    yield f"step {self.step} of {steps}: loss {sum(losses) / len(losses):.4f}, {left}"
                    losses.clear()

    def _run_step(self, pool: ThreadPoolExecutor, loss: Loss, steps: int, batch_count: int) -> float:
        self.step += 1
        losses, gradients = zip(*pool.map(partial(self._compute_gradients, loss), range(batch_count)), strict=True)
        mean = torch.stack(losses).mean()
        require(mean.isfinite(), f"the loss at step {self.step} is not finite")
        for weights, *parts in zip(self._weights, *gradients, strict=True):
            weights.grad = sum(parts[1:], parts[0]) / batch_count
        lr_scale = min(self.step / _WARM_UP_STEPS, 1, (steps + 1 - self.step) / (_DECAY_FRACTION * steps))
        list(pool.map(partial(self._step_optimiser, self._lr_scale * lr_scale), self.optimisers))
        return float(mean)

    def _compute_gradients(self, loss: Loss, batch: int) -> tuple[Tensor, tuple[Tensor, ...]]:
        value = loss(self.step, batch)
        return value.detach(), torch.autograd.grad(value, self._weights)

    def _step_optimiser(self, lr_scale: float, optimiser: torch.optim.Optimizer) -> None:
        optimiser.param_groups[0]["lr"] = lr_scale * optimiser.defaults["lr"]
        with disable_bfloat16_emulation(self._weights[0].device):
            optimiser.step()
