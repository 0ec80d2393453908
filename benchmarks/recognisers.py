"""WER of outside recognisers on plain and on enhanced audio, from the data that `./run.sh librispeech` left.

It needs the `recognisers` extra, and downloads its models from Hugging Face. Recorded speech, such as sig_test, is
taken whole. Mixed speech is taken clean, and in one of its copies from sets B and D in turn.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import torch
from denoisers import call_peer, denoise_recording

import gvts
from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.audio.scale import FULL_SCALE, round_to_int16
from gvts.cli.reading import Recording
from gvts.experiments.report.wer import Bootstrap, count_errors, format_with_interval
from gvts.kaldi.datadir import read_conditions
from gvts.kaldi.text import read_pairs, read_transcripts

RATE = 16000
BATCH_SIZE = 16
DTYPE = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32

# From utterances to their texts; and how to spell a text, the transcript's too, before words are compared.
Recogniser = tuple[Callable[[list[Array]], list[str]], Callable[[str], str]]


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


def load_pocketsphinx() -> Recogniser:
    return lambda batch: [call_peer("pocketsphinx", samples.tobytes()).decode() for samples in batch], str.upper


RECOGNISERS: dict[str, Callable[[], Recogniser]] = {
    "wav2vec2": load_wav2vec2,
    "whisper-base": partial(load_whisper, "base"),
    "whisper-small": partial(load_whisper, "small"),
    "pocketsphinx": load_pocketsphinx,
}


def apply_front_end(front_end: str, samples: Array) -> Array:
    name, _, settings = front_end.partition(":")
    if name == "gvts":
        options: dict[str, Any] = {key: float(value) for key, value in re.findall(r"(\w+)=([^,]+)", settings)}
        return round_to_int16(gvts.enhance(1.0 * samples, RATE, full_scale=FULL_SCALE, **options))
    return samples if name == "plain" else round_to_int16(denoise_recording(name, Recording(samples, RATE)).samples)


def select_keys(data: Path, stride: int) -> dict[str, list[str]]:
    copies: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for key, condition in read_conditions(data).items():
        copies[condition.source][condition.group].append(key)
    sources = list(copies.values())[::stride]
    if not any(groups["B"] for groups in sources):
        return {"recorded": [groups["A"][0] for groups in sources]}
    noisy = [groups["BD"[index % 2]][index // 2 % len(groups["B"])] for index, groups in enumerate(sources)]
    all_noisy = [key for groups in sources for key in groups["B"] + groups["D"]]
    return {"clean": [groups["A"][0] for groups in sources], "noisy": noisy, "all-noisy": all_noisy}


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="such as work/librispeech/data/sig_test")
    parser.add_argument("--recognisers", nargs="+", default=list(RECOGNISERS), choices=RECOGNISERS)
    front_ends = ["plain", "ul-unas", "deepfilternet3", "gvts"]
    parser.add_argument("--front-ends", nargs="+", default=front_ends, help="also gvts:strength=1,max_reduction=inf")
    set_names = ["recorded", "clean", "noisy", "all-noisy"]
    parser.add_argument("--sets", nargs="+", default=set_names[:3], choices=set_names)
    parser.add_argument("--stride", type=int, default=1, help="take only every Nth utterance")
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    files = dict(read_pairs(options.data / "wav.scp"))
    recognisers = {name: RECOGNISERS[name]() for name in options.recognisers}
    print("| Speech | Front end | Recogniser | WER % | Ratio to the first front end |\n|---|---|---|--:|--:|")
    for set_name, keys in select_keys(options.data, options.stride).items():
        baselines: dict[str, Array] = {}
        for front_end in options.front_ends if set_name in options.sets else ():
            audio = {key: apply_front_end(front_end, load_audio(files[key]).samples[:, 0]) for key in keys}
            for name, recogniser in recognisers.items():
                hypotheses = transcribe_utterances(recogniser, audio)
                # No errors against none is a ratio of 1.
                rates = compute_error_rates(options.data, hypotheses, recogniser[1]) + 1e-9
                ratio = "{} [{}, {}]".format(*format_with_interval(rates / baselines.setdefault(name, rates), ".2f"))
                print(f"| {set_name} | {front_end} | {name} | {rates[0]:.1f} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
