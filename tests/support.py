"""Ways to call the product and Kaldi, and to make their inputs."""

import contextlib
import csv
import io
import re
import subprocess
from pathlib import Path

import av
import kaldiio
import numpy as np
import soundfile
from scipy import signal

from gvts.audio.scale import round_to_int16
from gvts.cli.main import RECIPE_TOOLS, TOOLS, run
from gvts.experiments.corpora.mixing import create_rng, draw_noise_at_snr

ROOT = Path(__file__).parent.parent
TOOL_NAMES = [*TOOLS, *(f"recipe {name}" for name in RECIPE_TOOLS)]


def run_cli(*argv):
    """Run a tool in this process. Returns (status, standard error)."""
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        return run([str(word) for word in argv]), errors.getvalue()


def run_cli_successfully(*argv):
    status, errors = run_cli(*argv)
    assert status == 0, errors
    return errors


def get_error_line(errors):
    """The one line that a failing tool ends with. Only warnings may come before it."""
    (line,) = (
        line for line in errors.splitlines() if not line.startswith(("warning", "Done", "Method", "The model has"))
    )
    return line


def get_cli_error(*argv):
    status, errors = run_cli(*argv)
    assert status == 1, errors
    return get_error_line(errors)


def run_shell(script, check=True, **options):
    process = subprocess.run(["bash", "-c", script], capture_output=True, text=True, **options)
    assert not (check and process.returncode), process.stdout + process.stderr
    return process


def encode_to_pipe(samples, container, codec, container_options=None, **options):
    """What FFmpeg writes to a pipe, where it cannot go back to state the length."""

    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    with av.open(pipe := Pipe(), "w", container, container_options) as file:
        stream = file.add_stream(codec, 16000, options, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.rate = 16000
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return pipe.getvalue()


def read_code_blocks(page, section, language):
    text = (ROOT / f"docs/{page}.md").read_text().split(f"## {section}\n")[1].split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run_examples(section, page="library"):
    exec("\n".join(read_code_blocks(page, section, "python")), scope := {})
    return scope


def read_results(work="work", test_set="test"):
    with open(f"{work}/report/{test_set}/results.csv") as file:
        return {row["Front end"]: row for row in csv.DictReader(file)}


def list_completed_steps(output):
    """The steps that a recipe says it did, by their paths under work/."""
    return set(re.findall(r"made (?:\S*/)?work/(\S+)", output))


def read_ark(path):
    return dict(kaldiio.load_ark(str(path)))


def compute_gvts_features(*argv):
    run_cli_successfully(*argv, "ark:ours.ark")
    return read_ark("ours.ark")


def compute_kaldi_features(line):
    run_shell(f"{line} ark:kaldi.ark")
    return read_ark("kaldi.ark")


def assert_tables_close(actual, expected, tolerance=0.0):
    assert list(actual) == list(expected) and expected
    for key, matrix in expected.items():
        np.testing.assert_allclose(actual[key], matrix, rtol=0, atol=tolerance, err_msg=key)


def write_wav_scp(recordings, rate=16000, directory="."):
    directory = Path(directory).absolute()
    directory.mkdir(exist_ok=True, parents=True)
    for key, samples in recordings.items():
        soundfile.write(directory / f"{key}.wav", samples, rate)
    (directory / "wav.scp").write_text("".join(f"{key} {directory}/{key}.wav\n" for key in recordings))
    return f"scp:{directory}/wav.scp"


def write_script(name, body):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(f"#!/usr/bin/env bash\n{body}\n")
    Path(name).chmod(0o755)


def draw_white_noise(samples, snr_db):
    rng = create_rng(len(samples))
    return draw_noise_at_snr(samples, rng.standard_normal(len(samples)), snr_db, 16000, rng)


def add_noise(samples, snr_db=10):
    return round_to_int16(samples + draw_white_noise(samples, snr_db))


def add_reverberation(samples, rt60=0.6, seed=0):
    time = np.arange(int(16000 * rt60)) / 16000
    response = 0.06 * np.random.default_rng(seed).normal(size=len(time)) * 1000 ** (-time / rt60)
    response[0] = 1
    return signal.fftconvolve(samples, response)[: len(samples)] / np.linalg.norm(response)


def concatenate_at_equal_rms(utterances):
    return round_to_int16(np.concatenate([samples * (1000 / samples.std()) for samples in utterances]))


def compute_distance(features, reference):
    """Root mean square difference after CMN, which is what an acoustic model would see."""
    difference = features - reference
    return np.sqrt(np.mean((difference - difference.mean(axis=0)) ** 2))
