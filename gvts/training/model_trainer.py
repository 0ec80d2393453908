"""Training a whole model, for both the command and the library."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.vts.phase import compute_phase_variance, draw_white_noise_pair
from gvts.errors import GvtsError, require_extra
from gvts.features.band_frames import BandFrames, analyse_audio, split_into_chunks
from gvts.features.genlog import apply_genlog
from gvts.features.settings import GmfccSettings
from gvts.model.clean_model import CleanModel, ModelReference, build_domain
from gvts.model.network import Network
from gvts.progress import Report
from gvts.training.gmm import train_diagonal_gmm
from gvts.training.options import GmmOptions, NetworkOptions
from gvts.training.sampling import ReservoirSampler
from gvts.training.speech_hmm import train_speech_hmm, train_vtln_gmm

if TYPE_CHECKING:
    from gvts.training.data import TrainingData
    from gvts.training.fitting import NetworkFitter

MIN_FRAMES_PER_COMPONENT = 10
_PHASE_FRAMES = 1000


class ModelTrainer:
    """Collects a bounded sample of the utterances that are added, and then trains on it."""

    def __init__(self, settings: GmfccSettings, options: GmmOptions, report: Report = lambda _: None) -> None:
        self._settings = settings
        self._options = options
        self._report = report
        self._rng = np.random.default_rng(options.seed)
        self._sampler = ReservoirSampler[Array](options.num_frames, self._rng)
        self._fitter: NetworkFitter | None = None

    def add_network(self, options: NetworkOptions, initial_model: ModelReference) -> TrainingData:
        """Train a network too. Call this before `add_speech`. Noise and rooms go into the result."""
        with require_extra("train"):
            from gvts.training.fitting import NetworkFitter

        self._fitter = NetworkFitter(options, initial_model, self._options.seed)
        return self._fitter.data

    def add_speech(
        self, samples: Array, rate: float, seed: str, vtln_warp: float | None = None, alignment: Array | None = None
    ) -> None:
        self.add_bands(analyse_audio(samples, rate, self._settings.apply_warp(vtln_warp), seed))
        if self._fitter:
            self._fitter.data.add_speech(samples, rate, alignment)

    def add_bands(self, frames: BandFrames) -> None:
        for chunk in split_into_chunks(len(frames.valid_mask), self._settings):
            if len(log_bands := frames.log_bands[chunk][frames.valid_mask[chunk]]):
                self._sampler.add_item(log_bands, len(log_bands))

    def train(
        self, phase: Array | None = None, checkpoint: Path | None = None, snapshots: Path | None = None
    ) -> CleanModel:
        """`phase` is the variance of the phase factor, if it was measured. `snapshots` is a directory."""
        settings = self._settings
        options = self._options
        rng = self._rng
        speech = self._sampler.get_items()
        count = self._sampler.size
        min_count = MIN_FRAMES_PER_COMPONENT * max(options.num_gauss, 10)
        if count < min_count:
            raise GvtsError(f"{count} frames are too few for --num-gauss={options.num_gauss}, which needs {min_count}")
        frames = apply_genlog(np.vstack(speech), settings.alpha) @ build_domain(options.domain, settings).basis.T
        gmm = train_diagonal_gmm(frames, options.num_gauss, options.num_iters, rng, self._make_reporter("GMM"))
        del frames
        hmm = train_speech_hmm(speech, options.num_gauss, (options.num_iters + 3) // 4, rng, self._make_reporter("HMM"))
        vtln_gmm = train_vtln_gmm(speech, settings, options.num_gauss, rng, self._make_reporter("VTLN"))
        if phase is None:
            first_noise, second_noise = draw_white_noise_pair(_PHASE_FRAMES, settings, rng)
            phase = compute_phase_variance(first_noise, second_noise, settings)
        build_model = partial(CleanModel, settings, options.domain, gmm, phase, hmm, vtln_gmm)
        if not self._fitter:
            return build_model()

        def save_snapshot(step: int, network: Network) -> None:
            build_model(network).save(Path(snapshots or "", f"step-{step}.gvts"))

        return build_model(self._fitter.fit(checkpoint, self._report, save_snapshot if snapshots else None))

    def _make_reporter(self, part: str) -> Report:
        return lambda text: self._report(f"{part}, {text}")
