"""Measured rooms, from the Aachen Impulse Response database."""

from pathlib import Path

import numpy as np
import scipy

from gvts.arrays import Array
from gvts.errors import GvtsError

Rooms = dict[str, Array]  # Impulse responses

# The splits are disjoint. The two stairways may be the same room, so they are in one split.
AIR_FILES = {
    "train": {"booth": "air_binaural_booth_0_1_3.mat", "lecture": "air_phone_lecture1_hfrp_0.mat"},
    "dev": {"bathroom": "air_phone_bathroom_hfrp_0.mat", "aula": "air_binaural_aula_carolina_0_1_1_90_3.mat"},
    "test": {
        "office": "air_phone_office_hfrp_0.mat",
        "corridor": "air_phone_corridor_hfrp_0.mat",
        "stairway": "air_binaural_stairway_0_1_2_90.mat",
        "stairway1": "air_phone_stairway1_hfrp_0.mat",
    },
}
MATLAB_RATE = 48000  # Of AIR and of DIRHA


def load_air_rooms(corpus: Path, rate: int) -> dict[str, Rooms]:
    """By part: train, dev and test."""
    return {
        part: {name: read_matlab_response(corpus / "data" / file, "h_air", rate) for name, file in files.items()}
        for part, files in AIR_FILES.items()
    }


def read_matlab_response(path: Path, variable: str, rate: int) -> Array:
    with path.open("rb") as file:
        try:
            return scipy.signal.resample_poly(scipy.io.loadmat(file)[variable].ravel(), rate, MATLAB_RATE)
        except scipy.io.matlab.MatReadError, ValueError, LookupError, OSError:
            raise GvtsError(f"{path} is not a MATLAB file with a response {variable}") from None


def add_reverberation(speech: Array, response: Array) -> Array:
    """The direct sound keeps its timing, and the whole its length and power."""
    speech = speech.astype(float)
    direct = int(np.abs(response).argmax())
    reverberant = scipy.signal.oaconvolve(speech, response)[direct : direct + len(speech)]
    return reverberant * (speech.std() / max(reverberant.std(), 1e-20))
