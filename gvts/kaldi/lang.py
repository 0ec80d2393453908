"""The text half of a Kaldi lang directory. local/compile_lang.sh makes the FSTs from it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from gvts.kaldi.text import write_lines

Lexicon = list[tuple[str, tuple[str, ...]]]  # (word, phones), a line for each pronunciation

SILENCE = "SIL"
GARBAGE = "SPN"
UNKNOWN = "<UNK>"
_POSITIONS = "BIES"  # At a word's beginning, inside it, at its end, or standing alone.

Arcs = list[dict[int, float]]  # For each state of an HMM, the transition probability to each successor.
_SHORT_SILENCE: Arcs = [{0: 0.6, 1: 0.3, 2: 0.1}, {1: 0.7, 2: 0.3}, {0: 0.1, 2: 0.6, 3: 0.3}]
# Breaths, clicks and room tone come in any order, so its middle is fully connected.
_LONG_SILENCE: Arcs = [dict.fromkeys(range(4), 0.25), *[dict.fromkeys(range(1, 5), 0.25)] * 3, {4: 0.7, 5: 0.3}]


def write_lang(
    directory: Path, lexicon: Lexicon, arpa: Iterable[str], *, states_per_phone: int = 3, large_vocabulary: bool = False
) -> None:
    """Write symbol tables, topology, lexicon and LM. Silence is optional around every word.

    A large vocabulary gets word-position phones, five-state silence and a phone for unknown words.
    """
    plain = sorted({phone for _, phones in lexicon for phone in phones} - {SILENCE})
    if large_vocabulary:
        lexicon = [(word, _add_word_positions(phones)) for word, phones in lexicon]
        silences = [SILENCE, GARBAGE]
        families = [[f"{phone}_{position}" for position in _POSITIONS] for phone in plain]
    else:
        silences = [SILENCE]
        families = [[phone] for phone in plain]
    lexicon = sorted({*lexicon, (UNKNOWN, (silences[-1],))})
    phones = ["<eps>", *silences, *chain(*families)]
    silence_ids = list(range(1, len(silences) + 1))
    speech = [[phones.index(phone) for phone in family] for family in families]
    disambiguated, silence_symbol = _add_disambiguation_symbols(lexicon)
    disambiguation_symbols = [f"#{number}" for number in range(silence_symbol + 1)]
    words = ["<eps>", *sorted({word for word, _ in lexicon}), "#0", "<s>", "</s>"]
    left_to_right = [{state: 0.7, state + 1: 0.3} for state in range(states_per_phone)]
    silence_arcs = _LONG_SILENCE if large_vocabulary else _SHORT_SILENCE
    silence_roots = [f"not-shared split {number}" for number in silence_ids]
    questions = [silence_ids, *zip(*speech, strict=True)] if large_vocabulary else []
    files: dict[str, Iterable[object]] = {
        "phones.txt": _number_symbols([*phones, *disambiguation_symbols]),
        "words.txt": _number_symbols(words),
        "oov.int": [words.index(UNKNOWN)],
        "topo": _build_topology((chain(*speech), left_to_right), (silence_ids, silence_arcs)),
        "L.txt": _build_lexicon_arcs(lexicon, "<eps>"),
        "L_disambig.txt": [*_build_lexicon_arcs(disambiguated, disambiguation_symbols[-1]), "1 1 #0 #0"],
        "lm.arpa": arpa,
        # A phone's positions start as one model, and the tree may ask about them.
        "phones/sets.int": [*silence_ids, *map(_join_numbers, speech)],
        "phones/roots.int": [*silence_roots, *(f"shared split {_join_numbers(family)}" for family in speech)],
        "phones/extra_questions.int": map(_join_numbers, questions),
        "phones/silence.csl": [":".join(map(str, silence_ids))],
        "phones/disambig.int": range(len(phones), len(phones) + len(disambiguation_symbols)),
    }
    (directory / "phones").mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        write_lines(directory / name, lines)


def _add_word_positions(phones: tuple[str, ...]) -> tuple[str, ...]:
    positions = "S" if len(phones) == 1 else "B" + "I" * (len(phones) - 2) + "E"
    return tuple(f"{phone}_{position}" for phone, position in zip(phones, positions, strict=True))


def _join_numbers(numbers: Iterable[int]) -> str:
    return " ".join(map(str, numbers))


def build_word_loop_arpa(words: Iterable[str]) -> list[str]:
    """An LM in which any word may follow any other, all equally likely."""
    vocabulary = ["</s>", *sorted(set(words))]
    unigrams = [f"{-math.log10(len(vocabulary)):.4f} {word}" for word in vocabulary]
    return ["\\data\\", f"ngram 1={len(unigrams) + 1}", "", "\\1-grams:", "-99 <s>", *unigrams, "", "\\end\\"]


def strip_arpa_preamble(lines: Iterable[str]) -> Iterator[str]:
    """Drop the text before the data, which may itself speak of `\\data\\` and show its layout."""
    lines = [line.strip() for line in lines]
    starts = [number for number, line in enumerate(lines) if line == "\\data\\"]
    return iter(lines[starts[-1] :] if starts else [])


def _number_symbols(symbols: list[str]) -> list[str]:
    return [f"{symbol} {number}" for number, symbol in enumerate(symbols)]


def _add_disambiguation_symbols(lexicon: Lexicon) -> tuple[Lexicon, int]:
    """End homophones and prefixes in #1, #2...; also return the first number left free."""
    uses = Counter(phones for _, phones in lexicon)
    prefixes = {phones[:length] for _, phones in lexicon for length in range(1, len(phones))}
    symbol_counts: Counter[tuple[str, ...]] = Counter()
    disambiguated = []
    for word, phones in lexicon:
        if uses[phones] > 1 or phones in prefixes or phones == (SILENCE,):
            symbol_counts[phones] += 1
            phones = (*phones, f"#{symbol_counts[phones]}")
        disambiguated.append((word, phones))
    return disambiguated, max(symbol_counts.values(), default=0) + 1


def _build_lexicon_arcs(lexicon: Lexicon, silence_symbol: str) -> Iterator[str]:
    """State 0 lies before the optional silence, state 1 after it, where words start."""
    half = math.log(2)
    yield from (f"0 1 <eps> <eps> {half}", f"0 2 {SILENCE} <eps> {half}", f"2 1 {silence_symbol} <eps>", "1")
    next_state = 3
    for word, phones in lexicon:
        states = [1, *range(next_state, next_state + len(phones) - 1), 0]
        next_state += len(phones) - 1
        for position, phone in enumerate(phones):
            yield f"{states[position]} {states[position + 1]} {phone} {'<eps>' if position else word}"


def _build_topology(*entries: tuple[Iterable[int], Arcs]) -> Iterator[str]:
    yield "<Topology>"
    for phones, arcs in entries:
        yield f"<TopologyEntry> <ForPhones> {_join_numbers(phones)} </ForPhones>"
        for state, targets in enumerate(arcs):
            transitions = " ".join(f"<Transition> {to} {probability}" for to, probability in targets.items())
            yield f"<State> {state} <PdfClass> {state} {transitions} </State>"
        yield f"<State> {len(arcs)} </State> </TopologyEntry>"
    yield "</Topology>"
