"""All that only model format 2 needs: a small network that refines the estimate of `--method=hmm`."""

from typing import Any, NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.errors import require
from gvts.options import format_flag

# The options of the hmm pass on whose output the network was trained.
_FIRST_PASS_OPTIONS = {"environment_iterations": 1, "transitions": False, "normalise_voice": True}
_DILATIONS = 1, 2, 4, 1
_FRAMES_PER_STEP = 2
_MAX_INPUT = 8  # Beyond any value in training. Test tones exceed it.


class Refiner(NamedTuple):
    from_frames: Array  # (inputs of a step, width)
    from_summary: Array  # (summary inputs, width)
    convolutions: Array  # (layers, 3 * width, width): from the previous, current and next step
    pooling: Array  # (layers, width + 1, width): from the utterance's mean, and a bias
    output: Array  # (width, bands of a step)

    def list_implied_options(self, user_options: dict[str, Any], output: str) -> dict[str, Any]:
        """The options of `--method=hmm` that a model of format 2 implies. Filter banks are not refined by default."""
        if not user_options.get("refine", output != "fbank"):
            return {}
        for name, value in _FIRST_PASS_OPTIONS.items():
            require(user_options.get(name, value) == value, f"{format_flag(name)} needs --refine=false")
        return {"refine": True, **_FIRST_PASS_OPTIONS}

    def get_expected_shapes(self, band_count: int) -> list[tuple[int, ...]]:
        width = len(self.output)
        layers = len(_DILATIONS)
        step_size = _FRAMES_PER_STEP * band_count
        inputs = [(4 * step_size, width), (3 * band_count + 1, width)]
        return [*inputs, (layers, 3 * width, width), (layers, width + 1, width), (width, step_size)]

    def compute_correction(self, noisy: Array, noise: Array, speech: Array, warped: Array) -> Array:
        """All are log bands: the input, the first pass's estimates, and its speech after VTLN."""
        frames, summary = _compute_inputs(noisy, noise, speech, warped)
        padded = np.pad(frames, ((0, -len(frames) % _FRAMES_PER_STEP), (0, 0)))
        hidden = padded.reshape(-1, len(self.from_frames)) @ self.from_frames + summary @ self.from_summary
        for convolution, pooling, dilation in zip(self.convolutions, self.pooling, _DILATIONS, strict=True):
            active = np.maximum(hidden, 0)
            context = np.zeros((len(active), 3, active.shape[1]), active.dtype)
            context[dilation:, 0] = active[:-dilation]
            context[:, 1] = active
            context[:-dilation, 2] = active[dilation:]
            hidden += context.reshape(len(active), -1) @ convolution
            hidden += active.mean(axis=0) @ pooling[:-1] + pooling[-1]
        outputs = (np.maximum(hidden, 0) @ self.output).reshape(len(padded), -1)[: len(frames)]
        return outputs - outputs.mean(axis=0)


def _compute_inputs(noisy: Array, noise: Array, speech: Array, warped: Array) -> tuple[Array, Array]:
    """For each frame, and for the whole utterance. Each is independent of the level, and has a variance near 1."""
    by_level = noisy[np.argsort(noisy.sum(axis=1), kind="stable")]
    loud = by_level[3 * len(noisy) // 4 :].mean(axis=0)
    quiet = by_level[: len(noisy) // 2 + 1]
    spectra = np.hstack([warped / 3, noisy / 2, speech - warped])
    frames = np.hstack([spectra - spectra.mean(axis=0), 1.5 * np.tanh((noisy - noise) / 3) - 0.5])
    summary = np.hstack([(loud - loud.mean()) / 2, (loud - noise) / 2 - 2, 2 * quiet.std(axis=0) - 1.5, np.float32(1)])
    return frames.clip(-_MAX_INPUT, _MAX_INPUT), summary.clip(-_MAX_INPUT, _MAX_INPUT)
