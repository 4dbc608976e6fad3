from collections import Counter
from copy import deepcopy
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from msgspec import UNSET
from msgspec.structs import replace
from sklearn.metrics import f1_score, roc_auc_score

from slantlab_ml.bias.departure import _untrained, depart
from slantlab_ml.bias.reasons.predict import reasons_for
from slantlab_ml.bias.train import UNTOUCHED_WEIGHT, BiasExample, judged
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Annotation, Labels, Prediction, Relation
from slantlab_ml.evaluation.retraining_edges import Annotator
from slantlab_ml.events.corrections import corrected, edges_by_span
from slantlab_ml.events.predict import extract, outlined
from slantlab_ml.presets import FRESH_BIAS
from slantlab_ml.progress import silent
from slantlab_ml.retrain import retrain
from slantlab_ml.retrain.heads import fit_bias, fit_extractor
from slantlab_ml.retrain.measures import _f1_draws, measure
from slantlab_ml.retrain.split import split
from slantlab_ml.study.gate import Measure, objections
from slantlab_ml.training.departure import SHARES, Departure, folds_by_story
from slantlab_ml.training.loop import Run
from tests.samples import document


def labelled(count, **annotation):
    made = {"labels": Labels(bias=[True, False]), "annotations": [Annotation(**annotation)]}
    return [document(f"Item {number}.", story=f"story {number // 3}", **made) for number in range(count)]


def test_validation_stories_are_whole_and_disjoint():
    parts = split(labelled(120), set())
    stories = [{d.story for d in part} for part in (parts.train, parts.validation)]
    assert all(stories)
    assert sum(map(len, stories)) == len(set.union(*stories)) == 40


def test_nothing_is_held_out_that_is_scarce_or_swayed_or_known_to_the_starter():
    known = {d.wording_digest for d in labelled(120)}
    for documents, seen in (
        (labelled(39), set()),
        (labelled(120, suggestions_shown=True), set()),
        (labelled(120), known),
    ):
        assert split(documents, seen).train == documents


def test_unknown_sentences_are_masked_and_untouched_ones_weigh_less(starter):
    passage = starter.encoder.read(document("They left. We stayed. It rained."))
    labels = Labels(bias=[True, None, False], untouched=[2])
    example = BiasExample.of(passage, labels, extract(starter.extractor, passage), starter.bias.settings)
    np.testing.assert_allclose(example.weights, [1, 0, UNTOUCHED_WEIGHT])


def test_corrections_replace_predicted_edges(starter, demo):
    made = starter.analyze(demo[4])
    (first, _), (second, _) = [item for item in edges_by_span(made).items() if item[0][2] == "temporal"][:2]
    events = sorted({*first[:2], *second[:2]})
    decided = [
        Relation(events.index(first[0]), events.index(first[1]), "temporal", "none"),
        Relation(events.index(second[1]), events.index(second[0]), "temporal", "before"),
    ]
    gone = made.events[-1]
    edges = edges_by_span(corrected(made, Labels(events=events, relations=decided, rejected_events=[gone])))
    expected = {key: edge for key, edge in edges_by_span(made).items() if key != first and gone not in key}
    assert edges == expected | {second: ("after", None)}


def test_a_few_corrections_are_learnt_without_upsetting_the_rest(starter, demo):
    before = starter.analyze(demo[0])
    bias = [score > before.threshold for score in before.bias]
    bias[0] = not bias[0]
    edge = replace(before.relations[0], type="none", score=None)
    events = [before.events[edge.source], before.events[edge.target]]
    demo[0].labels = Labels(
        bias=bias, untouched=list(range(1, len(bias))), events=events, relations=[replace(edge, source=0, target=1)]
    )
    bundle, measures = retrain(demo[:1], starter, Codebook(), "quick", "test", Run())

    assert [(m.name, m.before, m.value) for m in measures if not (m.held_out or m.of_sameness)] == [
        ("Sentence labels learnt", 0, 1),
        ("Edge labels learnt", 0, 1),
    ]
    old, new = ([model.analyze(article) for article in demo[1:]] for model in (starter, bundle))
    assert np.corrcoef(*(np.concatenate([made.bias for made in side]) for side in (old, new)))[0, 1] > 0.9
    kept, edges = ({(n, *key) for n, made in enumerate(side) for key in edges_by_span(made)} for side in (old, new))
    assert len(kept & edges) > 0.75 * len(kept | edges)


def test_many_labels_overrule_the_starter_but_a_few_picked_mistakes_do_not(starter, demo):
    """The project calls a sentence biased if it holds a digit."""
    sentences = [article.quote(span) for article in demo for span in article.sentences]
    random = np.random.default_rng(0)

    def example(text, keep=lambda label, score: True):
        article = document(text)
        scores = starter.analyze(article).bias
        labels = [any(map(str.isdigit, article.quote(span))) for span in article.sentences]
        known = [label if keep(label, score) else None for label, score in zip(labels, scores, strict=True)]
        passage = starter.encoder.read(article)
        return BiasExample.of(passage, Labels(bias=known), extract(starter.extractor, passage), starter.bias.settings)

    def text():
        chosen = random.choice(sentences, 8, replace=False).tolist()
        return "\n".join(f"In {random.integers(1900, 2030)}: {s}" if random.random() < 0.3 else s for s in chosen)

    def area_under_the_curve(model):
        logits, truth = judged(test, model.logits([one.input for one in test]))
        return roc_auc_score(truth, logits)

    test, texts = [example(text()) for _ in range(8)], [text() for _ in range(15)]
    model, *_ = fit_bias(deepcopy(starter.bias), list(map(example, texts)), [], Run(), afresh=False)
    assert area_under_the_curve(starter.bias) < 0.7 < 0.92 < area_under_the_curve(model)
    scores, truth = judged(test, model.probabilities([one.input for one in test]))
    assert f1_score(truth, scores > float(model.threshold)) > 0.8

    picked = [example(text, lambda label, score: random.random() < 0.1 and label != (score > 0.3)) for text in texts]
    assert 2 < sum(one.weights.sum() for one in picked) < 12
    assert depart(deepcopy(starter.bias), picked, FRESH_BIAS, silent) <= 0.25


def test_a_model_that_begins_afresh_gives_the_starters_reasons(starter, demo):
    afresh, passage = _untrained(starter.bias, starter.encoder, 0), starter.encoder.read(demo[0])
    assert not torch.allclose(afresh.word.weight, starter.bias.word.weight, atol=0.01)
    assert reasons_for(afresh, passage, [0, 1, 2]) == reasons_for(starter.bias, passage, [0, 1, 2]) != []


def test_held_out_articles_score_a_version_but_never_train_it(starter):
    def article(number, part):
        text = f"The ferry left dock {number} at noon. Its crooked, shameless owners cheated us {number} times."
        return document(text, part=part, labels=Labels(bias=[True, False]))  # the opposite of what the starter says

    articles = [article(number, part) for number, part in enumerate(["train"] * 8 + ["dev"] * 10 + ["test"] * 2)]
    bundle, measures = retrain(articles, starter, Codebook(), "quick", "test", Run())
    assert [not bundle.manifest.bias.saw_none_of([d]) for d in articles] == [d.part == "train" for d in articles]
    bias, edges, leaning = (m for m in measures if m.held_out)
    assert (bias.articles, edges.changed, leaning.changed) == (10, False, False)
    assert bias.before < 0.5 < bias.value
    assert bias.interval[0] > 0
    assert objections(measures) == []


@pytest.mark.parametrize(
    ("changes", "objection"),
    [
        ({"value": 0.5, "interval": (-0.019, 0.02)}, None),
        ({"value": 0.499}, "is lower"),
        ({"interval": (-0.02, 0.1)}, "may be over two points lower"),
        ({"value": None, "note": "too little"}, "too little"),
        ({"value": 0.1, "changed": False}, None),
        ({"value": 0.9, "before": None, "interval": None, "of_sameness": True}, None),
        ({"value": 0.8, "before": None, "interval": None, "of_sameness": True}, "under 85%"),
    ],
)
def test_the_gate(changes, objection):
    better = Measure("F1", 50, True, value=0.55, before=0.5, interval=(0.01, 0.1))
    found = objections([better, replace(better, **changes)])
    assert [objection in text for text in found] == [True] * bool(objection)


@given(st.lists(st.lists(st.tuples(*[st.sampled_from(["none", "a", "b"])] * 2), min_size=1), min_size=1))
def test_held_out_f1_against_scikit_learn(articles):
    predicted, true = zip(*(pair for answers in articles for pair in answers), strict=True)
    labels = sorted({*predicted, *true} - {"none"}) or ["a"]
    for average in ("micro", "macro"):
        expected = f1_score(true, predicted, labels=labels, average=average, zero_division=0)
        assert _f1_draws(articles, average == "macro")[0] == pytest.approx(expected)


def test_every_held_out_article_scores_and_by_its_blind_labels_alone(starter, monkeypatch):
    monkeypatch.setattr(starter, "analyze", lambda article: Prediction(bias=[0.9]))
    blind = Annotation(annotator="a", bias=[False])
    revised = Annotation(annotator="a", bias=[True], suggestions_shown=True, blind_submission=blind)
    annotations = [replace(blind, bias=[True])] * 500 + [revised] * 100 + [replace(revised, blind_submission=UNSET)] * 9
    articles = [document(f"Item {n}.", annotations=[a], labels=Labels(bias=[True])) for n, a in enumerate(annotations)]
    bias = measure(starter, None, articles, [], Codebook(), silent)[0]
    assert (bias.articles, bias.value) == (600, round(2 * 500 / (2 * 500 + 100), 4))


def test_edge_decisions_carry_over_to_other_articles_and_leave_the_other_edges(starter, demo):
    """The project holds that no event causes another."""

    def graph(extractor, article):
        return outlined(article, extract(extractor, starter.encoder.read(article)))

    def families(extractor):
        return Counter(edge.family for article in demo[4:] for edge in graph(extractor, article).relations)

    annotator, random = Annotator(lambda _, edge: edge[2] == "causal"), np.random.default_rng(0)
    articles = [document(f"{first.text}\n{second.text}") for first, second in combinations(demo[:4], 2)]
    reviewed = [annotator.review(article, graph(starter.extractor, article), random) for article in articles]
    retrained = deepcopy(starter.extractor)
    fit_extractor(retrained, starter.encoder, reviewed, Run())
    before, after = families(starter.extractor), families(retrained)
    assert before["causal"] >= 10
    assert after["causal"] < 0.6 * before["causal"]
    assert 0.7 < (after.total() - after["causal"]) / (before.total() - before["causal"]) < 1.3


def test_departure_never_scores_a_head_on_a_story_that_it_learnt_from(starter):
    articles = [document(f"Item {n}.", story=f"story {n // 2}") for n in range(18)]
    folds = folds_by_story(articles, 0)
    assert folds[::2] == folds[1::2]
    assert folds_by_story(articles[:10], 0) is None

    def train(head, numbers, run):
        head.centre[numbers] += 1  # a mark for each article that it learns from

    head = deepcopy(starter.bias)
    head.centre.zero_()
    departure = Departure(head, list(range(18)), train, silent)
    scored = dict(departure.held_out(folds))
    assert sorted(scored) == list(range(18))
    for number, on_the_way in scored.items():
        for share, point in zip(SHARES, on_the_way, strict=True):
            assert point.centre[:18].tolist() == [share * (fold != folds[number]) for fold in folds]
    assert departure.arrival(0.5).centre[:19].tolist() == [0.5] * 18 + [0]
