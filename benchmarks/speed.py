"""Time gvts beside Kaldi on one core: whole processes, audio files to archive, medians of paired runs.

Usage: benchmarks/run.sh [--corpora DIR] [--hours 5] [--runs 3] [--only WORD ...]
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
MFCC = "compute-mfcc-feats"
PLAIN_MFCC = "compute-mfcc-feats --dither=0"
COMPUTE_MFCC = "gvts compute-mfcc --dither=0"
COMPENSATE = "gvts compensate --output=mfcc"
IN_PYTHON = f"{shlex.quote(sys.executable)} {shlex.quote(str(HERE / 'library.py'))}"
DENOISER = f"{shlex.quote(sys.executable)} {shlex.quote(str(HERE / 'denoisers.py'))}"
BEAMFORMIT = f"{shlex.quote(sys.executable)} {shlex.quote(str(HERE / 'beamformit.py'))}"


class Case(NamedTuple):
    work: str
    audio: str
    command: str
    against: str  # What the reference is, in words.
    reference: str
    core_count: int = 1
    reference_start_up: str = ""  # A command whose time is subtracted from the reference's


def list_cases() -> Iterator[Case]:
    def make_case(audio: str, work: str, command: str, reference: str, against: str = "") -> Case:
        tables = f"scp:{audio}.scp ark:out.ark"
        return Case(work, audio, f"{command} {tables}", against or reference, f"{reference} {tables}")

    for tool, kaldi in (("mfcc", "mfcc"), ("gmfcc", "mfcc"), ("fbank", "fbank"), ("plp", "plp")):
        yield make_case(
            "corpus", f"compute-{tool}", f"gvts compute-{tool} --dither=0", f"compute-{kaldi}-feats --dither=0"
        )
    yield make_case("corpus", "library compute_mfcc", f"{IN_PYTHON} mfcc", PLAIN_MFCC)
    yield make_case("corpus", "compensate", COMPENSATE, MFCC)
    yield make_case("corpus", "compensate", COMPENSATE, PLAIN_MFCC)
    without_wpe = f"{COMPENSATE} --dereverberate=false"
    yield make_case("corpus", "compensate", COMPENSATE, without_wpe, "itself without dereverberation")
    yield make_case("corpus", "compensate --dereverberate=false", without_wpe, MFCC)
    yield make_case("hundredth", "dereverberation", f"{IN_PYTHON} dereverberate", f"{IN_PYTHON} nara-wpe", "nara_wpe")
    yield make_case("corpus", "compensate fast-1", f"{COMPENSATE} fast-1", MFCC)
    for option in ("--live", "--method=hmm", "--method=gvts1", "--method=gvts2"):
        yield make_case("corpus", f"compensate {option}", f"gvts compensate {option}", MFCC)
    yield make_case("corpus", "compensate --method=gvts2", "gvts compensate --method=gvts2", PLAIN_MFCC)
    for audio in ("tenth", "one-hour", "one-utterance"):
        yield make_case(audio, "compute-mfcc", COMPUTE_MFCC, PLAIN_MFCC)
        yield make_case(audio, "compensate --method=gvts2", "gvts compensate --method=gvts2", MFCC)
        yield make_case(audio, "compensate", COMPENSATE, MFCC)
    narrow = " --sample-frequency=8000"
    yield make_case("8-kHz", "compute-mfcc", COMPUTE_MFCC + narrow, PLAIN_MFCC + narrow, PLAIN_MFCC)
    yield make_case("8-kHz", "compensate", COMPENSATE + narrow, MFCC + narrow, MFCC)
    yield make_case("8-kHz", "compensate fast-1", f"{COMPENSATE}{narrow} fast-1", MFCC + narrow, MFCC)
    yield make_case("pipes", "compute-mfcc", COMPUTE_MFCC, PLAIN_MFCC)
    yield Case(
        "compute-mfcc",
        "segments",
        f"{COMPUTE_MFCC} --segments=segments scp:one-hour.scp ark:out.ark",
        f"extract-segments, {PLAIN_MFCC}",
        f"extract-segments scp:one-hour.scp segments ark:- | {PLAIN_MFCC} ark:- ark:out.ark",
    )
    for option in ("", " --live"):
        yield make_case("tenth", f"enhance{option}", f"gvts enhance --overwrite{option}", MFCC)
    an_hour = f"{MFCC} scp:one-hour.scp ark:out.ark"
    yield Case("enhance, a file", "one-hour", "gvts enhance --overwrite long/0.wav out.wav", MFCC, an_hour)
    yield Case("enhance --live - -", "one-hour", "tail -c +45 long/0.wav | gvts enhance --live - - >out", MFCC, an_hour)
    for call in ("compensate", "enhance"):
        yield make_case("tenth", f"library {call}", f"{IN_PYTHON} {call}", MFCC)
    for output in ("mfcc", "audio"):
        yield make_case("five-minutes", f"Stream of {output}, 20 ms chunks", f"{IN_PYTHON} stream-{output}", MFCC)
    yield make_case("five-minutes", "Stream of audio, 100 ms chunks", f"{IN_PYTHON} stream-large-chunks", MFCC)
    for peer in ("RNNoise", "GTCRN"):
        stream, peer_stream = f"{IN_PYTHON} stream-audio", f"{IN_PYTHON} stream-{peer.lower()}"
        yield make_case("five-minutes", "Stream of audio, 20 ms chunks", stream, peer_stream, f"{peer}, streaming")
    if "BEAMFORMIT" in os.environ:
        yield make_case("8-channels", "beamform", "gvts beamform --overwrite", f"{BEAMFORMIT} --wpe", "WPE, BeamformIt")
    yield Case("beamform", "8-channel-hour", f"gvts beamform {'long/0.wav ' * 8} /dev/null", MFCC, an_hour)
    if find_spec("lhotse"):
        yield make_case("tenth", "Lhotse extractor, 80 bands", f"{IN_PYTHON} lhotse", MFCC)
    for peer in ("gtcrn", "ul-unas") if find_spec("einops") else ():
        case = make_case("tenth", "enhance", "gvts enhance --overwrite", f"{DENOISER} {peer}", peer.upper())
        yield case._replace(reference_start_up=f"{DENOISER} {peer} scp:one-utterance.scp ark:out.ark")
    yield make_case("tenth", "kaldi-native-fbank (not ours)", f"{IN_PYTHON} kaldi-native-fbank", PLAIN_MFCC)
    for option in ("--estimator=map", "--phase-variance", "--output=plp"):
        yield make_case("tenth", f"gvts1 {option}", f"gvts compensate --method=gvts1 {option}", MFCC)
    yield make_case("tenth", "gvts2 --channel-variance", "gvts compensate --method=gvts2 --channel-variance", MFCC)
    for tool in (
        *(f"compute-lpcc {option}" for option in ("--lp-estimate=ml", "--lp-estimate=map", "--lp-method=covariance")),
        *(f"compute-gmfcc --spectrum={spectrum}" for spectrum in ("lp-ml", "lp-map", "product")),
    ):
        yield make_case("tenth", tool, f"gvts {tool}", MFCC)
    for tool in ("enhance", "compensate --output=mfcc"):
        threads = f"gvts {tool} --overwrite noisy out-{tool.split()[0]} --num-threads"
        yield Case(f"{tool}, two cores", "directory", f"{threads}=2", "itself on one", f"{threads}=1", core_count=2)
    drop_in = "make_gmfcc.sh --output mfcc data --nj"
    yield Case("make_gmfcc.sh, two cores", "corpus", f"{drop_in} 2", "itself with --nj 1", f"{drop_in} 1", core_count=2)
    kaldi = "gmm-global-init-from-feats"
    reference = f"{kaldi} --num-gauss=256 --num-iters=20 --num-frames=2000000 ark:frames.ark kaldi.gmm"
    command = "gvts train-gmm --num-frames=2000000 scp:training.scp trained.gvts"
    yield Case("train-gmm", "training", command, kaldi, reference)


def measure_command(command: str, core_count: int) -> tuple[float, float]:
    """Seconds on the clock, and the peak memory of the largest process in MB."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:core_count]))
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(["taskset", "-c", allowed, "bash", "-c", command], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = status
        log.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{log.read().decode()}")
    return seconds, usage.ru_maxrss / 1024


def run_cases(cases: list[Case], run_count: int) -> None:
    """Each run of a command follows one of its reference, so that the host's load cancels in their ratio."""
    print("| Work | Audio | Seconds | Peak MB | Against | Speed ratio | Its range |\n|---|---|--:|--:|---|--:|--:|")
    for case in cases:
        seconds, megabytes, ratios = [], [], []
        for _ in range(run_count):
            reference_seconds = measure_command(case.reference, case.core_count)[0]
            if case.reference_start_up:
                reference_seconds -= measure_command(case.reference_start_up, case.core_count)[0]
            command_seconds, peak_megabytes = measure_command(case.command, case.core_count)
            seconds.append(command_seconds)
            megabytes.append(peak_megabytes)
            ratios.append(reference_seconds / command_seconds)
        print(
            f"| {case.work} | {case.audio} | {statistics.median(seconds):.2f} | {max(megabytes):.0f} | {case.against} "
            f"| {statistics.median(ratios):.2f} | {min(ratios):.2f} to {max(ratios):.2f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, help="directory that holds an4; without it the speech is synthetic")
    parser.add_argument("--hours", type=float, default=5)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[""], help="cases whose work or audio holds one of these words")
    options = parser.parse_args()
    corpora = [str(options.corpora.resolve())] if options.corpora else []
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        # In a process of its own, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, HERE / "workloads.py", str(options.hours), *corpora], check=True)
        run_cases(
            [case for case in list_cases() if any(word in f"{case.work} {case.audio}" for word in options.only)],
            options.runs,
        )


if __name__ == "__main__":
    main()
