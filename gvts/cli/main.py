"""Find the tool, run it, and turn its failure into one line."""

import gc
import importlib
import os
import signal
import sys

from gvts.cpus import count_cpus
from gvts.errors import FatalError, GvtsError, require_extra, sanitize_message
from gvts.version import VERSION

# name: (module, its Tool, summary). Only the tool that runs is imported.
TOOLS = {
    "compensate": ("compensate", "run", "features cleaned of noise, channel and room"),
    "enhance": ("enhance.tool", "run", "audio with less noise and reverberation, for any recogniser"),
    "beamform": ("beamform.tool", "run", "one channel from a microphone array"),
    "compute-fbank": ("compute", "FBANK", "mel filter banks, as Kaldi computes them"),
    "compute-mfcc": ("compute", "MFCC", "MFCCs, as Kaldi computes them"),
    "compute-plp": ("compute", "PLP", "PLP cepstra, as Kaldi computes them"),
    "compute-gmfcc": ("compute", "GMFCC", "generalised MFCCs: a power law in place of the log"),
    "compute-lpcc": ("compute", "LPCC", "cepstra by ML or MAP linear prediction"),
    "compute-cmvn-stats": ("cmvn", "compute_stats", "CMVN statistics that leave out long pauses"),
    "copy-cmvn-weights": ("cmvn", "copy_weights", "the frame weights of those statistics"),
    "train": ("train", "ALL", "fit the shipped model to your own speech, noise and rooms"),
    "train-gmm": ("train", "GMM", "a model for the VTS methods alone, in seconds"),
    "info": ("info", "run", "what a model holds, and its settings"),
    "plot": ("plot", "run", "plots of bands, histograms, channels and error rates"),
}
RECIPE_TOOLS = {
    "download": ("recipe.download", "run", "fetch the open corpora and check them"),
    "prepare": ("recipe.prepare", "run", "a corpus to Kaldi data directories"),
    "copy-audio": ("recipe.copy_audio", "run", "audio to a wave archive, for outside front ends"),
    "import-system": ("recipe.import_system", "run", "find the parts of a trained Kaldi or Vosk system"),
    "simulate": ("recipe.simulate", "run", "add simulated noise, rooms and microphones to speech"),
    "train-tdnn": ("recipe.train_tdnn", "run", "a neural acoustic model, from features and alignments"),
    "compute-likes": ("recipe.compute_likes", "run", "an acoustic model's log likelihoods"),
    "decode-vosk": ("recipe.decode_vosk", "run", "the words of each utterance, by a Vosk model"),
    "list-rows": ("recipe.rows", "list_rows", "the names of an experiment file's rows"),
    "show-row": ("recipe.rows", "show_row", "the commands of one row"),
    "check-rows": ("recipe.rows", "check_rows", "whether a corpus has the sets that the rows need"),
    "best-weight": ("recipe.best_weight", "run", "the LM weight with the fewest errors"),
    "report": ("recipe.report", "run", "error rates as text, Markdown, CSV and HTML"),
}

# Slurm, Grid Engine and LSF warn with the last four before they kill a job.
_TERMINATION_SIGNALS = (
    signal.SIGTERM,
    signal.SIGHUP,
    signal.SIGQUIT,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGXCPU,
    signal.SIGALRM,
)
_GC_THRESHOLD = 200000  # Allocations between collections. Loading Numba makes many objects and little garbage.


def _raise_system_exit(number: int, _: object) -> None:
    """Exit by an exception, so that temporary files are removed. A second signal must not interrupt that."""
    for signal_number in _TERMINATION_SIGNALS:
        signal.signal(signal_number, lambda *_: None)
    sys.exit(128 + number)


def main() -> None:
    # Jobs run in parallel, and our matrices are too small to benefit from BLAS threads.
    for library in ("OPENBLAS", "MKL", "OMP"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    for signal_number in _TERMINATION_SIGNALS:
        if signal.getsignal(signal_number) == signal.SIG_DFL:
            signal.signal(signal_number, _raise_system_exit)
    gc.set_threshold(_GC_THRESHOLD)
    status = run(sys.argv[1:])
    gc.freeze()  # The collection at exit would take a tenth of a second.
    sys.exit(status)


def _print_tools(command: str, tools: dict[str, tuple[str, str, str]]) -> None:
    print(f"Usage: {command} TOOL [options] ...\nExample: {command} {next(iter(tools))} --help\n")
    for name, (_, _, summary) in tools.items():
        print(f"  {name:20}{summary}")


def run(argv: list[str]) -> int:
    is_recipe = argv[:1] == ["recipe"]
    command, tools, argv = ("gvts recipe", RECIPE_TOOLS, argv[1:]) if is_recipe else ("gvts", TOOLS, argv)
    name = argv[0] if argv else "--help"
    if name in ("-h", "--help"):
        _print_tools(command, tools)
        if not is_recipe:
            print("\n`gvts recipe --help` lists the steps of the recipes, and `gvts --version` prints the version.")
        return 0
    if name == "--version":
        print("gvts", VERSION)
        return 0
    if name == "--cpu-count":  # For the shell scripts
        print(count_cpus())
        return 0
    if name not in tools:
        advice = f"run `gvts recipe {name}`" if name in RECIPE_TOOLS else f"see {command} --help"
        return _report_failure(command, f"unknown tool '{name}'; {advice}")
    module, attribute, summary = tools[name]
    name = f"{command} {name}"
    try:
        with require_extra("recipes"):
            getattr(importlib.import_module(f"gvts.cli.{module}"), attribute).main(name, summary, argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Otherwise the flush at exit raises.
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except MemoryError:
        return _report_failure(name, "out of memory")
    except (FatalError, GvtsError, OSError) as error:
        return _report_failure(name, str(error))
    return 0


def _report_failure(name: str, cause: str) -> int:
    print(f"{name}: error: {sanitize_message(cause)}", file=sys.stderr)
    return 1
