"""Language models against counts by hand, and lang directories against Kaldi."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import run_shell

from gvts.experiments.corpora.ngrams import LanguageModel, train_kneser_ney
from gvts.kaldi.lang import write_lang

WORDS = list("abcdefgh")


@pytest.fixture(scope="module")
def sentences():
    rng = np.random.default_rng(0)
    walks = (rng.choice([1, 1, 1, 2, 5], rng.integers(1, 9)).cumsum() for _ in range(300))
    return [[[*WORDS, "unknown"][step % 9] for step in walk] for walk in walks]


def test_kneser_ney_matches_manual_counts():
    model = train_kneser_ney([["a", "b"], ["a", "a"]], 2, ["a", "b"])
    # Of the five kinds of pair, two end in a. After <s> came a, twice; after b, only the end.
    assert model.get_probability(("<s>", "a")) == pytest.approx((2 - 0.9) / 2 + 0.9 / 2 * 2 / 5)
    assert model.get_probability(("b", "a")) == pytest.approx(0.9 * 2 / 5)


@pytest.mark.parametrize(("order", "threshold"), [(2, 0), (3, 0), (3, 1e-3), (3, 9)])
def test_probabilities_sum_to_one_after_pruning_and_arpa_round_trip(order, threshold, sentences):
    model = LanguageModel.from_arpa(train_kneser_ney(sentences, order, WORDS).prune_ngrams(threshold).to_arpa())
    for history in ((first, second) for first in ["<s>", *WORDS] for second in WORDS):
        total = sum(model.get_probability((*history, word)[-order:]) for word in [*WORDS, "</s>"])
        assert total == pytest.approx(1, abs=1e-4)


def test_pruning_drops_a_trigram_at_its_relative_entropy(sentences):
    whole = train_kneser_ney(sentences, 3, WORDS)
    history = ("a", "b")
    ngram = ("a", "b", "c")
    following = [*WORDS, "</s>"]
    before = np.array([whole.get_probability((*history, word)) for word in following])
    shorter = np.array([whole.get_probability(("b", word)) for word in following])
    backed_off = [word == "c" or (*history, word) not in whole.probabilities for word in following]
    after = np.where(backed_off, shorter * before[backed_off].sum() / shorter[backed_off].sum(), before)
    cost = whole.get_probability(("a",)) * whole.get_probability(history) * stats.entropy(before, after)
    assert (
        ngram in whole.prune_ngrams(0.99 * cost).probabilities
        and ngram not in whole.prune_ngrams(1.01 * cost).probabilities
    )


def test_kaldi_finds_the_same_perplexity_and_can_use_the_lang(sentences):
    model = train_kneser_ney(sentences, 2, WORDS)
    sentence = ["a", "b", "a", "h"]
    lexicon = [(word, ("X", "Y", "X")[: index % 3 + 1]) for index, word in enumerate(WORDS)]
    write_lang(Path("text"), lexicon, model.to_arpa(), large_vocabulary=True)
    run_shell("mkdir lang && compile_lang.sh text lang")
    Path("said").write_text("".join(f"{n} {n + 1} {word} {word}\n" for n, word in enumerate(sentence)) + "4\n")
    cost = run_shell(
        """fstcompile --isymbols=lang/words.txt --osymbols=lang/words.txt said >said.fst
        fstproject --project_type=output lang/G.fst | fstarcsort | fstcompose said.fst - |
        fstshortestdistance --reverse"""
    ).stdout.split()[1]
    assert math.exp(float(cost) / 5) == pytest.approx(model.compute_perplexity([sentence]), rel=1e-3)

    run_shell("gmm-init-mono --shared-phones=lang/phones/sets.int lang/topo 1 final.mdl tree")
    run_shell("mkdir graph && make_graph.sh lang . graph")
    # Positions share a phone's three states; silence and the phone for unknown words have five each.
    assert "number of pdfs 16" in run_shell("gmm-info final.mdl").stdout
    arcs = [line.split()[2:4] for line in Path("text/L.txt").read_text().splitlines()]
    assert all(arc in arcs for arc in (["SPN", "<UNK>"], ["X_S", "a"], ["X_B", "c"], ["Y_I", "<eps>"]))
