"""The hypotheses of a recipe's rows, scored against one test set."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from unicodedata import category, normalize

from gvts.arrays import Array
from gvts.errors import require
from gvts.experiments.report.experiment import read_experiment
from gvts.experiments.report.layouts import CHARACTER_LAYOUT, LAYOUTS, Layout
from gvts.experiments.report.wer import Bootstrap, compute_weighted_mean, count_errors, remove_unscored_words
from gvts.kaldi.datadir import Condition, read_conditions
from gvts.kaldi.text import read_transcripts

_INNER_PUNCTUATION = "'-."

type Transcripts = dict[str, list[str]]


class Reference:
    def __init__(self, data: Path, layout: Layout, *, by_character: bool = False) -> None:
        self.data = data
        self.layout = layout
        self.by_character = by_character
        self.transcripts = read_transcripts(data / "text")
        self.conditions = read_conditions(data)
        sources = {key: condition.source for key, condition in self.conditions.items()}
        self.bootstrap = Bootstrap(self.split_into_tokens(self.transcripts), sources)

    def split_into_tokens(self, transcripts: Transcripts, *, ignore_case: bool = False) -> Transcripts:
        """Words, or characters without the spaces and the punctuation. References and hypotheses both pass here."""
        texts = {key: normalize("NFC", " ".join(remove_unscored_words(words))) for key, words in transcripts.items()}
        texts = {key: text.lower() if ignore_case else text for key, text in texts.items()}
        if self.by_character:
            return {key: list("".join(_remove_punctuation(text, kept="").split())) for key, text in texts.items()}
        if self.layout is not LAYOUTS["plain"]:  # As in Kaldi, a corpus's own "A." is another word than "A".
            return {key: text.split() for key, text in texts.items()}
        return {key: _split_into_words(text) for key, text in texts.items()}


def _remove_punctuation(text: str, kept: str) -> str:
    return "".join(letter for letter in text if letter in kept or category(letter)[0] != "P")


def _split_into_words(text: str) -> list[str]:
    """An apostrophe, a hyphen or a point counts only inside a word, as in "we'll" and "3.5"."""
    words = _remove_punctuation(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"), _INNER_PUNCTUATION).split()
    return list(filter(None, (word.strip(_INNER_PUNCTUATION) for word in words)))


def _has_one_case(transcripts: Transcripts) -> bool:
    text = " ".join(word for words in transcripts.values() for word in remove_unscored_words(words))
    return text.islower() or text.isupper()


class Result:
    """Error rates in percent, each of shape (1 + resamples,), the measured one first."""

    def __init__(self, reference: Reference, path: Path) -> None:
        self._reference = reference
        self.hypotheses = hypotheses = read_transcripts(path)
        self.undecoded = len(reference.transcripts.keys() - hypotheses.keys())
        ignore_case = _has_one_case(hypotheses)  # Then the recogniser does not distinguish cases.
        split = partial(reference.split_into_tokens, ignore_case=ignore_case)
        self._errors = count_errors(split(reference.transcripts), split(hypotheses))
        self.cells = self.compute_rates_by(reference.layout.cell)
        self.columns = {}
        for name, weights in reference.layout.columns(self.cells.keys()).items():
            require(weights and weights.keys() <= self.cells.keys(), f"the test set lacks data for {name}")
            self.columns[name] = compute_weighted_mean(self.cells, weights)
        self.headline = self.columns[reference.layout.headline]

    def _get_cells(self, cell: Callable[[Condition], Hashable]) -> dict[str, Hashable]:
        return {key: cell(condition) for key, condition in self._reference.conditions.items()}

    def compute_rates_by(self, cell: Callable[[Condition], Hashable]) -> dict[Hashable, Array]:
        totals = {key: errors.total for key, errors in self._errors.items()}
        return self._reference.bootstrap.compute_rates(totals, self._get_cells(cell))

    def compute_contributions(self, kind: str = "total") -> Array:
        """What each source utterance adds to the headline, in one kind of `Errors`. Shape (sources,)."""
        layout = self._reference.layout
        counts = {key: getattr(errors, kind) for key, errors in self._errors.items()}
        contributions = self._reference.bootstrap.compute_contributions(counts, self._get_cells(layout.cell))
        return compute_weighted_mean(contributions, layout.columns(contributions.keys())[layout.headline])


class Scores:
    """The chosen rows of an experiment on one set, from a recipe's work directory. Dictionaries are by row name."""

    def __init__(self, experiment: str, work: str, rows: str, test_set: str, *, by_character: bool = False) -> None:
        self.experiment = read_experiment(Path(experiment))
        self.rows, self.omissions = self.experiment.select_available(rows, Path(work, "data"))
        data = Path(work, "data", test_set)
        # A set may have other conditions than the experiment's main sets.
        self.layout_name = path.read_text().strip() if (path := data / "layout").exists() else self.experiment.layout
        self.layout = CHARACTER_LAYOUT if by_character else LAYOUTS[self.layout_name]
        self.reference = Reference(data, self.layout, by_character=by_character)
        self.weights = {}
        self.results = {}
        for row in self.rows:
            directory = Path(work, "rows", row.name)
            self.weights[row.name] = weight = (directory / "lm_weight").read_text().strip()
            self.results[row.name] = Result(self.reference, directory / f"decode_{test_set}" / f"hyp.{weight}")
