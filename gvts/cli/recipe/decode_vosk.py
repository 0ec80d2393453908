"""gvts recipe decode-vosk: the words of each utterance, by the `vosk` package."""

import json
from functools import partial

from gvts.audio.blocks import Audio
from gvts.audio.scale import round_to_int16
from gvts.cli.entry_loop import EntryLoop
from gvts.cli.reading import ReadOptions, read_audio_entries, select_channel
from gvts.cli.tool import define_tool
from gvts.errors import GvtsError, require_extra
from gvts.kaldi.config import CommandLine
from gvts.kaldi.text import write_pairs

with require_extra("vosk"):
    import vosk

_CHUNK_SAMPLES = 4000  # As in Vosk's examples. Its endpoints and i-vectors depend on this.


def transcribe_utterance(model: vosk.Model, options: ReadOptions, key: str, audio: Audio) -> str:
    samples = round_to_int16(select_channel(key, audio, options).samples)
    recogniser = vosk.KaldiRecognizer(model, audio.rate)
    results = []
    for start in range(0, len(samples), _CHUNK_SAMPLES):
        if recogniser.AcceptWaveform(samples[start : start + _CHUNK_SAMPLES].tobytes()):
            results.append(recogniser.Result())
    results.append(recogniser.FinalResult())
    return " ".join(word for result in results for word in json.loads(result)["text"].split())


@define_tool("<model-dir> <wav-rspecifier> <text-file>", ReadOptions)
def run(line: CommandLine) -> None:
    """Example: vosk-model scp:wav.scp hypotheses"""
    model_directory, source, target = line.arguments
    options = ReadOptions.from_values(line.user_options)
    try:
        model = vosk.Model(model_directory)
    except Exception as error:  # It raises no narrower type.
        raise GvtsError(f"Vosk cannot load {model_directory}: {error}") from None
    transcribe = partial(transcribe_utterance, model, options)
    write_pairs(target, dict(EntryLoop(source, options).map(transcribe, read_audio_entries(source, options))))
