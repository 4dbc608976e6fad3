import numpy as np
import pytest
import torch
from lime.lime_text import LimeTextExplainer
from msgspec.structs import replace

from slantlab_ml.bias.inputs import BiasInput
from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Graph, Labels, Relation, Span
from slantlab_ml.errors import SlantlabError
from slantlab_ml.evaluation.explanations import Explained, faithfulness
from slantlab_ml.events.corrections import corrected
from slantlab_ml.events.predict import extract
from slantlab_ml.explain.bias import Rescorer, explain_bias
from slantlab_ml.explain.explanation import LEVELS
from slantlab_ml.explain.leaning import draw_masks, explain_leaning, regress, removable_at, subject_of
from slantlab_ml.leaning.inputs import Units
from slantlab_ml.leaning.predict import probabilities
from slantlab_ml.manifest import STARTER
from slantlab_ml.progress import silent
from tests.samples import document


def blanked(text, features, mask):
    letters = list(text)
    for feature, kept in zip(features, mask, strict=True):
        for span in [] if kept else feature.spans:
            letters[span.start : span.end] = " " * (span.end - span.start)
    return "".join(letters)


def units_left(subject, rest):
    """A unit goes with the last of the words that the model reads, or with all its text if it had none."""

    def has_words(text, edu):
        return any(subject.units.lexicon.words(text[edu.start : edu.end]))

    return [
        edu
        for edu in subject.edus
        if (has_words(rest.text, edu) if has_words(subject.text, edu) else rest.text[edu.start].strip())
    ]


@pytest.mark.parametrize("level", [level for level in LEVELS if level != "structure"])
def test_a_samples_score_is_the_models_on_what_remains(starter, demo, level):
    subject = subject_of(starter, demo[0])
    removable = removable_at(subject, level, 50, 0, silent)
    masks = np.vstack([draw_masks(len(removable.features), 8, 1), np.zeros(len(removable.features), dtype=bool)])
    for mask, score in zip(masks, removable.score(masks), strict=True):
        rest = replace(demo[0], text=blanked(subject.text, removable.features, mask))
        units = Units.of(starter.leaning.lexicon(), rest, units_left(subject, rest), None)
        np.testing.assert_allclose(score, probabilities(starter.leaning, [units])[0], atol=1e-5)


@pytest.mark.parametrize("level", ["edus", "words"])
def test_a_model_on_the_encoders_states_reads_every_sample_again(demo, level):
    bundle, article = Bundle.load(STARTER), document(demo[0].text[:600])
    bundle.leaning.settings = replace(bundle.leaning.settings, contextual=True)
    torch.nn.init.normal_(bundle.leaning.from_context.weight, generator=torch.Generator().manual_seed(0))
    removable = removable_at(subject := subject_of(bundle, article), level, 50, 0, silent)
    masks = np.random.default_rng(0).random((3, len(removable.features))) < 0.6
    for mask, score in zip(masks, removable.score(masks), strict=True):
        rest = replace(article, text=blanked(article.text, removable.features, mask))
        rest.sentences = [sentence for sentence in rest.sentences if rest.quote(sentence).strip()]
        edus = units_left(subject, rest)
        units = Units.of(bundle.leaning.lexicon(), rest, edus, bundle.encoder.read(rest))
        np.testing.assert_allclose(score, probabilities(bundle.leaning, [units])[0], atol=1e-5)
    assert np.isfinite(removable.score(np.zeros_like(masks))).all()


def test_removing_an_arc_zeroes_that_marginal_alone(starter, demo):
    subject, model, heads = subject_of(starter, demo[0]), starter.leaning, starter.analyze(demo[0]).tree
    masks = draw_masks(len(heads), 6, 0)
    for mask, score in zip(masks, subject.in_tree().score(masks), strict=True):
        with torch.no_grad():
            units, present = model.encode_units([subject.units])
            structure = model.structure(units, present)
            for unit in np.flatnonzero(~mask):
                (structure.roots[0] if heads[unit] < 0 else structure.arcs[0, heads[unit]])[unit] = 0
            vector = model.pooled(units, structure.arcs, structure.roots)
        np.testing.assert_allclose(score, probabilities(model, [subject.units], vector)[0], atol=1e-6)


def test_the_same_samples_give_stock_limes_saliencies():
    words, seen = list("abcdefgh"), []

    def classify(texts):
        masks = np.array([[word in text.split() for word in words] for text in texts])
        first = 1 / (1 + np.exp(masks @ np.linspace(-1, 1, 8) - masks[:, 0] * masks[:, 1]))
        seen.extend([masks, np.stack([first, 1 - first], axis=1)])
        return seen[-1]

    stock = LimeTextExplainer(random_state=0, feature_selection="none").explain_instance(" ".join(words), classify)
    np.testing.assert_allclose(regress(*seen)[0][:, 1], [dict(stock.as_list())[word] for word in words], atol=1e-4)
    lost = (~draw_masks(8, 8001, 0)).sum(axis=1)
    assert np.bincount(lost).tolist() == pytest.approx([1, *[1000] * 8], rel=0.1)


@pytest.mark.parametrize("level", LEVELS)
def test_every_level_is_repeatable_and_points_into_the_text(starter, demo, level):
    first, again, other = (explain_leaning(starter, demo[0], level, 60, seed) for seed in (3, 3, 4))
    assert first == again
    assert first.features != other.features or len(first.features) == 1
    assert first.probabilities == pytest.approx(starter.analyze(demo[0]).leaning, abs=2e-4)
    for feature in first.quoting(demo[0].text).features:
        assert list(feature.saliency) == ["left", "center", "right"]
        assert feature.text == feature.text.strip() != ""
        if feature.kind != "arc":
            assert {demo[0].quote(span).casefold() for span in feature.spans} == {feature.text.casefold()}


@pytest.mark.parametrize(
    ("level", "repeats", "note"),
    [("entities", 20, "no named entities"), ("markers", 20, "no discourse markers"), ("edus", 1, "too short")],
)
def test_an_article_without_features_says_so(starter, level, repeats, note):
    made = explain_leaning(starter, document("The rain fell hard. " * repeats), level)
    assert made.features == []
    assert note in made.note


def test_removing_salient_units_first_hurts_more_than_removing_any(starter, demo):
    explained = [Explained(subject_of(starter, d), explain_leaning(starter, d, "edus", 200)) for d in demo]
    area, control = faithfulness(explained, np.array([item.predicted for item in explained]))
    assert area[0] < control[0] - 10


@pytest.mark.parametrize(("gone", "sentence", "afterwards"), [(" shameless", 1, 1), ("Talks failed. ", 1, 0)])
def test_leaving_text_out_of_a_sentence_equals_a_run_from_scratch(starter, gone, sentence, afterwards):
    text = "Talks failed. Drivers protested the shameless deal and the mayor resigned. Buses stopped."
    start, rescorer = text.index(gone), Rescorer(starter, document(text), Labels())
    span = Span(text.index(gone.strip()), text.index(gone.strip()) + len(gone.strip()))
    graph = corrected(rescorer.graph, Labels(rejected_events=[span]))
    events = [Span(e.start - len(gone), e.end - len(gone)) if e.start > start else e for e in graph.events]
    passage = starter.encoder.read(document(text.replace(gone, "")))
    moved = Graph(events=events, relations=graph.relations)
    given = BiasInput.of(passage, extract(starter.extractor, passage), starter.bias.settings, moved)
    assert rescorer.without_text(sentence, span) == pytest.approx(
        starter.bias.probabilities([given])[afterwards], abs=1e-5
    )


def test_a_sentence_is_explained_by_words_sentences_and_its_corrected_edges(starter):
    article = document("Talks failed. Drivers protested the shameless, corrupt deal. Buses stopped.")
    plain = explain_bias(starter, article, 1).quoting(article.text)
    assert plain.probabilities["biased"] == pytest.approx(starter.analyze(article).bias[1], abs=1e-4)
    by_word = {feature.text: feature.saliency["biased"] for feature in plain.features if feature.kind == "word"}
    assert min(by_word["shameless"], by_word["corrupt"]) > max(by_word["Drivers"], by_word["the"], 0)
    assert [f.text for f in plain.features if f.kind == "sentence"] == ["Talks failed.", "Buses stopped."]

    added = Labels(events=[Span(6, 12), Span(22, 31)], relations=[Relation(0, 1, "subevent", "contains")])
    fixed = explain_bias(starter, article, 1, added).quoting(article.text)
    [edge] = [feature for feature in fixed.features if feature.text == "failed contains protested"]
    assert edge.saliency["biased"] != 0
    assert fixed.probabilities["biased"] - edge.saliency["biased"] == pytest.approx(
        plain.probabilities["biased"], abs=2e-4
    )
    with pytest.raises(SlantlabError, match="has 3 sentences"):
        explain_bias(starter, article, 3)
