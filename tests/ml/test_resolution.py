import pytest

from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Annotation, Relation, Span
from slantlab_ml.study.resolution import FROM_FILE, resolve
from tests.samples import document

ARTICLE = document("Talks failed and drivers struck.")
FAILED, STRUCK = Span(6, 12), Span(25, 31)


def vote(label, **conditions):
    return Annotation(bias=[label], **conditions)


@pytest.mark.parametrize(
    ("votes", "label", "untouched"),
    [
        ([vote(True), vote(True), vote(False)], True, []),
        ([vote(True), vote(False)], None, []),
        ([vote(None), vote(False)], False, []),
        ([vote(True), vote(True), vote(False, adjudicated=True)], False, []),
        ([vote(True, annotator=FROM_FILE), vote(False)], False, []),
        ([vote(True, annotator=FROM_FILE), vote(False, untouched=[0])], True, []),
        ([vote(True, untouched=[0]), vote(None)], True, [0]),
    ],
)
def test_sentences(votes, label, untouched):
    labels = resolve(votes, ARTICLE, Codebook())
    assert (labels.bias, labels.untouched) == ([label], untouched)


def test_an_edge_is_the_same_from_either_end():
    votes = [
        Annotation(events=[FAILED, STRUCK], relations=[Relation(0, 1, "causal", "causes")]),
        Annotation(events=[STRUCK, FAILED], relations=[Relation(0, 1, "causal", "caused_by")]),
        Annotation(events=[FAILED, STRUCK], relations=[Relation(0, 1, "causal", "none")]),
    ]
    assert resolve(votes, ARTICLE, Codebook()).relations == [Relation(0, 1, "causal", "causes")]


def test_a_rejected_event_takes_its_edges_along():
    linked = Annotation(events=[FAILED, STRUCK], relations=[Relation(0, 1, "causal", "causes")])
    labels = resolve([linked, *[Annotation(rejected_events=[STRUCK])] * 2], ARTICLE, Codebook())
    assert (labels.events, labels.rejected_events, labels.relations) == ([FAILED], [STRUCK], [])
