"""What a map shows, and that nothing on it overlaps."""

import random
from itertools import combinations
from xml.etree import ElementTree

import pytest

from slantlab_annotations.maps.content import Extent, map_of
from slantlab_annotations.maps.drawing import drawn
from slantlab_annotations.maps.layout import laid_out
from slantlab_ml.document import Labels, Prediction, Relation, Span
from slantlab_ml.relations import FAMILY_OF, TYPES
from tests.apps.conftest import API, EVENTS, configure
from tests.samples import document


def graph_of(count, edges, **fields):
    """Its events are the words e00, e01 and so on, ten to a sentence."""
    text = " ".join(f"E{n:02}{'.' if n % 10 == 9 else ','}" for n in range(count))
    relations = [Relation(a, b, FAMILY_OF[kind], kind, 0.9) for a, kind, b in edges]
    events, main = [Span(5 * n, 5 * n + 3) for n in range(count)], [1 - n / count for n in range(count)]
    prediction = Prediction(
        events=events, relations=relations, main=main, key_relations=[*range(len(edges))][:20], **fields
    )
    return document(text, prediction=prediction)


def links_of(story):
    return {(link.source, link.type, link.target, link.state) for link in story.links}


def overlap(one, other):
    across = one.x < other.x + other.width and other.x < one.x + one.width
    return across and one.y < other.y + other.height and other.y < one.y + one.height


def test_mentions_merge_parts_nest_and_time_runs_down():
    edges = [
        (0, "coreference", 5),
        (1, "causes", 5),
        (0, "contains", 2),
        (3, "after", 4),
        (0, "before", 4),
        (0, "before", 3),
    ]
    story = map_of(graph_of(6, edges, timeline=[0, 4, 3]), Extent())
    assert ({key: len(node.mentions) for key, node in story.nodes.items()}, story.nodes[2].whole) == (
        {0: 2, 1: 1, 2: 1, 3: 1, 4: 1},
        0,
    )
    assert {link[:3] for link in links_of(story)} == {
        (1, "causes", 0),
        (0, "contains", 2),
        (0, "before", 4),
        (4, "before", 3),
    }

    layout = laid_out(story, dict.fromkeys(story.nodes, (100, 40)))
    assert layout.nodes[1].y < layout.nodes[0].y < layout.nodes[4].y < layout.nodes[3].y
    assert [key for key, box in layout.nodes.items() if overlap(box, layout.wholes[0])] == [0, 2]


def test_it_opens_on_a_dozen_and_expands():
    made = graph_of(40, [(0, "causes", 30), (0, "before", 35)])
    story = map_of(made, Extent(events=4))
    assert (set(story.nodes), story.nodes[0].neighbours_left_out, story.events) == ({0, 1, 2, 30}, 1, 40)
    assert set(map_of(made, Extent(events=4, around=[0])).nodes) == {0, 1, 2, 30, 35}
    assert len(map_of(made, Extent()).nodes) == 12


def test_peoples_decisions_replace_the_models():
    made = graph_of(40, [(0, "causes", 1), (1, "causes", 2)], bias=[0.9, 0.9, 0.1, 0.1], threshold=0.5)
    decided = [
        Relation(0, 1, "causal", "none"),
        Relation(1, 2, "causal", "caused_by"),
        Relation(3, 4, "subevent", "contains"),
    ]
    events = [made.prediction.events[n] for n in (0, 1, 2, 15, 39)]
    made.labels = Labels(events=events, relations=decided, bias=[False, None, None, True])
    standing = {(2, "causes", 1, "decided"), (15, "contains", 39, "decided")}
    story = map_of(made, Extent())
    assert (links_of(story), [story.nodes[n].bias for n in (0, 15, 39)]) == (standing, ["", "suggested", "biased"])
    assert links_of(map_of(made, Extent(), with_rejected=True)) == standing | {(0, "causes", 1, "rejected")}


@pytest.mark.parametrize("seed", range(25))
def test_any_graph_is_drawn_without_overlap_even_one_that_contradicts_itself(seed):
    chance = random.Random(seed)
    pairs = chance.sample(list(combinations(range(30), 2)), chance.randint(0, 60))
    made = graph_of(30, [(a, chance.choice(TYPES), b) for a, b in pairs], timeline=chance.sample(range(30), 8))
    story = map_of(made, Extent(events=30))
    layout = laid_out(story, {key: (chance.randint(60, 170), chance.randint(30, 70)) for key in story.nodes})
    assert not any(overlap(*boxes) for boxes in combinations(layout.nodes.values(), 2))
    assert len(ElementTree.fromstring(drawn(story, "Title")).findall(".//{*}g[@data-edges]")) == len(story.links)


def test_the_file_is_svg_in_which_text_stays_text(member, add_articles):
    [article] = add_articles([0.9, 0.1], title='<script>"x\x0b', text="Talks <a&b\x01>. Drivers struck.")
    response = member("reader").get(f"{API}articles/{article.pk}/map/svg/")
    root = ElementTree.fromstring(response.content)
    assert ("<a&b" in "".join(root.itertext()), "<script>" in root.get("aria-label")) == (True, True)


def test_an_annotators_map_shows_neither_the_outlet_nor_what_they_are_blind_to(project, member, add_articles):
    add_articles(
        [0.9, 0.1], [0.9, 0.1], source="Struck", text=lambda n: f"Talks failed. Drivers Struck n{n} at dock{n}."
    )
    ada = member("annotator")
    drawing = ada.call("POST", f"assignments/{ada.label(True, False)['id']}/map/").json()
    assert (drawing["shown"], "failed" in drawing["svg"], "Struck" in drawing["svg"]) == (2, True, False)
    configure(project, blind_share=1)
    route = f"assignments/{ada.take()['id']}/map/"
    assert [ada.call("POST", route, **own).json()["shown"] for own in ({}, {"decisions": {"events": EVENTS[:1]}})] == [
        0,
        1,
    ]
