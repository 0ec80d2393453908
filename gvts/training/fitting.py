"""Training the network, from the training data to the stored graph. This and all that it imports need PyTorch."""

from collections.abc import Callable
from pathlib import Path

import torch

from gvts.errors import GvtsError, require
from gvts.model.clean_model import ModelReference
from gvts.model.network import Network
from gvts.progress import Report
from gvts.resolution import resolve_model_and_name
from gvts.training.batches import ANALYSIS
from gvts.training.data import TrainingData
from gvts.training.graph import export_network, restore_network
from gvts.training.hardware import select_device
from gvts.training.loop import Trainer
from gvts.training.network import HEADS, GainNetwork, convert_to_causal
from gvts.training.options import GROUP, NetworkOptions

# Of the full learning rate
_FINE_TUNING_LR_SCALE = 0.25
_CONVERSION_LR_SCALE = 0.5
_SNAPSHOT_COUNT = 4


class NetworkFitter:
    """It is made before any audio is read, so that a fault in the options shows at once."""

    def __init__(self, options: NetworkOptions, start: ModelReference, seed: int) -> None:
        width = options.network_width
        require(not (width and start), "--network-width starts from nothing, so it cannot go with --from")
        require(width % HEADS == 0, f"--network-width must be a multiple of {HEADS}")
        require(width or options.network_group == GROUP, "--network-group needs --network-width")
        select_device(options.device)
        self._start = None if width else resolve_model_and_name(start, options.live and not start)[0].network
        require(width or self._start, "the model to start from has no network")
        group = self._start.group if self._start else options.network_group
        if options.live and group != GROUP:
            raise GvtsError(f"--live needs {GROUP} frames in a step for its latency, not {group}")
        self._options = options
        self._seed = seed
        self.data = TrainingData(options.num_hours, seed)

    def fit(self, checkpoint: Path | None, report: Report, save: Callable[[int, Network], None] | None) -> Network:
        """`save` gets the step and a network with float weights, after each quarter of the run."""
        options = self._options
        data = self.data
        snapshot_count = 0
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self._seed)
            network, lr_scale = self._create_network()
            trainer = Trainer(network, data.get_sources(), data.get_aligned_speech(), options, self._seed, lr_scale)
            for step in trainer.run(checkpoint, report):
                if save and (due_count := step * _SNAPSHOT_COUNT // options.num_steps) > snapshot_count:
                    snapshot_count = due_count
                    save(step, export_network(network, keep_floats=True))
        return export_network(network)

    def _create_network(self) -> tuple[GainNetwork, float]:
        """The network to train, and the scale of its learning rates."""
        options = self._options
        if not self._start:
            return GainNetwork(ANALYSIS.num_mel_bins, options.network_width, options.live, options.network_group), 1.0
        network = restore_network(self._start)
        if options.live and not network.live:
            return convert_to_causal(network), _CONVERSION_LR_SCALE
        return network, _FINE_TUNING_LR_SCALE
