"""Small corpora in the on-disk forms of Aurora-2, Aurora-4, WSJ0 and LibriSpeech."""

from collections import defaultdict
from itertools import cycle, product

import ncompress
import numpy as np
import scipy.io
import soundfile

from gvts.audio.resampling import resample
from gvts.audio.scale import round_to_int16
from gvts.experiments.corpora import aurora2, demo, fsdd, librispeech
from gvts.experiments.corpora.benchmark import TEST_SNR_DB, TRAINING_SNR_DB, degrade_utterance
from gvts.experiments.corpora.mixing import create_rng
from gvts.experiments.corpora.ngrams import train_kneser_ney
from gvts.experiments.corpora.noises import BERLIN_FILES, generate_noises
from gvts.experiments.corpora.rooms import AIR_FILES
from gvts.kaldi.lang import build_word_loop_arpa

NOISES = ["clean", "car", "babble", "restaurant", "street", "airport", "train"]


def write_aurora2(root, corpora, strings):
    """From FSDD if it is at hand, else from synthetic digits and noise."""
    if corpora:
        return fsdd.prepare(corpora, root, strings)
    voice = demo.Synthesiser()

    def synthesise_digits(speeds):
        def synthesise_takes(word, variant):
            takes = (voice.synthesise_text(word.lower(), f"en-us+{variant}", speed, 50) for speed in speeds)
            return [resample(samples, 16000, 8000) / 3 for samples in takes]

        return {
            speaker: {character: synthesise_takes(word, variant) for character, word in aurora2.WORDS.items()}
            for speaker, variant in (("MAA", "m1"), ("FBB", "f2"))
        }

    noises = dict(zip(BERLIN_FILES, generate_noises(8000).values(), strict=True))
    return fsdd.write_as_aurora2(
        root, synthesise_digits([130, 150, 170]), synthesise_digits([140, 160]), noises, strings
    )


def write_aurora4(root, training, dev, test, rate=16000, noises=None):
    """Write root/aurora4 in the flat layout and root/wsj0, from clean utterances at that rate."""
    noises = dict(zip(NOISES[1:], cycle((noises or generate_noises(rate, 10)).values())))
    corpus, wsj0 = root / "aurora4", root / "wsj0/11-13.1/wsj0"
    lists, dots = defaultdict(list), defaultdict(list)

    def assign_names(utterances, first_speaker, utterances_per_speaker):
        for index, utterance in enumerate(utterances):
            speaker, number = divmod(index, utterances_per_speaker)
            name = f"{first_speaker + speaker}c02{number + 1:02x}"
            transcript = " ".join(word.capitalize() if len(word) > 1 else f"{word}\\." for word in utterance.words)
            dots[name[:6]].append(f"[loud_breath] {transcript} ~ ({name})")
            yield name, utterance

    def write(list_name, directory, name, utterance, noise="clean", microphone=1):
        snr_db = TRAINING_SNR_DB if list_name.startswith("training") else TEST_SNR_DB
        noisy = degrade_utterance(
            utterance, rate, "muffled" if microphone == 2 else "", noise.replace("clean", ""), noises, snr_db
        )
        line = f"{directory}/{name[:3]}_{rate // 1000}k/{name}.wv{microphone}"
        (corpus / line).parent.mkdir(parents=True, exist_ok=True)
        (corpus / line).write_bytes(round_to_int16(noisy.samples.astype(float)).astype(">i2").tobytes())
        lists[list_name].append(line)

    for index, (name, utterance) in enumerate(assign_names(training, 100, 86)):
        noise = str(create_rng(name).choice(NOISES))
        write("training_clean_sennh", "train_clean", name, utterance)
        write("training_multinoise", "train_multinoise", name, utterance, noise)
        # The multi-condition list has one utterance from both microphones, and lacks another.
        for microphone in {0: (2, 1), 1: ()}.get(index, (index % 2 + 1,)):
            write("training_multicondition", "train_multi", name, utterance, noise, microphone)
    for prefix, utterances, first_speaker in (("devtest", dev, 300), ("test", test, 440)):
        for name, utterance in assign_names(utterances, first_speaker, 42):
            for index, (microphone, noise) in enumerate(product((1, 2), NOISES), 1):
                write(
                    f"{prefix}{index:02}_0330", f"{prefix}_{noise}_wv{microphone}", name, utterance, noise, microphone
                )

    words = [
        f"{word}." if len(word) == 1 else word for utterance in (*training, *dev, *test) for word in utterance.words
    ]
    arpa = build_word_loop_arpa(words)
    arpa[2:2] = ["ngram 2=2"]
    arpa[-1:-1] = ["\\2-grams:", "-1 <s> <s>", "-1 </s> <s>", ""]
    trigram = train_kneser_ney(
        [[f"{word}." if len(word) == 1 else word for word in utterance.words] for utterance in training], 3, set(words)
    )
    preamble = ["Beginning of data mark: \\data\\", "\\data\\", "ngram 1=nr", "\\end\\"]
    files = {
        **{
            corpus / f"lists/{name}_{rate // 1000}k.list": "\n".join(["; a comment", *lines]).encode()
            for name, lines in lists.items()
        },
        **{wsj0 / f"transcrp/dots/{name[:3]}/{name}00.dot": "\n".join(lines).encode() for name, lines in dots.items()},
        wsj0 / "doc/lng_modl/base_lm/bcb05cnp.z": ncompress.compress("\n".join(preamble + arpa).encode()),
        wsj0 / "doc/lng_modl/base_lm/tcb05cnp.z": ncompress.compress("\n".join(trigram.to_arpa()).encode()),
    }
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def write_librispeech(root, speech):
    """Write root/LibriSpeech, root/berlin_noise and root/air, with generated noise and rooms."""
    speakers = {"train": ("19", "118", "163"), **librispeech.HELD_OUT}
    for part, names in speakers.items():
        count = 200 if part == "train" else 2 * len(names)
        for index, utterance in enumerate(speech[part][:: len(speech[part]) // count][:count]):
            speaker = names[index % len(names)]
            directory = root / "LibriSpeech/train-clean-5" / speaker / "1"
            directory.mkdir(parents=True, exist_ok=True)
            soundfile.write(directory / f"{speaker}-1-{index:04}.flac", utterance.samples, 16000)
            words = [*utterance.words, "XQZZY"] if index == 5 and part == "train" else utterance.words
            with open(directory / f"{speaker}-1.trans.txt", "a") as listed:
                print(f"{speaker}-1-{index:04}", *words, file=listed)
    for directory in ("berlin_noise/audio", "air/data"):
        (root / directory).mkdir(parents=True)
    for file, noise in zip(BERLIN_FILES.values(), generate_noises(16000, 20).values(), strict=True):
        soundfile.write(root / "berlin_noise/audio" / file, noise / 10, 16000, format="WAV")
    for file in (file for files in AIR_FILES.values() for file in files.values()):
        echoes = create_rng(file).normal(0, 0.03, 24000) * np.geomspace(1, 1e-3, 24000)
        scipy.io.savemat(root / "air/data" / file, {"h_air": np.r_[np.zeros(99), 1, echoes][None]})


def swap_bytes(files):
    for path in files:
        path.write_bytes(np.frombuffer(path.read_bytes(), np.int16).byteswap().tobytes())


def change_case(root, change):
    for path in sorted(root.rglob("*"), reverse=True):
        path.rename(path.with_name(change(path.name)))
