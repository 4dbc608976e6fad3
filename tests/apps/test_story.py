"""An article's story on its page, in the workbench's data and in storage, as people correct it."""

import json
import re

import msgspec
import pytest
from msgspec.structs import replace

from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.maps.story import story_of
from slantlab_annotations.predictions import analysis
from slantlab_annotations.predictions.packing import pack, unpack
from slantlab_annotations.versions.store import serving_version
from slantlab_ml.checks import check_document
from slantlab_ml.document import Labels, Prediction, Relation, Span
from slantlab_ml.errors import SlantlabError
from tests.apps.conftest import PAGES, configure, documents
from tests.samples import document, jsonl

TEXT = "The Gazette <b>sacked</b> an editor. Staff then struck for days. The walkout ended. Talks resumed."


def at(words):
    return Span(TEXT.index(words), TEXT.index(words) + len(words))


SACKED, STRUCK, WALKOUT, ENDED, RESUMED = range(5)
MADE = Prediction(
    bias=[0.1] * 4,
    events=[at("sacked"), at("struck"), at("walkout"), at("ended"), at("resumed")],
    relations=[
        Relation(SACKED, STRUCK, "causal", "causes", 0.9),
        Relation(STRUCK, WALKOUT, "coreference", "coreference", 0.95),
        Relation(STRUCK, RESUMED, "temporal", "before", 0.95),
        Relation(ENDED, RESUMED, "causal", "caused_by", 0.3),
    ],
    main=[0.7, 0.9, 0.9, 0.05, 0.4],
    phrases=[
        [at("Gazette <b>sacked"), at("editor")],
        [at("Staff"), at("struck for days")],
        [at("walkout")],
        [at("walkout ended")],
        [at("Talks resumed")],
    ],
    timeline=[SACKED, STRUCK, RESUMED],
    key_relations=[0, 1, 2],
)
OF_THE_FIRST_RELEASE = replace(MADE, main=[], phrases=[], timeline=[], key_relations=[])


def said(event):
    return f"{event.before}[{event.word}]{event.after}"


def told(prediction=MADE, **labels):
    story = story_of(document(TEXT, prediction=prediction, labels=Labels(**labels)))
    edges = [(edge.source.word, edge.wording, edge.target.word) for edge in story.key_edges]
    return story, [event.word for event in story.timeline], edges


def test_the_story_as_the_model_tells_it():
    story, timeline, edges = told()
    assert list(map(said, story.main)) == [
        "Staff [struck] for days",
        "Gazette <b>[sacked] editor",
        "Talks [resumed]",
        "walkout [ended]",
    ]
    assert timeline == ["sacked", "struck", "resumed"]
    assert edges == [
        ("sacked", "causes", "struck"),
        ("struck", "before", "resumed"),
        ("struck", "same event as", "walkout"),
    ]
    assert story.other_edges == 1


def test_peoples_decisions_replace_the_models():
    decided = [Relation(SACKED, STRUCK, "causal", "none"), Relation(WALKOUT, RESUMED, "temporal", "after")]
    decided.append(Relation(STRUCK, RESUMED, "temporal", "none"))
    _, timeline, edges = told(events=MADE.events, relations=decided)
    assert timeline == ["sacked", "resumed", "struck"]
    assert edges == [("resumed", "before", "walkout"), ("struck", "same event as", "walkout")]

    story, timeline, edges = told(rejected_events=[at("resumed")], not_content=[0])
    assert (timeline, edges) == (["struck"], [("struck", "same event as", "walkout")])
    assert [event.word for event in story.main] == ["struck", "ended"]


def test_a_prediction_is_stored_whole_and_the_first_releases_still_opens():
    assert unpack(pack(MADE)) == MADE
    released = msgspec.msgpack.encode(msgspec.msgpack.decode(pack(MADE))[:8])
    assert unpack(released) == OF_THE_FIRST_RELEASE
    story, timeline, edges = told(OF_THE_FIRST_RELEASE)
    assert (story.main, timeline, len(edges), story.other_edges) == ([], [], 3, 1)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"main": [0.5]}, "an entry for each of the 5"),
        ({"main": [2.0] * 5}, "no probability"),
        ({"phrases": [[Span(0, 999)]] * 5}, "the phrase from 0 to 999"),
        ({"timeline": [0, 0]}, "`timeline` names something twice"),
        ({"timeline": list(range(101))}, "over 100 events"),
        ({"timeline": [-1]}, "`timeline` names"),
        ({"key_relations": [4]}, "`key_relations` names"),
    ],
)
def test_a_story_that_does_not_fit_its_graph_is_refused(fields, message):
    with pytest.raises(SlantlabError, match=message):
        check_document(document(TEXT, prediction=replace(MADE, **fields)))


@pytest.fixture
def article(project, add_articles):
    [article] = add_articles(None, text=TEXT, source="Gazette")
    analysis.store(article, serving_version(project), MADE)
    return article


def test_the_page_tells_it_as_text_and_an_export_reads_back(project, member, article, write):
    page = member("reader").get(f"{PAGES}articles/{article.pk}/").text
    card = re.search(r'id="story".*?</section>', page, re.DOTALL)[0]
    assert "Gazette &lt;b&gt;<strong>sacked</strong> editor" in card
    assert (card.count("<em>"), page.count("<em>"), "with the 1 that is less sure" in card) == (3, 3 + 4, True)
    exported = write("export.jsonl", jsonl(*msgspec.to_builtins(documents(project))))
    assert [again.prediction for again in read_documents([exported])] == [replace(MADE, model="starter")]


def test_phrases_give_no_outlet_away_and_no_graph_is_sent_unless_it_is_reviewed(project, member, article):
    annotator = member("annotator")
    work = annotator.take()
    assert (work["prediction"]["key_relations"], len(work["prediction"]["phrases"])) == ([0, 1, 2], 5)
    assert "Gazette" not in json.dumps(work)
    configure(project, graph_review=False)
    assert not any(map(annotator.take()["prediction"].get, Prediction.GRAPH_FIELDS))


def test_someone_who_may_label_blind_is_not_told_the_story(project, member, article):
    configure(project, blind_share=0.5)
    assert 'id="story"' not in member("reviewer").get(f"{PAGES}articles/{article.pk}/").text
