"""`--method=none`: no enhancer, for dereverberation alone."""

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.base import Enhanced, GainStream, GivenEstimates
from gvts.features.band_frames import BandFrames
from gvts.model.clean_model import CleanModel


class IdentityEnhancer:
    def __init__(self, model: CleanModel, options: object, settings: object) -> None:
        self.analysis = model.settings

    def enhance_bands(self, frames: BandFrames, given: GivenEstimates) -> Enhanced:
        return Enhanced(frames)

    def open_gain_stream(self) -> GainStream:
        return self

    def process(self, log_bands: Array, is_last: bool) -> list[Array]:
        return [np.zeros_like(log_bands)]
