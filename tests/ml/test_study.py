from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slantlab_annotations.formats.read import read_documents
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Annotation, Labels, Relation, Span
from slantlab_ml.evaluation.findings import simulate
from slantlab_ml.quotations import quoted_sentences
from slantlab_ml.select.strategies import STRATEGIES, Signals
from slantlab_ml.study.agreement import agreements, edge_f1, pair_agreements
from slantlab_ml.study.compared import Compared
from slantlab_ml.study.estimates import Design, Predictor, estimate, labels_for
from tests.samples import document

BIAS = Codebook().bias


def compared(articles):
    return [Compared(people, [Span(n, n + 1) for n in range(8)]) for people in articles]


def plain_alpha(items):
    """From Krippendorff's definition: disagreement within items over disagreement between any two ratings."""
    items = [ratings for ratings in items if len(ratings) > 1]
    everything = [rating for ratings in items for rating in ratings]
    within = sum(sum(a != b for a, b in permutations(ratings, 2)) / (len(ratings) - 1) for ratings in items)
    return 1 - within / len(everything) / np.mean([a != b for a, b in permutations(everything, 2)])


def noisy_raters(random, articles, raters=2):
    truth = random.random((articles, 1, 8)) < 0.5
    said = truth ^ (random.random((articles, raters, 8)) < random.choice([0.05, 0.35], (articles, 1, 1)))
    return [[Annotation(annotator=str(n), bias=row) for n, row in enumerate(rows)] for rows in said.tolist()]


@pytest.mark.parametrize("seed", range(3))
def test_alpha_with_missing_ratings_and_kappa_against_their_definitions(seed):
    random = np.random.default_rng(seed)
    articles = noisy_raters(random, 8, 3)
    for made in (made for article in articles for made in article[1:]):
        made.bias = [None if random.random() < 0.3 else label for label in made.bias]
    items = [
        [label for label in labels if label is not None]
        for a in articles
        for labels in zip(*(m.bias for m in a), strict=True)
    ]
    assert agreements(compared(articles), [BIAS])[0].alpha[0].value == pytest.approx(plain_alpha(items), abs=1e-4)
    a, b = np.array([pair for x in articles for pair in zip(x[0].bias, x[1].bias, strict=True) if None not in pair]).T
    chance = a.mean() * b.mean() + (1 - a.mean()) * (1 - b.mean())
    assert pair_agreements(compared(articles), [BIAS])[0].kappa[0].value == pytest.approx(
        ((a == b).mean() - chance) / (1 - chance), abs=1e-4
    )


def test_raw_ratings_come_as_separate_annotations(write, tmp_path):
    header = ["url", "event", "source", "doctitle", *(f"s{n}" for n in range(20)), "t", *map(str, range(20))]
    texts = ["[0]: Tied.", "[1]: Slanted.", *[""] * 18]
    rows = [["u", "vote", "001_Courier_1", "Title", *texts, "4", first, "3", *["4"] * 18] for first in "1234"]
    [article] = read_documents([write("Sora_biasedsentences.csv", "\n".join(map(",".join, [header, *rows])))])
    assert (article.source, len(article.annotations), article.labels.bias) == ("Courier", 4, [None, True])


def test_edge_f1_counts_only_pairs_that_both_reviewed():
    def person(name, *kinds):
        edges = [Relation(0, n, "causal", kind) for n, kind in enumerate(kinds, 1)]
        return Annotation(annotator=name, events=[Span(n, n + 1) for n in range(5)], relations=edges)

    article = [person("a", "causes", "causes", "none", "causes"), person("b", "causes", "none", "none")]
    assert edge_f1("causal", compared([article] * 5)).value == pytest.approx(2 / 3, abs=1e-4)


@pytest.mark.intervals
def test_alphas_interval_covers_the_truth():
    random = np.random.default_rng(0)
    true = 1 - 2 * np.mean([2 * flip * (1 - flip) for flip in (0.05, 0.35)])
    found = [agreements(compared(noisy_raters(random, 20)), [BIAS])[0].alpha[0] for _ in range(200)]
    assert 182 <= sum(figure.low <= true <= figure.high for figure in found) <= 198


@pytest.fixture
def corpus():
    random = np.random.default_rng(0)
    sizes, rates, outlets = random.integers(10, 60, 600).astype(float), random.beta(2, 7, 600), np.arange(600) % 3
    scores = sizes * (rates + random.normal(0, 0.06, 600) + 0.2 * (outlets == 0))
    return random.binomial(sizes.astype(int), rates).astype(float), scores, sizes, outlets


@pytest.mark.intervals
@pytest.mark.parametrize("size", [3000, None])
def test_rates_and_differences_are_covered_with_a_skewed_model(corpus, size):
    for row in simulate(*corpus, size, 50, 1000):
        assert 93 <= row.measured["Covered"] <= 97, row
        assert row.measured["Labels saved, times"] > 1.5


@pytest.mark.intervals
def test_imported_labels_beside_a_small_sample_do_not_narrow_the_intervals_too_far(corpus):
    covered = [row.measured["Covered"] for row in simulate(*corpus, 3000, 20, 1000, imported=900)]
    assert (min(covered) >= 93, 94 <= np.mean(covered) <= 96.5) == (True, True), covered


@pytest.mark.intervals
def test_a_scales_mean_and_a_rare_option_are_covered(corpus):
    labels, scores, sizes, outlets = corpus
    rates, scored, whole = labels / sizes, scores / sizes, np.ones(600)
    for row in simulate(np.digitize(rates, [0.1, 0.2, 0.3, 0.4]) / 4, scored, whole, outlets, 3000, 50, 1000):
        assert 93 <= row.measured["Covered"] <= 97, row
    for row in simulate(1.0 * (rates > 0.5), scored, whole, outlets, 3000, 50, 1000):
        assert (row.measured["True"] < 8, row.measured["Covered"] >= 93) == (True, True), row


@pytest.mark.intervals
def test_a_useless_model_costs_no_labels(corpus):
    labels, _, sizes, outlets = corpus
    noise = sizes * np.random.default_rng(1).random(600)
    for row in simulate(labels, noise, sizes, outlets, 3000, 30, 1000):
        assert (row.measured["Labels saved, times"] >= 1, row.measured["Covered"] >= 92.5) == (True, True), row


def test_the_estimate_and_the_plan_against_textbook_formulas():
    random, n, total = np.random.default_rng(0), 400, 40_000
    scores = random.random(n)
    labels, ones = 0.5 * scores + 0.3 * random.random(n), np.ones(n)
    design = Design(np.full(n, n / total), np.zeros(n, dtype=int), np.arange(n), corpus_only=True)
    found = estimate(design, labels, ones, ones > 0, [Predictor("model", scores, ones, 0.48)])
    slope = np.polyfit(scores, labels, 1)[0]
    variance = np.var(labels - slope * scores, ddof=1)
    assert found.value == pytest.approx(labels.mean() + slope * (0.48 - scores.mean()))
    assert found.variance == pytest.approx((1 - n / total) * variance / n, rel=0.01)
    assert labels_for(found, 0.002) == pytest.approx(1 / ((0.002 / 1.96) ** 2 / variance + 1 / total), rel=0.02)


def test_a_sentence_is_quoted_by_its_marks_unless_someone_says_otherwise():
    article = document(
        'She said, “It is a sham. We will not pay.” The so-called "deal" was signed on a Tuesday. "Never'
    )
    assert quoted_sentences(article) == [True, True, False, True]
    assert quoted_sentences(article, Labels(quoted=[False, None, True, None])) == [False, True, True, True]


@pytest.mark.parametrize("name", STRATEGIES)
@given(st.lists(st.tuples(st.floats(0, 9), st.floats(0, 9), st.integers(1, 9)), min_size=1, max_size=9))
def test_every_strategy_orders_the_whole_pool(name, rows):
    pool = [Signals(*row, np.eye(3, dtype=np.float32)[n % 3]) for n, row in enumerate(rows)]
    assert sorted(index for index, _ in STRATEGIES[name](pool, np.random.default_rng(0))) == list(range(len(pool)))


def test_the_default_prefers_doubt_for_the_effort_and_then_something_else():
    same, other = np.eye(2, dtype=np.float32)
    pool = [Signals(9, 9, 8, same), Signals(20, 20, 98, other), Signals(8, 8, 8, same), Signals(5, 5, 8, other)]
    assert list(STRATEGIES["mixed"](pool, np.random.default_rng(1)))[:2] == [(0, "mixed"), (3, "mixed")]


def test_several_predictors_are_blended_as_by_regression():
    random, n = np.random.default_rng(0), 400
    scores, ones = random.random((3, n)), np.ones(n)
    labels = 0.4 * scores[0] + 0.2 * scores[1] - 0.1 * scores[2] + 0.1 + 0.2 * random.random(n)
    design = Design(np.full(n, 0.01), np.zeros(n, dtype=int), np.arange(n), corpus_only=True)
    predictors = [
        Predictor(name, own, ones, 0.48) for name, own in zip(("good", "fair", "contrary"), scores, strict=True)
    ]
    found = estimate(design, labels, ones, ones > 0, [*predictors, Predictor("copy", scores[0], ones, 0.48)])
    slopes = np.linalg.lstsq(np.column_stack([*scores[:2], ones]), labels)[0][:2]
    assert found.value == pytest.approx(labels.mean() + slopes @ (0.48 - scores[:2].mean(axis=1)))
    assert "contrary" not in found.powers
    assert found.variance == pytest.approx(0.99 * np.var(labels - slopes @ scores[:2], ddof=1) / n, rel=0.03)


@pytest.mark.intervals
def test_useless_predictors_beside_a_good_one_cost_no_coverage():
    random = np.random.default_rng(0)
    sizes, rates = random.integers(15, 50, 600).astype(float), random.beta(2, 8, 600)
    labels = random.binomial(sizes.astype(int), rates).astype(float)
    scores = sizes * np.vstack([rates, random.random((6, 600))])
    rows = simulate(labels, scores, sizes, np.arange(600) % 2, 3000, 40, 500)
    assert min(row.measured["Covered"] for row in rows) >= 92.5
    assert rows[0].measured["Labels saved, times"] > 2
