"""Errors against the strength of the network's gain, for each recogniser, on development speech.

Usage: strength.py <work-dir> <figure.png>     with local/, gvts and Kaldi on the PATH
It needs the `recognisers` extra, and from `./run.sh librispeech` the set sig_dev, the row MFCC and the TDNN's row
Multi-plain. The Kaldi models get features, and the others get audio with no limit on the reduction. Hypotheses are
kept in <work-dir>/strength, so that a run resumes.
"""

import sys
import tempfile
from pathlib import Path

import torch
from edits import run_command
from matplotlib.figure import Figure
from recognisers import apply_front_end, compute_error_rates, load_recogniser, transcribe_utterances

from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.experiments.report.wer import format_with_interval
from gvts.kaldi.datadir import read_conditions
from gvts.kaldi.text import read_pairs, write_pairs

STRENGTHS = 0, 0.3, 0.5, 0.7, 1
SETS = {"sig_dev": "Real recordings", "dev": "Mixed noise"}
AUDIO_RECOGNISERS = {"sig_dev": ("wav2vec2", "whisper-base", "whisper-small"), "dev": ("wav2vec2", "whisper-base")}
CONFIG = Path(__file__).resolve().parents[1] / "conf/mfcc.conf"
# The row, its feature options and its LM weight
KALDI_MODELS = {"GMM-HMM": ("rows/MFCC", CONFIG, 16), "TDNN": ("tdnn/rows/Multi-plain", Path("tdnn/features.conf"), 12)}
SEARCH = "--search-weight=16", "--beam=12", "--max-active=1500", "--lattices=false"


def decode_with_kaldi(name: str, work: Path, data: Path, strength: float) -> dict[str, str]:
    row, config, lm_weight = KALDI_MODELS[name]
    with tempfile.TemporaryDirectory() as output:
        front_end = f"gvts compensate --output=mfcc --strength={strength} --dereverberate=false"
        run_command("make_features.sh", data, output, work / config, front_end)
        model, graph = work / row / "model", work / row / "graph"
        run_command("decode.sh", *SEARCH, f"--lm-weights={lm_weight}", output, model, graph, output)
        return dict(read_pairs(f"{output}/hyp.{lm_weight}", allow_empty=True))


def measure_errors(name: str, work: Path, set_name: str, strength: float) -> Array:
    data = work / "data" / set_name
    keys = [key for key, condition in read_conditions(data).items() if set_name != "dev" or condition.group in "BD"]
    path = work / "strength" / f"{set_name}.{name}.{strength}"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        if name in KALDI_MODELS:
            write_pairs(path, decode_with_kaldi(name, work, data, strength))
        else:
            files = dict(read_pairs(data / "wav.scp"))
            front_end = f"gvts:strength={strength},max_reduction=.inf,dereverberate=false"
            audio = {key: apply_front_end(front_end, load_audio(files[key]).samples[:, 0]) for key in keys}
            write_pairs(path, transcribe_utterances(load_recogniser(name), audio))
    hypotheses = dict(read_pairs(path, allow_empty=True))
    normalise_text = str.upper if name in KALDI_MODELS else load_recogniser(name)[1]
    return compute_error_rates(data, {key: hypotheses.get(key, "") for key in keys}, normalise_text)


def draw_figure(ratios: dict[str, dict[str, dict[float, float]]], path: str) -> None:
    """`ratios` is by set, recogniser and strength."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    (panels,) = figure.subplots(1, len(ratios), sharey=True, squeeze=False)
    for axes, (set_name, curves) in zip(panels, ratios.items(), strict=True):
        for name, curve in curves.items():
            axes.plot(list(curve), list(curve.values()), marker="o", markersize=4, label=name)
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(title=SETS[set_name], xlabel="Strength", xticks=STRENGTHS)
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("Errors over those with no front end")
    panels[0].legend(loc="lower left")
    figure.savefig(path, dpi=100)


def main(work: Path, figure_path: str) -> None:
    torch.set_grad_enabled(False)
    ratios: dict[str, dict[str, dict[float, float]]] = {set_name: {} for set_name in SETS}
    print("| Speech | Recogniser | WER % at 0 |", *(f"{value} |" for value in STRENGTHS[1:]))
    for set_name, title in SETS.items():
        for name in (*KALDI_MODELS, *AUDIO_RECOGNISERS[set_name]):
            rates = [measure_errors(name, work, set_name, strength) for strength in STRENGTHS]
            cells = ("{} [{}, {}] |".format(*format_with_interval(rate / rates[0], ".2f")) for rate in rates[1:])
            print(f"| {title} | {name} | {rates[0][0]:.1f} |", *cells, flush=True)
            ratios[set_name][name] = dict(zip(STRENGTHS, (rate[0] / rates[0][0] for rate in rates), strict=True))
    draw_figure(ratios, figure_path)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
