"""The starter as shipped."""

import shutil

import numpy as np
import pytest

from slantlab_ml.bias.inputs import BiasInput
from slantlab_ml.bundle import Bundle
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.predict import extract
from slantlab_ml.events.story.sections import LONGEST
from slantlab_ml.manifest import STARTER
from slantlab_ml.select.doubt import doubtful_sentences, doubts
from tests.samples import document


def test_loaded_wording_scores_above_a_plain_account_of_the_same_news(starter, demo):
    plain, loaded = starter.analyze(demo[0]), starter.analyze(demo[1])
    assert np.mean(loaded.bias) > 2 * np.mean(plain.bias)


def test_the_graph_of_a_plain_story(starter, demo):
    article = demo[4]
    made = starter.analyze(article)
    events = [article.quote(event) for event in made.events]
    edges = {(events[edge.source], edge.type, events[edge.target]) for edge in made.relations}
    assert {"struck", "closed", "damaged", "evacuated"} <= set(events)
    assert ("closed", "caused_by", "damaged") in edges


@pytest.mark.parametrize("text", ["?", "The blue sky.", "😀 café", "x" * 3000])
def test_articles_with_few_events_or_none(starter, text):
    made = starter.analyze(document(text))
    assert len(made.bias) == 1
    assert 0 < made.bias[0] < 1


def test_a_very_long_article_is_read_to_its_end(starter, demo):
    article = document("\n\n".join(d.text for d in demo * 45))
    assert len(article.text.split()) > 20_000
    extraction = extract(starter.extractor, starter.encoder.read(article))
    made = starter.analyze(article)
    assert len(made.bias) == len(article.sentences)
    assert np.isfinite(made.bias).all()
    assert made.events[-1].start >= article.sentences[-2].start
    assert len(extraction.soft.pairs) <= LONGEST * len(made.events)
    assert len(made.key_relations) <= 20


def test_scores_do_not_depend_on_batch_mates(starter, demo):
    passages = [starter.encoder.read(article) for article in demo[:3]]
    inputs = [BiasInput.of(p, extract(starter.extractor, p), starter.bias.settings) for p in passages]
    together = starter.bias.read_articles(inputs).sentence_logits.detach().cpu()
    np.testing.assert_allclose(together, starter.bias.logits(inputs), atol=1e-4)


def test_a_saved_model_predicts_the_same(starter, demo, tmp_path):
    starter.save(tmp_path / "model")
    assert Bundle.load(tmp_path / "model").analyze(demo[0]) == starter.analyze(demo[0])


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("bias.safetensors", lambda data: data[:999], "bias.safetensors is missing or damaged"),
        ("manifest.json", lambda data: data[:99], "manifest.json is damaged"),
        ("manifest.json", lambda data: data.replace(b'"format": 2', b'"format": 99'), "saved by a newer Slantlab"),
        ("manifest.json", lambda data: data.replace(b'print": "', b'print": "0'), "trained on other weights"),
    ],
)
def test_a_damaged_model_is_named(tmp_path, name, damage, message):
    folder = shutil.copytree(STARTER, tmp_path / "model")
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(SlantlabError, match=message):
        Bundle.load(folder)


def test_doubt_peaks_at_the_threshold():
    assert doubts([0.25, 0.0, 1.0], 0.25) == pytest.approx([1, 0, 0])
    assert doubtful_sentences([0.5, 0.3, 0.9, 0.01], 0.25) == [1]
