"""One test utterance for the report to play and draw, before and after the shipped model."""

import numpy as np

import gvts
from gvts.audio.scale import FULL_SCALE, round_to_int16
from gvts.audio.wav import encode_wav
from gvts.errors import require
from gvts.experiments.report.feature_plots import get_plot_options, plot_bands, render_figure
from gvts.experiments.report.render import Example
from gvts.experiments.report.results import Reference, Scores
from gvts.kaldi.datadir import read_utterances
from gvts.model.shipped import DEFAULT_MODEL

_WORDS = 15
_MAX_SECONDS = 30


def _choose_typical_key(reference: Reference) -> str:
    """A noisy utterance of about `_WORDS` words, chosen independently of the results."""
    transcripts = reference.transcripts
    conditions = reference.conditions
    noisy = [key for key, condition in conditions.items() if condition.noise != "-" and condition.snr != "clean"]
    distances = {key: abs(len(transcripts[key]) - _WORDS) for key in noisy or conditions}
    least = min(distances.values())
    nearest = [key for key in distances if distances[key] == least]
    return nearest[len(nearest) // 2]


def build_example(scores: Scores, key: str) -> Example:
    reference = scores.reference
    key = key or _choose_typical_key(scores.reference)
    loaded = [load() for name, load in read_utterances(reference.data) if name == key]
    require(loaded, f"{reference.data} has no utterance {key}")
    rate = loaded[0].rate
    noisy = round_to_int16(1.0 * loaded[0].samples[: _MAX_SECONDS * rate, 0])
    options = get_plot_options(rate)
    bands = {
        "Before": gvts.compute_fbank(noisy, rate, **options),
        f"After {DEFAULT_MODEL}": gvts.compensate(noisy, rate, output="fbank", **options),
    }
    enhanced = round_to_int16(gvts.enhance(noisy.astype(np.float32), rate, full_scale=FULL_SCALE))
    hypotheses = {row.display_name: scores.results[row.name].hypotheses.get(key, []) for row in scores.rows}
    sounds = {"Before": encode_wav(noisy, rate), "After gvts enhance": encode_wav(enhanced, rate)}
    texts = [(name, " ".join(words)) for name, words in [("Spoken", reference.transcripts[key]), *hypotheses.items()]]
    return Example(key, sounds, render_figure(plot_bands(bands), "png"), texts)
