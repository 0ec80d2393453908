"""Back-off n-gram language models: estimated, pruned, and to and from ARPA text."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from gvts.errors import GvtsError

Ngram = tuple[str, ...]

START = "<s>"
END = "</s>"
DISCOUNT = 0.9
_MIN_PROBABILITY = 1e-99


@dataclass
class LanguageModel:
    probabilities: dict[Ngram, float]  # Of the last word, given the others.
    backoffs: dict[Ngram, float]  # By history; 1 if absent.

    @property
    def order(self) -> int:
        return max(map(len, self.probabilities))

    def get_probability(self, ngram: Ngram) -> float:
        if ngram in self.probabilities or len(ngram) == 1:
            return self.probabilities.get(ngram, _MIN_PROBABILITY)
        return self.backoffs.get(ngram[:-1], 1) * self.get_probability(ngram[1:])

    def compute_perplexity(self, sentences: Iterable[Sequence[str]]) -> float:
        order = self.order
        logs = [math.log(self.get_probability(ngram)) for words in sentences for ngram in _list_ngrams(words, order)]
        return math.exp(-sum(logs) / len(logs))

    def prune_ngrams(self, threshold: float) -> LanguageModel:
        """Drop each of the longest n-grams whose loss alone costs under `threshold` nats a word (Stolcke, 1998)."""
        order = self.order
        probabilities = dict(self.probabilities)
        backoffs = dict(self.backoffs)
        extensions: dict[Ngram, list[Ngram]] = defaultdict(list)
        for ngram in self.probabilities:
            if len(ngram) == order > 1:
                extensions[ngram[:-1]].append(ngram)
        for history, ngrams in extensions.items():
            pairs = [(self.probabilities[ngram], self.get_probability(ngram[1:])) for ngram in ngrams]
            # What is left for the other words, with this history and with the shorter one.
            left, shorter_left = (max(1 - sum(side), 1e-9) for side in zip(*pairs, strict=True))
            freed = 0.0
            shorter_freed = 0.0
            frequency = self._get_history_probability(history)
            for ngram, (probability, shorter) in zip(ngrams, pairs, strict=True):
                backoff = (left + probability) / (shorter_left + shorter)
                cost = probability * math.log(probability / (backoff * shorter))
                cost += left * math.log(left / (backoff * shorter_left))
                if frequency * cost < threshold:
                    del probabilities[ngram]
                    freed, shorter_freed = freed + probability, shorter_freed + shorter
            backoffs[history] = (left + freed) / (shorter_left + shorter_freed)
        return LanguageModel(probabilities, backoffs)

    def _get_history_probability(self, words: Ngram) -> float:
        first = self.get_probability((END,) if words[0] == START else words[:1])  # As many sentences start as end.
        return first * math.prod(self.get_probability(words[:length]) for length in range(2, len(words) + 1))

    def to_arpa(self) -> Iterator[str]:
        counts = sorted(Counter(map(len, self.probabilities)).items())
        yield from ("\\data\\", *(f"ngram {order}={count}" for order, count in counts))
        for order, _ in counts:
            yield from ("", f"\\{order}-grams:")
            for ngram in sorted(ngram for ngram in self.probabilities if len(ngram) == order):
                backoff = self.backoffs.get(ngram, 1) if order < len(counts) else 1
                ending = f"\t{math.log10(backoff):.6f}" if backoff != 1 else ""
                yield f"{math.log10(self.probabilities[ngram]):.6f}\t{' '.join(ngram)}{ending}"
        yield from ("", "\\end\\")

    @classmethod
    def from_arpa(cls, lines: Iterable[str]) -> LanguageModel:
        model = cls({}, {})
        order = 0
        for line in lines:
            if line.startswith("\\"):
                order = int(line[1]) if line.endswith("-grams:") else 0
            elif order and (fields := line.split()):
                ngram = tuple(fields[1 : order + 1])
                try:
                    for table, text in zip((model.probabilities, model.backoffs), fields[:: order + 1], strict=False):
                        table[ngram] = max(10 ** float(text), _MIN_PROBABILITY)
                except ValueError, OverflowError:
                    raise GvtsError(f"not a line of an ARPA language model: {line}") from None
        return model


def _list_ngrams(words: Sequence[str], order: int) -> Iterator[Ngram]:
    """Each word and the sentence's end, with as much history as there is."""
    marked = START, *words, END
    return (marked[max(end - order, 0) : end] for end in range(2, len(marked) + 1))


def train_kneser_ney(sentences: Iterable[Sequence[str]], order: int, vocabulary: Collection[str]) -> LanguageModel:
    """Interpolated Kneser-Ney with one discount. A word outside the vocabulary cuts the history."""
    valid_words = {*vocabulary, START, END}
    counts = Counter[Ngram]()
    for words in sentences:
        for ngram in _list_ngrams(words, order):
            while not valid_words.issuperset(ngram):
                ngram = ngram[1:]
            counts[ngram] += 1
    # A shorter n-gram counts once for each word that it has followed.
    for length in range(order, 1, -1):
        counts.update([ngram[1:] for ngram in counts if len(ngram) == length])
    del counts[()]

    totals, kinds = Counter[Ngram](), Counter[Ngram]()
    for ngram, count in counts.items():
        totals[ngram[:-1]] += count
        kinds[ngram[:-1]] += 1
    backoffs = {history: DISCOUNT * kinds[history] / total for history, total in totals.items() if history}
    probabilities: dict[Ngram, float] = {(START,): _MIN_PROBABILITY}
    for ngram in sorted(counts, key=len):
        history = ngram[:-1]
        backoff_term = backoffs[history] * probabilities[ngram[1:]] - DISCOUNT / totals[history] if history else 0
        probabilities[ngram] = counts[ngram] / totals[history] + backoff_term
    return LanguageModel(probabilities, backoffs)
