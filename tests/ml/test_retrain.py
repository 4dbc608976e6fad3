import numpy as np
from msgspec.structs import replace

from slantlab_ml.bias.train import UNTOUCHED_WEIGHT, BiasExample
from slantlab_ml.document import Annotation, Labels, Relation
from slantlab_ml.events.corrections import corrected, edges_by_span
from slantlab_ml.events.predict import extract
from slantlab_ml.retrain import retrain
from slantlab_ml.retrain.split import split
from slantlab_ml.training.loop import Run
from tests.samples import document


def labelled(count, **annotation):
    made = {"labels": Labels(bias=[True, False]), "annotations": [Annotation(**annotation)]}
    return [document(f"Item {number}.", story=f"story {number // 3}", **made) for number in range(count)]


def test_held_out_stories_are_whole_and_disjoint():
    parts = split(labelled(120), set())
    stories = [{d.story for d in part} for part in (parts.train, parts.validation, parts.test)]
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
    bundle, measures = retrain(demo[:1], starter, ["left", "center", "right"], "quick", "test", Run())

    assert [(m.name, m.before, m.value, m.held_out) for m in measures] == [
        ("Sentence labels learnt", 0, 1, False),
        ("Edge labels learnt", 0, 1, False),
    ]
    old, new = ([model.analyze(article) for article in demo[1:]] for model in (starter, bundle))
    assert np.corrcoef(*(np.concatenate([made.bias for made in side]) for side in (old, new)))[0, 1] > 0.9
    kept, edges = ({(n, *key) for n, made in enumerate(side) for key in edges_by_span(made)} for side in (old, new))
    assert len(kept & edges) > 0.75 * len(kept | edges)
