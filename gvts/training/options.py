"""The options of training."""

from dataclasses import dataclass

from gvts.options import Options, make_option

MAX_COMPONENTS = 2048
BATCHES_PER_STEP = 4
GROUP = 2  # Frames in one step of the network, by default


@dataclass(frozen=True)
class GmmOptions(Options):
    heading = "The Gaussians of the VTS methods"

    num_gauss: int = make_option(256, "Components of the GMM, and states of the HMM", 1, MAX_COMPONENTS)
    domain: str = make_option("cepstra", "What the GMM of gvts1 and gvts2 models", choices=("cepstra", "bands"))
    num_iters: int = make_option(20, "EM iterations", 1, 1000)
    num_frames: int = make_option(200000, "Train on a random sample of about this many frames", 1, 2e6)
    seed: int = make_option(0, "Seed of the sample and of all training", 0, 2**32)


@dataclass(frozen=True)
class NetworkOptions(Options):
    heading = "The network"

    num_steps: int = make_option(1000, "Updates of the network", 1, 1e6)
    num_batches: int = make_option(BATCHES_PER_STEP, "In each update, each with 25 s of newly simulated audio", 1, 256)
    network_width: int = make_option(0, "Train from scratch, with this many units in each layer; 0 fine-tunes", 0, 1024)
    network_group: int = make_option(GROUP, "With --network-width, the frames in each step; more are faster", 1, 8)
    live: bool = make_option(False, "Train a network that can run on a stream")
    num_hours: float = make_option(5.0, "Train the network on a random sample of about this much speech", 0.04, 1000)
    device: str = make_option("auto", "auto takes a GPU if there is one", choices=("auto", "cpu", "cuda"))
    num_threads: int = make_option(0, "Cores that simulate and train; 0 takes all that can be used", 0, 64)
