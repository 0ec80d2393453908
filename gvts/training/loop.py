"""The training loop: new simulated batches at every step, on a CPU or a GPU, with checkpoints."""

import io
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from gvts.arrays import Array
from gvts.cpus import count_cpus
from gvts.errors import require
from gvts.files.outputs import write_file
from gvts.progress import Report
from gvts.training.batches import TrainingBatch, simulate_batches
from gvts.training.hardware import select_device
from gvts.training.network import GainNetwork
from gvts.training.objective import Objective
from gvts.training.optimisation import OptimisationLoop
from gvts.training.options import NetworkOptions
from gvts.training.simulation.rng import SimulationRng
from gvts.training.simulation.scenes import SimulationSources

_CHECKPOINT_VERSION = 3


class Trainer:
    """A step has the same scenes on either kind of device, so a run may resume on the other kind."""

    def __init__(
        self,
        network: GainNetwork,
        sources: SimulationSources,
        aligned: Sequence[tuple[Array, Array]],
        options: NetworkOptions,
        seed: int,
        lr_scale: float,
    ) -> None:
        """`lr_scale` multiplies the learning rates."""
        self._device = select_device(options.device)
        self._network = network.to(self._device)
        self._sources = sources
        self._aligned = aligned
        self._options = options
        self._seed = seed
        self._objective = Objective(max((int(states.max()) + 1 for _, states in aligned), default=0))
        self._loop = OptimisationLoop(network, network.get_muon_parameters(), lr_scale)

    def run(self, checkpoint: Path | None, report: Report) -> Iterator[int]:
        """Yield the step at each checkpoint."""
        fingerprint = self._compute_fingerprint()
        if checkpoint and checkpoint.exists():
            self._load_checkpoint(checkpoint, fingerprint)
            report(f"resuming from {checkpoint} at step {self._loop.step}")
        else:
            self._fit_teacher_models(report)
        self._objective.to(self._device).eval().requires_grad_(False)
        for progress in self._run_on_cpu() if self._device.type == "cpu" else self._run_on_gpu():
            if checkpoint:
                self._save_checkpoint(checkpoint, fingerprint)
            report(progress)
            yield self._loop.step

    def _fit_teacher_models(self, report: Report) -> None:
        objective = self._objective
        rng = SimulationRng(self._seed)
        objective.gmm.fit(self._sources.speech, objective.mfcc, rng, lambda text: report(f"GMM, {text}"))
        if objective.teacher:
            objective.teacher.fit(self._aligned, objective.mfcc, rng, lambda text: report(f"teacher, {text}"))

    def _run_on_cpu(self) -> Iterator[str]:
        """Each thread simulates one batch and computes its gradient."""

        def compute_loss(step: int, index: int) -> Tensor:
            return self._compute_loss(simulate_batches(self._sources, self._seed, step, [index]))

        options = self._options
        return self._loop.run(compute_loss, options.num_steps, options.num_threads, options.num_batches)

    def _run_on_gpu(self) -> Iterator[str]:
        """Worker processes simulate whole steps ahead, and the GPU takes each as one batch."""
        steps = self._prefetch_steps(range(self._loop.step + 1, self._options.num_steps + 1))
        return self._loop.run(lambda *_: self._compute_loss(next(steps)), self._options.num_steps, batch_count=1)

    def _prefetch_steps(self, steps: Any) -> Iterator[TrainingBatch]:
        def simulate_step(step: Any) -> TrainingBatch:
            arrays = simulate_batches(self._sources, self._seed, step, range(self._options.num_batches))
            return torch.utils.data.default_convert(arrays)  # Tensors pass through shared memory.

        workers = self._options.num_threads or max(count_cpus() - 1, 1)
        # Forked workers share the speech, where others would each receive a copy.
        loader = DataLoader(steps, None, num_workers=workers, collate_fn=simulate_step, multiprocessing_context="fork")
        return iter(loader)

    def _compute_loss(self, batch: TrainingBatch) -> Tensor:
        return self._objective(self._network.compute_gains, batch)

    def _compute_fingerprint(self) -> str:
        """A checksum of all inputs of the run, but for those that do not change its result."""
        starts = [weights.detach().cpu().numpy() for weights in self._network.parameters()]
        # Resampling and initialisation round differently on other CPUs, so arrays are compared by shape and level.
        kinds = *self._sources[:3], starts
        levels = [f"{sum(abs(array).mean(dtype=float) for array in kind):.4g}" for kind in kinds]
        arrays = [([array.shape for array in kind], level) for kind, level in zip(kinds, levels, strict=True)]
        alignments = [zlib.crc32(states.tobytes()) for _, states in self._aligned]
        options = replace(self._options, device="auto", num_threads=0)
        return str(zlib.crc32(str((_CHECKPOINT_VERSION, options, self._seed, arrays, alignments)).encode()))

    def _list_stateful_parts(self) -> list[Any]:
        return [self._network, self._objective, *self._loop.optimisers]

    def _save_checkpoint(self, checkpoint: Path, fingerprint: str) -> None:
        content = io.BytesIO()
        parts = [part.state_dict() for part in self._list_stateful_parts()]
        torch.save({"run": fingerprint, "step": self._loop.step, "parts": parts}, content)
        write_file(checkpoint, content.getvalue())

    def _load_checkpoint(self, checkpoint: Path, fingerprint: str) -> None:
        saved = torch.load(checkpoint, "cpu", weights_only=True)
        is_same_run = saved["run"] == fingerprint
        require(is_same_run, f"{checkpoint} is of a run with other data or options; move it away to start anew")
        for part, state in zip(self._list_stateful_parts(), saved["parts"], strict=True):
            part.load_state_dict(state)
        self._loop.step = saved["step"]
