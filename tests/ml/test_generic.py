"""The head that learns a project's own variables."""

import random

import numpy as np
import pytest

from slantlab_ml.document import Labels
from slantlab_ml.generic.features import Features
from slantlab_ml.generic.train import train_generic
from tests.codebooks import EVERY_KIND, codebook_of, mark
from tests.samples import document

CODEBOOK = codebook_of(*EVERY_KIND)
SUBJECTS = {"conflict": "feud clash quarrel", "money": "budget taxes wages", "morality": "virtue shame sin"}
SPEAKERS = {"official": "The minister said", "citizen": "A neighbour said", "nobody": "It seems"}
MOODS = {"-2": "awful dreadful", "-1": "awful", "0": "plain", "1": "splendid", "2": "splendid superb"}
TOPICS = {"work": "factory", "transport": "railway", "health": "hospital"}


def article(number):
    """Its words give every answer away."""
    chance = random.Random(number)
    frame, tone = chance.choice(list(SUBJECTS)), chance.choice(list(MOODS))
    topics = [topic for topic in TOPICS if chance.random() < 0.4]
    voices, actors = chance.choices(list(SPEAKERS), k=3), chance.choices(["Robin", "rain"], k=3)
    about = " ".join([*chance.sample(SUBJECTS[frame].split(), 2), MOODS[tone], *map(TOPICS.get, topics)])
    made = document(
        " ".join(f"{SPEAKERS[v]} that {a} came to town {number}." for v, a in zip(voices, actors, strict=True)),
        title=about,
    )
    starts = [made.text.find("Robin", sentence.start, sentence.end) for sentence in made.sentences]
    marks = [[mark(start, start + 5, "hero")] if start >= 0 else [] for start in starts]
    made.labels = Labels(answers={"frame": frame, "tone": tone, "topics": topics, "voice": voices, "actors": marks})
    return made


@pytest.fixture(scope="module")
def articles(starter):
    return [(made, Features(starter.encoder.read(made))) for made in map(article, range(80))]


@pytest.mark.parametrize(
    ("name", "least"), [("frame", 1), ("topics", 0.9), ("tone", 0.6), ("voice", 1), ("actors", 0.9)]
)
def test_every_kind_is_learnt(articles, name, least):
    variable = CODEBOOK[name]
    head, right = train_generic(variable, articles[:60]), []
    assert head.card.check.passed
    for made, features in articles[60:]:
        rows, marks = head.predict(features)
        said = marks or [variable.rules.likeliest(row) for row in rows]
        said = [own[0] for own in said] if variable.rules.is_exclusive else said
        right.append((said if variable.by_sentence else said[0]) == made.labels.answers[name])
    assert np.mean(right) >= least


def test_answers_that_the_text_does_not_give_away_get_no_suggestions(articles):
    passed = 0
    for seed in range(20):
        chance = random.Random(seed)
        shuffled = [
            (document(made.text, labels=Labels(answers={"frame": chance.choice(list(SUBJECTS))})), features)
            for made, features in articles[:40]
        ]
        head = train_generic(CODEBOOK["frame"], shuffled)
        assert bool(head.weights) == head.card.check.passed
        passed += head.card.check.passed
    assert passed <= 2


def test_too_few_articles_are_counted_and_not_tried(articles):
    head = train_generic(CODEBOOK["frame"], articles[:9])
    assert (head.weights, str(head.card.check)) == ({}, "It has 9 of the 15 labelled articles that a first try takes.")
