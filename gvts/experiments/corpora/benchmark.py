"""Clean speech and noise to an experiment of Aurora-4's design."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, islice
from pathlib import Path

from gvts.experiments.corpora.mixing import BENCHMARK_MICROPHONES, apply_microphone, create_rng, draw_noise_at_snr
from gvts.experiments.corpora.noises import Noises, make_babble, select_noise_split
from gvts.experiments.corpora.rooms import Rooms, add_reverberation
from gvts.kaldi.datadir import Condition, Utterance, write_data_dir

type Speech = Iterable[Utterance]
TEST_SNR_DB = (5, 15)
TRAINING_SNR_DB = (10, 20)
_GROUPS = {(False, False): "A", (True, False): "B", (False, True): "C", (True, True): "D"}  # By noise and microphone


def degrade_utterance(
    clean: Utterance,
    rate: int,
    microphone: str | None = None,
    noise: str | None = None,
    noises: Noises | None = None,
    snr_db: tuple[float, float] = TEST_SNR_DB,
) -> Utterance:
    """Apply a microphone, then a noise. The result's group says which of the two it got."""
    group = _GROUPS[bool(noise), bool(microphone)]
    key = "-".join(filter(None, [clean.key, group, microphone, noise]))
    rng = create_rng(key)
    samples = clean.samples
    condition = Condition(clean.condition.source, group)
    if microphone:
        samples = apply_microphone(samples, microphone, rate, rng)
    if noise and noises:
        snr = round(rng.uniform(*snr_db), 1)
        samples = samples + draw_noise_at_snr(samples, noises[noise], snr, rate, rng)
        condition = condition._replace(noise=noise, snr=str(snr))
    return clean._replace(key=key, samples=samples, condition=condition)


def make_evaluation_sets(
    speech: Speech,
    noises: Noises,
    rate: int,
    fraction: float = 1,
    microphones: Sequence[str] = BENCHMARK_MICROPHONES,
    snr_db: tuple[float, float] = TEST_SNR_DB,
) -> Iterator[Utterance]:
    """Sets A to D. Each utterance takes that `fraction` of the noises and microphones, in rotation."""
    noise_cycle, microphone_cycle = cycle(noises), cycle(microphones)
    for clean in speech:
        yield degrade_utterance(clean, rate)
        for microphone in islice(microphone_cycle, max(int(fraction * len(microphones)), 1)):
            yield degrade_utterance(clean, rate, microphone)
        for noise in islice(noise_cycle, max(int(fraction * len(noises)), 1)):
            microphone = microphones[int(create_rng(clean.key, noise).integers(len(microphones)))]
            yield degrade_utterance(clean, rate, None, noise, noises, snr_db)
            yield degrade_utterance(clean, rate, microphone, noise, noises, snr_db)


def make_multi_condition_set(speech: Speech, noises: Noises, rate: int, *, microphones: bool) -> Iterator[Utterance]:
    """Three quarters get noise (Multi1); with `microphones`, half get a microphone too (Multi2)."""
    for clean in speech:
        rng = create_rng("multi", clean.key)
        noise = str(rng.choice(list(noises))) if rng.random() < 0.75 else None
        microphone = str(rng.choice(BENCHMARK_MICROPHONES)) if microphones and rng.random() < 0.5 else None
        yield degrade_utterance(clean, rate, microphone, noise, noises, TRAINING_SNR_DB)


def make_reverberant_set(speech: Speech, rooms: Rooms, *, fraction: float = 1) -> Iterator[Utterance]:
    """Set R: that `fraction` of the utterances is reverberated, and the rest is unchanged."""
    room_cycle = cycle(rooms)
    for clean in speech:
        if create_rng("room", clean.key).random() >= fraction:
            yield clean
            continue
        room = next(room_cycle)
        samples = add_reverberation(clean.samples, rooms[room])
        yield clean._replace(key=f"{clean.key}-R-{room}", samples=samples, condition=Condition(clean.key, "R"))


def write_benchmark(
    directory: Path,
    speech: dict[str, list[Utterance]],
    noises: Noises,
    rate: int,
    *,
    test_fraction: float = 1,
    rooms: dict[str, Rooms] | None = None,
) -> None:
    """Write train_clean, train_multi1, train_multi2, dev and test. Babble joins the noises.

    `rooms`, by part, adds set R to dev and test, and train_multi3: Multi2 with a quarter in rooms.
    """
    noises = {**noises, "babble": make_babble([utterance.samples for utterance in speech["train"]], rate)}
    training_noises = select_noise_split(noises, "train")
    sets = {
        "train_clean": iter(speech["train"]),
        "train_multi1": make_multi_condition_set(speech["train"], training_noises, rate, microphones=False),
        "train_multi2": make_multi_condition_set(speech["train"], training_noises, rate, microphones=True),
        "dev": make_evaluation_sets(speech["dev"], select_noise_split(noises, "dev"), rate, fraction=test_fraction / 2),
        "test": make_evaluation_sets(speech["test"], select_noise_split(noises, "test"), rate, fraction=test_fraction),
    }
    if rooms:
        partly_in_rooms = make_reverberant_set(speech["train"], rooms["train"], fraction=0.25)
        sets["train_multi3"] = make_multi_condition_set(partly_in_rooms, training_noises, rate, microphones=True)
        sets |= {part: chain(sets[part], make_reverberant_set(speech[part], rooms[part])) for part in ("dev", "test")}
    for name, utterances in sets.items():
        write_data_dir(directory / name, utterances, rate)
