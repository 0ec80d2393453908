"""The impulse responses of microphone arrays: simulated for development, and measured for testing."""

from pathlib import Path

import numpy as np
import scipy

from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.errors import require_extra
from gvts.experiments.corpora.mixing import create_rng
from gvts.experiments.corpora.rooms import read_matlab_response

RATE = 16000
DIRHA_POSITIONS = "T1_O6", "T2_O5", "T3_O3"
DIRHA_ARRAYS = {"ceiling": [f"LA{n}" for n in range(1, 7)], "line": [f"LD{n:02}" for n in range(3, 11)]}
OFFICE_FILES = tuple(f"data/sources/rir_source_{number}.wav" for number in range(1, 10))
_OFFICE_CHANNELS = slice(8, 24, 2)  # Eight microphones, 6 cm apart
_SIMULATED_ROOM_COUNT = 7
_SIMULATED_POSITION_COUNT = 5
_MAX_REFLECTION_ORDER = 60

ArrayRooms = dict[str, Array]  # Each has shape (positions, microphones, samples).


def load_measured_rooms(dirha: Path, office: Path) -> ArrayRooms:
    """Two arrays in DIRHA's living room, and one in the office of rs-mnmf."""

    def read_dirha_response(position: str, microphone: str) -> Array:
        return read_matlab_response(dirha / "Training_IRs" / position / f"{microphone}.mat", "risp_imp", RATE)

    def read_office_responses(file: str) -> Array:
        samples, rate, _ = load_audio(office / file)
        return scipy.signal.resample_poly(samples[:, _OFFICE_CHANNELS].T.astype(float), RATE, rate, axis=1)

    rooms = {
        name: np.array([[read_dirha_response(position, file) for file in files] for position in DIRHA_POSITIONS])
        for name, files in DIRHA_ARRAYS.items()
    }
    return rooms | {"office": np.array([read_office_responses(file) for file in OFFICE_FILES])}


def simulate_rooms() -> ArrayRooms:
    return {f"room{index}": _simulate_room(index) for index in range(_SIMULATED_ROOM_COUNT)}


def _simulate_room(index: int) -> Array:
    """A line or a circle of eight microphones. The positions lie on an arc around it, 25 degrees apart."""
    with require_extra("arrays"):
        import pyroomacoustics

    rng = create_rng("array room", index)
    pyroomacoustics.random.seed(index)
    size = rng.uniform((6, 6, 2.6), (8, 8, 3.2))
    absorption, order = pyroomacoustics.inverse_sabine(rng.uniform(0.25, 0.6), size)
    walls = pyroomacoustics.Material(absorption)
    order = min(order, _MAX_REFLECTION_ORDER)
    room = pyroomacoustics.ShoeBox(size, RATE, materials=walls, max_order=order, use_rand_ism=True)
    centre = size[:2] / 2 + rng.uniform(-0.4, 0.4, 2)
    if index % 2:
        microphones = pyroomacoustics.linear_2D_array(centre, 8, 0, rng.uniform(0.03, 0.1))
    else:
        microphones = pyroomacoustics.circular_2D_array(centre, 8, 0, rng.uniform(0.05, 0.25))
    room.add_microphone_array(np.vstack([microphones, np.full(8, 0.9)]))
    distance = rng.uniform(1, 2.4)
    for angle in np.radians(rng.uniform(0, 360) + 25 * np.arange(_SIMULATED_POSITION_COUNT)):
        room.add_source([*(centre + distance * np.array([np.cos(angle), np.sin(angle)])), 1.5])
    room.compute_rir()
    responses = [[np.pad(response, (0, RATE))[:RATE] for response in by_position] for by_position in room.rir]
    return np.swapaxes(responses, 0, 1)
