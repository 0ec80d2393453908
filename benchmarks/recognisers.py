"""WER of outside recognisers after each front end, from the data that `./run.sh librispeech` left.

It needs the `recognisers` extra, and downloads its models from Hugging Face. `vosk` and `chain` need $VOSK_MODEL, the
directory of Vosk's small English model. `chain` gets features, and the others audio. Recorded speech, such as sig_test,
is taken whole. Mixed speech is taken clean, in its room, and in one of its copies from sets B and D in turn.
"""

import argparse
import os
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import batched, product
from pathlib import Path
from typing import Any

import torch
import yaml
from beamformit import run_wpe
from chain_model import decode_features
from denoisers import denoise_recording

import gvts
from gvts.arrays import Array
from gvts.audio.blocks import Audio
from gvts.audio.reading import load_audio
from gvts.audio.scale import FULL_SCALE, round_to_int16
from gvts.cli.reading import ReadOptions, Recording
from gvts.experiments.pretrained.features import FeatureConfig
from gvts.experiments.report.wer import Bootstrap, count_errors, format_with_interval
from gvts.kaldi.datadir import read_conditions
from gvts.kaldi.text import read_pairs, read_transcripts, write_pairs
from gvts.training.hardware import has_fast_bfloat16

RATE = 16000
BATCH_SIZE = 16
DTYPE = torch.bfloat16 if has_fast_bfloat16(torch.device("cpu")) else torch.float32

# From utterances to their texts; and how to spell a text, the transcript's too, before words are compared.
Recogniser = tuple[Callable[[list[Array]], list[str]], Callable[[str], str]]


def load_vosk() -> Recogniser:
    import vosk

    from gvts.cli.recipe.decode_vosk import transcribe_utterance

    transcribe = partial(transcribe_utterance, vosk.Model(os.environ["VOSK_MODEL"]), ReadOptions(), "")
    return lambda batch: [transcribe(Audio(samples[:, None], RATE)) for samples in batch], str.upper


def load_chain_model() -> Recogniser:
    return partial(decode_features, Path(os.environ["VOSK_MODEL"])), str.upper


def load_wav2vec2() -> Recogniser:
    from transformers import AutoModelForCTC, AutoProcessor

    name = "facebook/wav2vec2-base-960h"
    processor = AutoProcessor.from_pretrained(name)
    model = AutoModelForCTC.from_pretrained(name, dtype=DTYPE)

    def transcribe_utterance(samples: Array) -> str:
        inputs = processor(samples / FULL_SCALE, sampling_rate=RATE, return_tensors="pt").input_values
        return str(processor.batch_decode(model(inputs.to(DTYPE)).logits.argmax(2))[0])

    return lambda batch: list(map(transcribe_utterance, batch)), str.upper


def load_whisper(size: str) -> Recogniser:
    from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor

    name = f"openai/whisper-{size}"
    processor = AutoProcessor.from_pretrained(name)
    model = AutoModelForSpeechSeq2Seq.from_pretrained(name, dtype=DTYPE)

    def transcribe(batch: list[Array]) -> list[str]:
        inputs = processor([samples / FULL_SCALE for samples in batch], sampling_rate=RATE, return_tensors="pt")
        tokens = model.generate(inputs.input_features.to(DTYPE), language="en", max_length=84)
        return list(processor.batch_decode(tokens, skip_special_tokens=True))

    return transcribe, processor.tokenizer.normalize


RECOGNISERS: dict[str, Callable[[], Recogniser]] = {
    "chain": load_chain_model,
    "vosk": load_vosk,
    "wav2vec2": load_wav2vec2,
    "whisper-base": partial(load_whisper, "base"),
    "whisper-small": partial(load_whisper, "small"),
}


@cache
def load_recogniser(name: str) -> Recogniser:
    return RECOGNISERS[name]()


def apply_front_end(front_end: str, samples: Array, gives_features: bool = False) -> Array:
    name, _, settings = front_end.partition(":")
    options: dict[str, Any] = {key: yaml.safe_load(value) for key, value in re.findall(r"(\w+)=([^,]+)", settings)}
    bands = FeatureConfig(Path(os.environ["VOSK_MODEL"], "conf/mfcc.conf")).options if gives_features else {}
    if name == "gvts" and gives_features:
        options.pop("max_reduction", None)  # It is only for audio.
        return gvts.compensate(samples, RATE, output="mfcc", **bands, **options)
    if name == "gvts":
        samples = gvts.enhance(1.0 * samples, RATE, full_scale=FULL_SCALE, **options)
    elif name == "nara_wpe":
        samples = run_wpe(samples[:, None], **options)[:, 0]
    elif name != "plain":
        samples = denoise_recording(name, Recording(samples, RATE)).samples
    return gvts.compute_mfcc(round_to_int16(samples), RATE, **bands) if gives_features else round_to_int16(samples)


def select_keys(data: Path, stride: int) -> dict[str, list[str]]:
    copies: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for key, condition in read_conditions(data).items():
        copies[condition.source][condition.group].append(key)
    sources = list(copies.values())[::stride]
    if not any(groups["B"] for groups in sources):
        return {"recorded": [groups["A"][0] for groups in sources]}
    noisy = [groups["BD"[index % 2]][index // 2 % len(groups["B"])] for index, groups in enumerate(sources)]
    clean, rooms = ([groups[group][0] for groups in sources] for group in "AR")
    return {"clean": clean, "noisy": noisy, "rooms": rooms}


def transcribe_utterances(recogniser: Recogniser, audio: dict[str, Array]) -> dict[str, str]:
    transcribe, _ = recogniser
    texts = [text for batch in batched(audio.values(), BATCH_SIZE, strict=False) for text in transcribe(list(batch))]
    return {key: " ".join(text.split()) for key, text in zip(audio, texts, strict=True)}


def compute_error_rates(data: Path, hypotheses: dict[str, str], normalise_text: Callable[[str], str]) -> Array:
    """WER %, and its bootstrap resamples."""
    text = read_transcripts(data / "text")
    conditions = read_conditions(data)
    references = {key: normalise_text(" ".join(text[key])).split() for key in hypotheses}
    errors = count_errors(references, {key: normalise_text(words).split() for key, words in hypotheses.items()})
    bootstrap = Bootstrap(references, {key: conditions[key].source for key in hypotheses})
    totals = {key: errors[key].total for key in hypotheses}
    return bootstrap.compute_rates(totals, dict.fromkeys(hypotheses, "all"))["all"]


def measure_errors(data: Path, set_name: str, keys: list[str], front_end: str, name: str) -> Array:
    """The hypotheses are kept in the work directory, so that a run resumes."""
    path = data.parents[1] / "recognisers" / f"{data.name}.{set_name}.{len(keys)}.{front_end}.{name}"
    if not path.exists():
        files = dict(read_pairs(data / "wav.scp"))
        inputs = {
            key: apply_front_end(front_end, load_audio(files[key]).samples[:, 0], name == "chain") for key in keys
        }
        path.parent.mkdir(exist_ok=True)
        write_pairs(path, transcribe_utterances(load_recogniser(name), inputs))
    hypotheses = dict(read_pairs(path, allow_empty=True))
    return compute_error_rates(data, hypotheses, load_recogniser(name)[1]) + 1e-9  # No errors over none is 1.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="such as work/librispeech/data/sig_test")
    parser.add_argument("--recognisers", nargs="+", default=["wav2vec2", "whisper-base"], choices=RECOGNISERS)
    examples = "also ul-unas, nara_wpe:taps=20 or gvts:strength=1,max_reduction=.inf"
    parser.add_argument("--front-ends", nargs="+", default=["plain", "gvts"], help=examples)
    set_names = ["recorded", "clean", "noisy", "rooms"]
    parser.add_argument("--sets", nargs="+", default=set_names, choices=set_names)
    parser.add_argument("--stride", type=int, default=1, help="take only every Nth utterance")
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    print("| Speech | Recogniser | Front end | WER % | Ratio to the first front end |\n|---|---|---|--:|--:|")
    for data, name in product(options.data, options.recognisers):
        for set_name, keys in select_keys(data, options.stride).items():
            if set_name not in options.sets:
                continue
            baseline = measure_errors(data, set_name, keys, options.front_ends[0], name)
            for front_end in options.front_ends:
                rates = measure_errors(data, set_name, keys, front_end, name)
                ratio = "{} [{}, {}]".format(*format_with_interval(rates / baseline, ".2f"))
                print(f"| {data.name}, {set_name} | {name} | {front_end} | {rates[0]:.1f} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
