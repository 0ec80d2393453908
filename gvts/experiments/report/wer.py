"""Word errors, their weighted averages, bootstrap intervals and a paired test."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gvts.arrays import Array

RESAMPLES = 2000
PERMUTATIONS = 9999
# Such as <unk>, [noise] and [laughter]. With no letter, as in [3], it is a numeral.
_UNSCORED = re.compile(r"<[^<>]+>|\[(?=[^\]]*[^\W\d_])[^\]]+\]|!SIL", re.IGNORECASE)

Weights = Mapping[Hashable, float]  # A figure is a weighted mean of the error rates of cells.


def remove_unscored_words(words: Sequence[str]) -> list[str]:
    return [word for word in words if not _UNSCORED.fullmatch(word)]


class Errors(NamedTuple):
    total: int
    substitutions: int
    insertions: int
    deletions: int


def align_words(reference: Sequence[str], hypothesis: Sequence[str]) -> Errors:
    """The fewest errors. Ties are split as Kaldi's compute-wer splits them."""
    paths = [(count, 0) for count in range(len(reference) + 1)]  # Errors, and the insertions among them
    for row, hypothesis_word in enumerate(hypothesis, 1):
        diagonal = paths[0]
        paths[0] = (row, row)
        for column, reference_word in enumerate(reference, 1):
            above = paths[column]
            left = paths[column - 1]
            replaced = diagonal[0] + (reference_word != hypothesis_word)
            if replaced <= min(above[0], left[0]):
                paths[column] = replaced, diagonal[1]
            else:
                paths[column] = (left[0] + 1, left[1]) if left[0] < above[0] else (above[0] + 1, above[1] + 1)
            diagonal = above
    total, insertions = paths[-1]
    deletions = insertions + len(reference) - len(hypothesis)
    return Errors(total, total - insertions - deletions, insertions, deletions)


def count_errors(references: Mapping[str, list[str]], hypotheses: Mapping[str, list[str]]) -> dict[str, Errors]:
    """An utterance with no hypothesis counts as wholly deleted."""
    return {
        key: align_words(remove_unscored_words(words), remove_unscored_words(hypotheses.get(key, [])))
        for key, words in references.items()
    }


def compute_weighted_mean(rates: Mapping[Hashable, Array], weights: Weights) -> Array:
    total = np.sum([rates[cell] * weight for cell, weight in weights.items()], axis=0)
    return total / sum(weights.values())


class Bootstrap:
    """Resamples source utterances, so that the noisy copies of one stay together.

    Every system meets the same resamples, which makes differences between them paired.
    """

    def __init__(self, references: Mapping[str, list[str]], sources: Mapping[str, str]) -> None:
        self._words = {key: len(remove_unscored_words(words)) for key, words in references.items()}
        numbers = {source: number for number, source in enumerate(sorted(set(sources.values())))}
        self._source = {key: numbers[source] for key, source in sources.items()}
        count = len(numbers)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self._draws = np.vstack([np.ones(count), draws])

    def _count_by_source(self, errors: Mapping[str, int], cells: Mapping[str, Hashable]) -> dict[Hashable, Array]:
        """Errors and words, shape (sources, 2)."""
        counts = {cell: np.zeros((self._draws.shape[1], 2)) for cell in set(cells.values())}
        for key, cell in cells.items():
            counts[cell][self._source[key]] += errors[key], self._words[key]
        return counts

    def compute_rates(self, errors: Mapping[str, int], cells: Mapping[str, Hashable]) -> dict[Hashable, Array]:
        """WER % of each cell, shape (1 + RESAMPLES,). The first element is the measured one."""
        totals = {cell: self._draws @ count for cell, count in self._count_by_source(errors, cells).items()}
        return {cell: 100 * total[:, 0] / np.maximum(total[:, 1], 1) for cell, total in totals.items()}

    def compute_contributions(self, errors: Mapping[str, int], cells: Mapping[str, Hashable]) -> dict[Hashable, Array]:
        """What each source adds to the WER % of each cell, shape (sources,)."""
        counts = self._count_by_source(errors, cells)
        return {cell: 100 * count[:, 0] / max(count[:, 1].sum(), 1) for cell, count in counts.items()}


def compute_paired_p_value(first: Array, second: Array) -> float:
    """Two-sided: how often the sums lie as far apart when the systems swap their shares of sources at random."""
    differences = first - second
    rng = np.random.default_rng(0)
    swapped = np.array([differences @ rng.choice([-1.0, 1.0], len(differences)) for _ in range(PERMUTATIONS)])
    return float(1 + np.sum(np.abs(swapped) >= abs(differences.sum()) - 1e-9)) / (1 + PERMUTATIONS)


def format_with_interval(samples: Array, spec: str = ".1f") -> tuple[str, str, str]:
    """The measured value, and the ends of its 95% interval."""
    low, high = np.percentile(samples[1:], [2.5, 97.5])
    return format(samples[0], spec), format(low, spec), format(high, spec)
