"""The English clips of Microsoft's SIG Challenge: speech that was recorded in its noise. They are for testing only."""

from pathlib import Path

from gvts.audio.reading import load_audio
from gvts.audio.resampling import resample
from gvts.errors import require
from gvts.experiments.corpora.wsj import build_cmu_lexicon
from gvts.kaldi.datadir import Condition, Utterance, write_data_dir
from gvts.kaldi.text import read_lines, write_lines

RATE = 16000
AUDIO_DIRECTORY = "ICASSP2023/test_data"
TRANSCRIPT_DIRECTORY = "ICASSP2024/transcripts_ICASSP2023_test_data"
_UNINTELLIGIBLE = "<UNKNOWN/>"
_MIN_ENGLISH_FRACTION = 0.9
_DEV_ID_DIGITS = "01234"  # The ids are random, so their first digit selects a third of the clips.


def read_english_transcripts(corpus: Path) -> dict[str, list[str]]:
    """Those that are complete, and whose words are nearly all in CMUdict. The corpus does not label languages."""
    transcripts = {
        path.name.partition(".")[0]: " ".join(line for _, line in read_lines(path)).upper().split()
        for path in sorted((corpus / TRANSCRIPT_DIRECTORY).glob("*.txt"))
    }
    require(transcripts, f"{corpus} has no {TRANSCRIPT_DIRECTORY}")
    english = {word for word, _ in build_cmu_lexicon({word for words in transcripts.values() for word in words})}
    return {
        key: words
        for key, words in transcripts.items()
        if _UNINTELLIGIBLE not in words and sum(map(english.__contains__, words)) > _MIN_ENGLISH_FRACTION * len(words)
    }


def prepare(corpus: Path, directory: Path) -> None:
    """Write the sets `sig_dev` and `sig_test`. The corpus does not name speakers, so each clip is one."""
    transcripts = read_english_transcripts(corpus)

    def load_utterance(key: str) -> Utterance:
        samples, rate, _ = load_audio(corpus / AUDIO_DIRECTORY / f"{key}.wav")
        return Utterance(key, key, transcripts[key], resample(samples[:, 0], rate, RATE), Condition(key))

    for name, is_dev in (("sig_dev", True), ("sig_test", False)):
        keys = [key for key in transcripts if (key[0] in _DEV_ID_DIGITS) == is_dev]
        write_data_dir(directory / name, map(load_utterance, keys), RATE)
        write_lines(directory / name / "layout", ["plain"])
        write_lines(directory / name / "note", ["This speech was recorded in its noise. The LM has not seen its text."])
