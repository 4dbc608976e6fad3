"""What differs between kinds of variable: majorities, distances, and alpha on them."""

import random
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slantlab_ml.codebook.kinds import masi_distance
from slantlab_ml.document import Annotation
from slantlab_ml.study.agreement import alpha
from slantlab_ml.study.compared import Compared
from slantlab_ml.study.resolution import resolve
from tests.codebooks import ACTORS, EVERY_KIND, TOPICS, codebook_of, mark, variable
from tests.samples import document

ARTICLE = document("Talks failed. Drivers struck.")
CODEBOOK = codebook_of(*EVERY_KIND)

# Four observers on twelve units, from Krippendorff (2011), Computing Krippendorff's alpha-reliability.
OBSERVERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def compared(name, units):
    """An article for each unit, which lists people's answers."""
    return [
        Compared([Annotation(annotator=f"p{n}", answers={name: own}) for n, own in enumerate(unit)], ARTICLE.sentences)
        for unit in units
    ]


def plain_alpha(units, distance):
    """The definition: disagreement within units, over that between any two ratings."""
    units = [unit for unit in units if len(unit) > 1]
    ratings = [rating for unit in units for rating in unit]
    within = sum(distance(*pair) / (len(unit) - 1) for unit in units for pair in permutations(unit, 2))
    between = sum(distance(*pair) for pair in permutations(ratings, 2)) / (len(ratings) - 1)
    return 1 - within / between


def resolved(name, *answers):
    people = [Annotation(annotator=f"p{n}", answers={name: own}) for n, own in enumerate(answers)]
    return resolve(people, ARTICLE, CODEBOOK).answers.get(name)


@pytest.mark.parametrize(("kind", "published"), [("one", 0.743), ("scale", 0.815)])
def test_alpha_on_krippendorffs_worked_example(kind, published):
    rated = codebook_of(variable("rating", "article", kind, *"12345"))["rating"]
    units = [[value for value in unit if value != "."] for unit in zip(*OBSERVERS, strict=True)]
    assert round(alpha(rated, compared("rating", units)).value, 3) == published


@pytest.mark.parametrize(
    ("first", "second", "similarity"), [("xy", "xy", 1), ("xy", "xyz", 4 / 9), ("xy", "yz", 1 / 9), ("x", "y", 0)]
)
def test_masi_is_jaccard_times_monotonicity(first, second, similarity):
    assert 1 - masi_distance(set(first), set(second)) == pytest.approx(similarity)


@pytest.mark.parametrize("seed", range(3))
def test_alpha_on_sets_follows_the_definition(seed):
    chance, options = random.Random(seed), [option["name"] for option in TOPICS["options"]]
    units = [[[o for o in options if chance.random() < 0.4] for _ in range(chance.randint(1, 4))] for _ in range(25)]
    expected = plain_alpha(units, lambda one, other: masi_distance(set(one or ["none"]), set(other or ["none"])))
    assert alpha(CODEBOOK["topics"], compared("topics", units)).value == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_alpha_on_spans_is_alpha_on_their_characters(seed):
    chance, options = random.Random(seed), [option["name"] for option in ACTORS["options"]]

    def marks():
        return [mark(*sorted(chance.sample(range(14), 2)), chance.choice(options)) for _ in range(chance.randint(0, 2))]

    articles = [[marks() for _ in range(chance.randint(2, 3))] for _ in range(8)]
    characters = [
        [{m["value"] for m in person if m["start"] <= index < m["end"]} or {"none"} for person in people]
        for people in articles
        for index in range(13)
    ]
    found = alpha(CODEBOOK["actors"], compared("actors", [[[own, None] for own in people] for people in articles]))
    assert found.value == pytest.approx(plain_alpha(characters, masi_distance), abs=1e-4)


def test_each_kinds_majority():
    assert (resolved("frame", "money", "money", "conflict"), resolved("frame", "money", "conflict")) == ("money", None)
    assert resolved("topics", ["work", "health"], ["work"], ["transport", "health"]) == ["work", "health"]
    assert (resolved("topics", ["work"], ["work", "health"]), resolved("topics", [], [], ["work"])) == (None, [])
    assert resolved("note", "Odd.", "Cut off.") == "Cut off.\nOdd."
    marked = [[mark(0, 5, "hero")], [mark(2, 12, "hero")], [mark(3, 8, "hero"), mark(9, 12, "villain")]]
    assert resolved("actors", *([own, None] for own in marked)) == [[mark(2, 8, "hero")], None]


def test_an_answer_does_not_outlive_its_condition():
    views = [("official", "yes"), ("nobody", None), ("nobody", None)]
    people = [
        Annotation(annotator=f"p{n}", answers={"voice": [voice, "citizen"], "named": [named, "no"]})
        for n, (voice, named) in enumerate(views)
    ]
    assert resolve(people, ARTICLE, CODEBOOK).answers == {"voice": ["nobody", "citizen"], "named": [None, "no"]}


@given(st.lists(st.sets(st.sampled_from(["work", "transport", "health"])), min_size=1, max_size=5), st.randoms())
def test_the_order_of_people_changes_no_majority(chosen, chance):
    answers = [[option for option in CODEBOOK["topics"].rules.options if option in own] for own in chosen]
    assert resolved("topics", *answers) == resolved("topics", *chance.sample(answers, len(answers)))


def test_confusions_set_what_only_one_chose_against_what_only_the_other_did():
    [article] = compared("topics", [[["work", "health"], ["work", "transport"], ["work"]]])
    assert article.confusions(CODEBOOK["topics"]) == {
        ("work", "work"): 3,
        ("health", "transport"): 1,
        ("health", "none of these"): 1,
        ("none of these", "transport"): 1,
    }
