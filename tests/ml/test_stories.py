"""The model-labelled relations: the file, what it teaches, and how a graph is scored against it."""

import json
import lzma
from collections import Counter

import msgspec
import numpy as np
import pytest

from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.model_labelled import relations
from slantlab_ml.corpora.model_labelled.relations import Reading, Story, read_stories, readings
from slantlab_ml.document import Document, Prediction, Relation, Span
from slantlab_ml.errors import SlantlabError
from slantlab_ml.evaluation.stories import (
    MAIN_MENTIONS,
    Scored,
    evaluate_stories,
    graph_score,
    key_verdicts,
    order_verdicts,
    pooled,
    timeline_verdicts,
)
from slantlab_ml.events.corrections import indexed
from slantlab_ml.events.predict import SoftGraph
from slantlab_ml.events.story.sections import all_pairs
from slantlab_ml.manifest import STARTER
from slantlab_ml.progress import silent
from slantlab_ml.relations import CLASSES, FAMILY_OF, inverse
from slantlab_ml.sentences import split_sentences

TEXT = "A lockout caused the strike. Pickets marked the walkout. Talks followed."
WORDS = ["lockout", "strike", "Pickets", "walkout", "Talks"]
LOCKOUT, STRIKE, PICKETS, WALKOUT, TALKS = range(5)
EVENTS = [Span(TEXT.index(word), TEXT.index(word) + len(word)) for word in WORDS]
READING = Reading(
    "allsides",
    "made-up",
    "test",
    same=[[WALKOUT, STRIKE]],
    causes=[(LOCKOUT, STRIKE), (WALKOUT, TALKS)],
    contains=[(WALKOUT, PICKETS)],
    timeline=[[LOCKOUT], [STRIKE, PICKETS], [TALKS]],
    main=[STRIKE],
    events=[(event.start, event.end) for event in EVENTS],
)
STORY = Story(Document(id="made-up", text=TEXT, sentences=split_sentences(TEXT)), EVENTS, READING)


def test_the_file_is_whole_and_its_numbers_name_events():
    labelled = readings()
    assert Counter((reading.corpus, reading.part) for reading in labelled) == {
        ("allsides", "train"): 5112,
        ("emona", "train"): 170,
        ("emona", "test"): 80,
    }
    assert len({reading.id for reading in labelled}) == len(labelled)
    for reading in labelled:
        lists = [*reading.same, *reading.causes, *reading.contains, *reading.timeline, reading.main]
        assert {event for events in lists for event in events} <= set(range(reading.event_count or len(reading.events)))
        assert reading.events == sorted(set(reading.events))
        assert reading.id.startswith("basil") == (reading.part == "test")
        for groups in (reading.same, reading.timeline):
            assert sum(map(len, groups)) == len({event for group in groups for event in group}), reading.id


def test_a_link_is_certain_where_it_is_named_and_possible_between_other_mentions():
    pairs = STORY.example().pairs

    def known(first, second):
        return {
            family: set(kinds) for family, kinds in pairs[EVENTS[first], EVENTS[second]].items() if kinds != ("none",)
        }

    assert len(STORY.example().allowed(implied=False)[0]) == 10
    assert known(LOCKOUT, STRIKE) == {"causal": {"causes"}, "temporal": {"before"}}
    assert known(LOCKOUT, WALKOUT) == {"causal": {"causes", "none"}, "temporal": {"before"}}
    assert known(STRIKE, WALKOUT) == {"coreference": {"coreference"}, "temporal": {"overlap"}}
    assert known(PICKETS, WALKOUT) == {"subevent": {"contained_by"}, "temporal": {"overlap"}}
    assert known(STRIKE, PICKETS) == {"subevent": {"contains", "none"}, "temporal": {"overlap"}}
    assert known(LOCKOUT, TALKS) == {"temporal": {"before"}}
    assert STORY.example().roles == {"main": {EVENTS[STRIKE], EVENTS[WALKOUT]}, "on timeline": set(EVENTS)}


def scored(main=(0,) * 5, **kinds):
    pairs = all_pairs(5)
    relations = np.zeros((len(pairs), len(CLASSES)), dtype=np.float32)
    for kind, scores in kinds.items():
        for pair, score in scores.items():
            forward = kind if pair[0] < pair[1] else inverse(kind)
            relations[pairs.tolist().index(sorted(pair)), CLASSES.index((FAMILY_OF[kind], forward))] = score
    return Scored(STORY, SoftGraph(None, pairs, relations, np.array([main, main]).T))


def test_a_main_event_counts_once_or_else_for_each_mention():
    main = scored(main=(0.9, 0.1, 0.1, 0.8, 0.1))
    by_event, by_mention = (pooled([main], kind).score(0.5) for kind in ("main", MAIN_MENTIONS))
    assert (by_event.precision, by_event.recall, by_mention.precision, by_mention.recall) == (0.5, 1, 0.5, 0.5)


def test_shown_edges_and_timelines_are_judged_where_the_labels_speak():
    stray = Span(TEXT.index("marked"), TEXT.index("marked") + 6)
    edges = {
        (LOCKOUT, "causes", WALKOUT): True,
        (STRIKE, "caused_by", TALKS): False,
        (PICKETS, "contained_by", STRIKE): True,
        (STRIKE, "coreference", PICKETS): False,
        (TALKS, "after", WALKOUT): True,
        (TALKS, "before", LOCKOUT): False,
        (STRIKE, "before", PICKETS): None,
        (LOCKOUT, "before", 5): False,
    }
    relations = [Relation(source, target, FAMILY_OF[kind], kind) for source, kind, target in edges]
    made = Prediction(events=[*EVENTS, stray], relations=relations, key_relations=list(range(len(edges))))
    assert [verdict for _, verdict in key_verdicts(STORY, made)] == list(edges.values())
    made.timeline = [WALKOUT, LOCKOUT, PICKETS]
    assert timeline_verdicts(STORY, made) == [False, None, True]


def test_a_cause_counts_once_between_two_events_whichever_mentions_carry_it():
    causes = {(LOCKOUT, WALKOUT): 0.9, (LOCKOUT, STRIKE): 0.8, (TALKS, STRIKE): 0.7, (PICKETS, TALKS): 0.6}
    decisions = pooled([scored(causes=causes | {(STRIKE, TALKS): 0.2})], "causes")
    assert len(decisions.scores) == 4 * 3
    score = decisions.score(0.5)
    assert (score.precision, score.recall) == pytest.approx((1 / 3, 1 / 2))
    score = decisions.score(0.1)
    assert (score.precision, score.recall) == pytest.approx((2 / 4, 1))


def test_the_order_is_scored_on_pairs_in_different_steps():
    before = {(LOCKOUT, STRIKE): 0.9, (LOCKOUT, PICKETS): 0.2, (LOCKOUT, TALKS): 0.6, (TALKS, STRIKE): 0.7}
    assert np.mean(order_verdicts([scored(before=before | {(PICKETS, TALKS): 0.5, (STRIKE, PICKETS): 0.9})])) == 4 / 5


def test_a_graph_is_scored_by_its_edges_between_events():
    stray = Span(TEXT.index("marked"), TEXT.index("marked") + 6)
    lockout, strike, pickets, walkout, talks = EVENTS
    edges = [
        (lockout, strike, "causes"),
        (lockout, walkout, "causes"),
        (stray, talks, "causes"),
        (pickets, walkout, "contained_by"),
        (strike, walkout, "coreference"),
        (strike, pickets, "coreference"),
    ]
    graph = indexed({*EVENTS, stray}, {(a, b, FAMILY_OF[kind]): (kind, None) for a, b, kind in edges})
    found = {kind: graph_score([STORY], [graph], kind) for kind in ("causes", "contains", "coreference")}
    assert {kind: (score.precision, score.recall) for kind, score in found.items()} == {
        "causes": (0.5, 0.5),
        "contains": (1, 1),
        "coreference": (0.5, 1),
    }


def test_labels_meet_their_texts_and_a_missing_text_is_named(write, tmp_path, monkeypatch):
    def label(*lines):
        file = write("relations.jsonl.xz", lzma.compress(msgspec.json.Encoder().encode_lines(lines)))
        monkeypatch.setattr(relations, "RELATIONS", file)

    tokens = [{"start_char": start, "end_char": end, "label": "event"} for start, end in reversed(READING.events)]
    sentence = {"sentence_text": TEXT, "sentence_start": 0, "tokens_dicts_list": tokens}
    write("moral_basil_annotations/basil_1.json", json.dumps({"sentences": [sentence]}))
    write("data/splits/media/train.tsv", "ID\tbias\nmade-up\t1\n")
    blank = dict.fromkeys(("title", "source", "url", "date", "source_url", "topic"), "")
    write("data/jsons/made-up.json", json.dumps(blank | {"ID": "made-up", "content_original": TEXT, "bias": 1}))
    in_emona = msgspec.structs.replace(READING, corpus="emona", id="basil_1.json", events=[], event_count=5)

    label(READING, in_emona)
    found = [(part, list(map(story.document.quote, story.events))) for part, story in read_stories(tmp_path)]
    assert found == [("test", WORDS)] * 2

    label(msgspec.structs.replace(in_emona, event_count=6))
    with pytest.raises(SlantlabError, match=r"lacks the article basil_1\.json of emona, or has another version"):
        list(read_stories(tmp_path))


def test_the_starter_is_scored_in_both_directions_of_each_pair():
    starter = Bundle.load(STARTER, silent)
    scores = Scored.of(starter.extractor, starter.encoder, STORY)
    found = {kind: scores.probabilities(kind) for kind in ("coreference", "causes", "before")}
    assert np.array_equal(found["coreference"], found["coreference"].T)
    assert found["causes"][LOCKOUT, STRIKE] > found["causes"][STRIKE, LOCKOUT] > 0
    assert (found["before"] + found["before"].T).max() <= 1
    table = evaluate_stories(starter.extractor, starter.encoder, [STORY], [STORY], silent)
    assert "1 model-labelled test article" in str(table)
    assert len(table.rows) == 15
