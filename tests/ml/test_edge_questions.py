import numpy as np
import pytest

from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Labels, Prediction, Relation, SampledPair, Span
from slantlab_ml.events.predict import extract
from slantlab_ml.retrain.tasks import tasks_of
from slantlab_ml.select.edge_questions import BANDS, FOR_AN_ARTICLE, candidates, to_score, to_teach
from tests.samples import document


@pytest.fixture
def pairs(starter, demo):
    return candidates(starter.extractor, extract(starter.extractor, starter.encoder.read(demo[0])))


def test_the_samples_weights_give_totals_without_bias(pairs):
    draws = [to_score(pairs, np.random.default_rng(seed)) for seed in range(500)]
    assert all(sum(question.weight for question in drawn) == pytest.approx(len(pairs)) for drawn in draws)
    causes = [sum(question.weight for question in drawn if question.type == "causes") for drawn in draws]
    assert np.mean(causes) == pytest.approx(sum(question.type == "causes" for question in pairs), rel=0.08)
    assert min(question.chance for question in pairs) >= BANDS[0]


def test_teaching_questions_are_doubtful_and_about_different_words(pairs):
    chosen = to_teach(pairs)
    assert len({event for question in chosen for event in (question.source, question.target)}) == 2 * FOR_AN_ARTICLE
    assert chosen[0] == min(pairs, key=lambda question: abs(question.chance - 0.5))


def test_a_link_is_scored_between_events_and_by_its_weight():
    first, second, again = events = [Span(0, 1), Span(2, 3), Span(4, 5)]
    said = [Relation(0, 1, "causal", "causes", 0.9), Relation(1, 2, "coreference", "coreference", 0.9)]
    labels = Labels(
        events=events, relations=[Relation(0, 2, "causal", "causes"), Relation(0, 1, "subevent", "contains")]
    )
    sample = [SampledPair(first, again, "causal", 1), SampledPair(first, second, "subevent", 2.5)]
    [task] = [task for task in tasks_of(Codebook()) if task.head == "extractor"]
    found = task.pairs(Prediction(events=events, relations=said), document("a b c", labels=labels, edge_sample=sample))
    assert found == [("causes", "causes")] * 2 + [("none", "contains")] * 5
