"""Audio files to an archive through a library call, for the speed benchmark.

Usage: library.py CALL scp:<wav.scp> ark:<feats.ark>, where CALL is a key of CALLS
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

import gvts
from gvts.arrays import Array
from gvts.audio.reading import load_audio, read_audio
from gvts.files.outputs import Outputs
from gvts.kaldi.tables import Specifier, TableWriter, read_table


def compute_native_mfcc(samples: Array, rate: float) -> Array:
    import kaldi_native_fbank

    options = kaldi_native_fbank.MfccOptions()
    options.frame_opts.dither = 0
    online = kaldi_native_fbank.OnlineMfcc(options)
    online.accept_waveform(rate, samples.astype(np.float32).tolist())
    online.input_finished()
    return np.array([online.get_frame(index) for index in range(online.num_frames_ready)])


def run_stream(samples: Array, rate: float, output: str, chunk_seconds: float = 0.02) -> Array:
    stream = gvts.Stream(rate, output=output)
    size = round(rate * chunk_seconds)
    pieces = [stream.accept(samples[start : start + size]) for start in range(0, len(samples), size)]
    return np.concatenate([*pieces, stream.finish()])


def run_gtcrn_stream(samples: Array, rate: float) -> Array:
    """Its makers' ONNX graph takes one frame every 16 ms. Each chunk of 20 ms runs the frames that it completes."""
    from denoisers import GTCRN, find_checkout

    from gvts.model.onnx_runtime import create_session

    session = create_session((find_checkout("gtcrn", GTCRN) / GTCRN.patterns[-1]).read_bytes())
    state = {entry.name: np.zeros(entry.shape, np.float32) for entry in session.get_inputs()[1:]}
    window = np.sin(np.pi * np.arange(512, dtype=np.float32) / 512)
    pending = overlap = np.zeros(256, np.float32)
    pieces = []
    for start in range(0, len(samples), size := round(rate / 50)):
        pending = np.concatenate([pending, samples[start : start + size] / np.float32(32768)])
        while len(pending) >= 512:
            spectrum = np.fft.rfft(pending[:512] * window).view(np.float32).reshape(1, -1, 1, 2)
            enhanced, *caches = session.run(None, {"mix": spectrum, **state})
            state = dict(zip(state, caches, strict=True))
            frame = np.fft.irfft(enhanced.ravel().view(np.complex64)) * window
            pieces.append(overlap + frame[:256])
            overlap = frame[256:]
            pending = pending[256:]
    return np.concatenate(pieces)


def run_rnnoise_stream(samples: Array, rate: float) -> Array:
    """It takes frames of 10 ms at 48 kHz. Repeating the samples stands in for a resampler, to its advantage."""
    from pyrnnoise import rnnoise

    state = rnnoise.create()
    factor = round(48000 / rate)
    size = round(rate / 50)
    chunks = (samples[start : start + size].repeat(factor) for start in range(0, len(samples) - size + 1, size))
    frames = (frame for chunk in chunks for frame in chunk.reshape(2, rnnoise.FRAME_SIZE))
    return np.concatenate([rnnoise.process_mono_frame(state, frame)[0][::factor] for frame in frames])


def run_nara_wpe(samples: Array, _: float) -> Array:
    """With its best settings for one channel on development speech."""
    from beamformit import run_wpe

    return run_wpe(samples[:, None], taps=40, delay=2, size=1024, shift=256).T


@cache
def _get_lhotse_extractor() -> Any:
    from gvts.lhotse import GvtsConfig, GvtsExtractor

    return GvtsExtractor(GvtsConfig(options={"output": "fbank", "num_mel_bins": 80}))


CALLS: dict[str, Callable[[Array, float], Array]] = {
    "mfcc": partial(gvts.compute_mfcc, dither=0),
    "kaldi-native-fbank": compute_native_mfcc,
    "compensate": partial(gvts.compensate, output="mfcc"),
    "enhance": lambda samples, rate: gvts.enhance(samples, rate)[None],
    "dereverberate": lambda samples, rate: gvts.enhance(samples, rate, method="none")[None],
    "nara-wpe": run_nara_wpe,
    "stream-mfcc": partial(run_stream, output="mfcc"),
    "stream-audio": lambda samples, rate: run_stream(samples, rate, "audio")[None],
    "stream-gtcrn": lambda samples, rate: run_gtcrn_stream(samples, rate)[None],
    "stream-rnnoise": lambda samples, rate: run_rnnoise_stream(samples, rate)[None],
    "stream-large-chunks": lambda samples, rate: run_stream(samples, rate, "audio", chunk_seconds=0.1)[None],
    "lhotse": lambda samples, rate: _get_lhotse_extractor().extract(samples / np.float32(32768), rate),
}


def main(kind: str, rspecifier: str, wspecifier: str) -> None:
    with Outputs() as outputs:
        writer = TableWriter(wspecifier, outputs)
        for key, load in read_table(Specifier.parse(rspecifier), read_audio, load_audio):
            samples, rate, _ = load()
            writer.write(key, CALLS[kind](samples[:, 0], rate).astype(np.float32, copy=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
