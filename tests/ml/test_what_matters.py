"""What a reader is told about a graph: phrases, key edges, and nothing from the page around the story."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slantlab_ml.corpora.gum import read_gum
from slantlab_ml.document import Prediction, Relation, Span
from slantlab_ml.events.boilerplate import is_boilerplate
from slantlab_ml.events.key_relations import MOST, event_clusters, key_relations
from slantlab_ml.events.phrases import phrases
from slantlab_ml.events.trees import RELATIONS, Trees, written_words
from slantlab_ml.relations import FAMILY_OF
from slantlab_ml.select.doubt import edges_to_check
from tests.samples import document


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("A/3/det judge/3/nsubj *struck down/3/compound:prt the/6/det rule/3/obj", "judge struck down rule"),
        ("Obama/3/nsubj didn't/3/aux *sign it/3/obj today/3/obl:unmarked", "Obama didn't sign it"),
        ("She/4/nsubj will/4/aux not/4/advmod run/4/other or/6/other *serve/4/conj", "She will not serve"),
        ("She/2/nsubj refused/2/other to/4/mark *resign/2/xcomp", "She refused to resign"),
        ("He/2/nsubj urged/2/other Congress/2/obj to/5/mark *act/2/xcomp", "He urged Congress to act"),
        ("The/2/det mayor/2/other who/4/nsubj *quit/2/acl:relcl", "mayor quit"),
        ("He/3/nsubj was/3/aux set/3/other but/5/other *cut/3/conj it/5/obj", "He cut it"),
        ("He/3/nsubj was/3/aux held/3/other and/5/other *charged/3/conj", "He was charged"),
        ("A/2/det cut/2/other that/5/obj she/5/nsubj *promised/2/acl:relcl", "cut she promised"),
        ("Judge/2/nmod:desc Ann/4/nsubj Lee/4/other *ruled", "Ann Lee ruled"),
        ("No/2/det senator/3/nsubj *objected", "No senator objected"),
        ("If/3/mark talks/3/nsubj *fail", "If talks fail"),
        ("Trump's/2/nmod:poss *firing of/4/case Comey/2/nmod", "Trump's firing of Comey"),
        ("Police/2/nsubj *said that/5/mark he/5/nsubj left/2/ccomp", "Police said"),
        ("U.S./2/compound troops/4/nsubj were/4/aux *hit by/6/case fire/4/obl:agent", "U.S. troops were hit by fire"),
    ],
)
def test_a_phrase_keeps_who_did_what_and_whether_they_did(tree, expected):
    """Each word is written with the number of its head and its relation. The event has a star."""
    rows = [[*word.split("/"), number, "other"][:3] for number, word in enumerate(tree.split(), 1)]
    article = document(" ".join(form.lstrip("*") for form, _, _ in rows))
    found = written_words(article, [Span(0, len(article.text))])
    trees = Trees(found, [int(head) - 1 for _, head, _ in rows], [relation for _, _, relation in rows])
    events = [word for word, (form, _, _) in zip(found, rows, strict=True) if form[0] == "*"]
    assert list(map(article.phrase, phrases(article, trees, events))) == [expected]


@given(st.lists(st.tuples(st.integers(0, 7), st.sampled_from(RELATIONS)), min_size=8, max_size=8))
def test_any_tree_gives_each_event_a_phrase_that_holds_it(arcs):
    article = document("They did not want to end the talks")
    found = written_words(article, article.sentences)
    trees = Trees(found, *map(list, zip(*arcs, strict=True)))
    for event, phrase in zip(found, phrases(article, trees, found), strict=True):
        assert any(stretch.start <= event.start and event.end <= stretch.end for stretch in phrase)
        assert phrase == sorted(phrase)


def test_gums_tokens_become_written_words(write, tmp_path):
    rows = ["1-2 Ann's _ _", "1 Ann 3 nmod:poss", "2 's 1 case", "3 boat 6 nsubj:pass"]
    rows += ["4-5 wasn't _ _", "4 was 6 aux:pass", "5 n't 6 advmod", "6 sold 0 root", "7 . 6 punct"]
    lines = ["\t".join([*row[:2], *"____", *row[2:], "_", "_"]) for row in map(str.split, rows)]
    write("gum/dep/GUM_made_up.conllu", "\n".join(lines))
    write("gum/splits.md", "## train\nGUM_made_up\n")
    [text] = read_gum(tmp_path, "train")
    forms = list(map(text.document.quote, text.trees.words))
    assert list(zip(forms, map(forms.__getitem__, text.trees.heads), text.trees.relations, strict=True)) == [
        ("Ann's", "boat", "nmod:poss"),
        ("boat", "sold", "nsubj"),
        ("wasn't", "sold", "aux"),
        ("sold", "sold", "other"),
    ]


def test_the_starter_words_events_as_a_reader_would(starter):
    article = document("On Monday a federal judge in Ohio struck down the rule. The governor will not appeal.")
    made = starter.analyze(article)
    said = dict(zip(map(article.quote, made.events), map(article.phrase, made.phrases), strict=True))
    assert said["struck"].startswith("federal judge")
    assert (said["struck"].endswith("struck down rule"), said["appeal"]) == (True, "governor will not appeal")


BOILERPLATE = [
    "Sign up for our weekly briefing.",
    "CLICK HERE TO GET THE APP",
    "Story continues below",
    "(Photo: Harbour Gazette)",
    "READ MORE: Council delays the vote",
    "Wire services contributed to this report.",
    "Follow the city desk on Twitter.",
    "Copyright 2026 Harbour Gazette. All rights reserved.",
    "Get the news delivered to your inbox.",
]
STORY = [
    "Thousands tried to sign up for insurance.",
    "Subscribers cancelled after the editorial ran.",
    "“Sign up for the union today,” she told the drivers.",
    "Related charges were dropped.",
    "More people voted than in 2020.",
    "Photos of the wreck spread online.",
    "Advertisements for the candidate began on Monday.",
    "The drought contributed to this year's prices.",
]


def test_boilerplate_is_told_from_reporting():
    assert [sentence for sentence in [*BOILERPLATE, *STORY] if is_boilerplate(sentence)] == BOILERPLATE


def test_boilerplate_is_never_an_event(starter, demo):
    article = document("\n\n".join([demo[4].text, *BOILERPLATE]))
    assert len(events := starter.analyze(article).events) > 10
    assert events[-1].end <= len(demo[4].text)


def predicted(text, edges, **fields):
    article = document(text)
    events = [word for word in written_words(article, article.sentences) if article.quote(word) != "and"]
    place = {article.quote(event): index for index, event in enumerate(events)}
    relations = [Relation(place[a], place[b], FAMILY_OF[kind], kind, score) for a, kind, b, score in edges]
    fields["main"] = [fields.get("main", {}).get(word, 0.9) for word in place]
    fields["timeline"] = [place[word] for word in fields.get("timeline", ())]
    return article, Prediction(events=events, relations=relations, **fields)


def test_key_edges_are_sure_central_and_tell_something():
    shown = [
        ("lockout", "causes", "strike", 0.9),
        ("strike", "coreference", "walkout", 0.95),
        ("said", "causes", "anger", 0.9),
        ("walkout", "before", "talks", 0.95),
    ]
    hidden = [
        ("lockout", "causes", "walkout", 0.8),  # the same two events again
        ("lockout", "before", "talks", 0.99),  # no step of the timeline
        ("strike", "overlap", "anger", 0.99),
        ("strike", "contains", "said", 0.99),
        ("lockout", "causes", "anger", 0.3),
        ("rain", "causes", "delay", 0.99),
        ("talks", "coreference", "Talks", 0.99),
    ]
    text = ", and ".join(["lockout", "strike", "walkout", "said", "anger", "talks", "rain", "delay", "Talks"])
    article, made = predicted(text, shown + hidden, main={"rain": 0.01, "delay": 0.01}, timeline=["walkout", "talks"])
    assert key_relations(article, made) == list(range(len(shown)))
    assert key_relations(article, made, [1, 1, 1, 1, 0.5, 1, 1, 1, 1]) == [0, 1, 3]  # the anger may be no event
    assert event_clusters(made) == [0, 1, 1, 3, 4, 5, 6, 7, 5]
    doubtful = edges_to_check(article, made)
    assert (len(shown) + 4 in doubtful, len(shown) + 3 in doubtful) == (True, False)


def test_a_crowded_graph_shows_twenty_edges_the_surest_of_each_family():
    names, kinds = [f"event{number}" for number in range(160)], ["causes", "contains", "coreference", "before"]
    edges = [(names[2 * n], kinds[n % 4], names[2 * n + 1], 0.9 + n / 1000) for n in range(80)]
    article, made = predicted(", and ".join(names), edges, timeline=names)
    chosen = key_relations(article, made)
    assert len(chosen) == MOST
    assert {76, 77, 78, 79} <= set(chosen) <= set(range(48, 80))
