"""How far people agree with each other, and how much more they agree with a model when they see it.

Everything is of their own annotations, before adjudication. Intervals leave out one group of articles at a time.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations, permutations
from typing import Any, TypeVar

import numpy as np
from scipy.special import stdtrit

from slantlab_ml.document import Annotation, Labels
from slantlab_ml.relations import FAMILIES, NONE
from slantlab_ml.study.figure import Agreement, Figure, PairAgreement
from slantlab_ml.study.resolution import edge_answers, leaning_answers, people_of

Article = Sequence[Annotation]
Answers = Callable[[Labels], dict[Any, Any]]
Unit = TypeVar("Unit")

FEWEST_ARTICLES = 5
_GROUPS = 20


def _bias_answers(labels: Labels) -> dict[int, bool]:
    return {index: label for index, label in enumerate(labels.bias) if label is not None}


def _own_bias_answers(labels: Labels) -> dict[int, bool]:
    """Two people who leave the same suggestion untouched have not agreed on anything."""
    untouched = set(labels.untouched)
    return {index: label for index, label in _bias_answers(labels).items() if index not in untouched}


_TASKS: dict[str, Answers] = {"Sentences": _own_bias_answers, "Leaning": leaning_answers}


def agreements(articles: Sequence[Article]) -> list[Agreement]:
    return [
        Agreement(
            name,
            [alpha(task, shared, answers) for task, answers in _TASKS.items()],
            [edge_f1(family, shared) for family in FAMILIES],
        )
        for name, shared in _kinds_of_work(articles).items()
    ]


def pair_agreements(articles: Sequence[Article]) -> list[PairAgreement]:
    pairs: dict[tuple[str, str, str], list[Article]] = defaultdict(list)
    for work, shared in _kinds_of_work(articles).items():
        for article in shared:
            for first, second in combinations(sorted(article, key=lambda made: made.annotator), 2):
                pairs[work, first.annotator, second.annotator].append((first, second))
    return [
        PairAgreement([first, second], work, [kappa(task, shared, answers) for task, answers in _TASKS.items()])
        for (work, first, second), shared in pairs.items()
        if len(shared) >= FEWEST_ARTICLES
    ]


def alpha(name: str, articles: Sequence[Article], answers: Answers) -> Figure:
    """Krippendorff's, for nominal labels. Each article is read once, into its coincidences, however large the study."""

    def coincidences(article: Article) -> dict[tuple[Any, Any], float]:
        found: dict[tuple[Any, Any], float] = defaultdict(float)
        for given in _shared(article, answers).values():
            for (_, first), (_, second) in permutations(given, 2):
                found[first, second] += 1 / (len(given) - 1)
        return found

    def of(part: Sequence[dict[tuple[Any, Any], float]]) -> float:
        ratings: dict[Any, float] = defaultdict(float)
        disagreeing = 0.0
        for article in part:
            for (first, second), weight in article.items():
                ratings[first] += weight
                disagreeing += weight if first != second else 0
        if len(ratings) < 2:
            return math.nan
        total = sum(ratings.values())
        by_chance = (total**2 - sum(count**2 for count in ratings.values())) / (total - 1)
        return 1 - disagreeing / by_chance

    return _with_interval(name, [found for found in map(coincidences, articles) if found], of)


def kappa(name: str, articles: Sequence[Article], answers: Answers) -> Figure:
    """Cohen's, for articles that each hold the same two people's annotations."""

    def of(part: Sequence[list[tuple[Any, Any]]]) -> float:
        from sklearn.metrics import cohen_kappa_score  # takes a second to import

        first, second = zip(*(pair for article in part for pair in article), strict=True)
        return float(cohen_kappa_score(first, second)) if len({*first, *second}) > 1 else math.nan

    rated = [[(a, b) for (_, a), (_, b) in _shared(article, answers).values()] for article in articles]
    return _with_interval(name, [pairs for pairs in rated if pairs], of)


def edge_f1(family: str, articles: Sequence[Article]) -> Figure:
    """Over the pairs of events that two people both reviewed, since any other is unknown."""

    def kinds(labels: Labels) -> dict[Any, str]:
        return {key: kind for key, kind in edge_answers(labels).items() if key[2] == family}

    def of(part: Sequence[list[tuple[str, str]]]) -> float:
        pairs = [pair for article in part for pair in article]
        marked = sum((a != NONE) + (b != NONE) for a, b in pairs)
        return 2 * sum(a == b != NONE for a, b in pairs) / marked if marked else math.nan

    reviewed = [
        [(a, b) for given in _shared(article, kinds).values() for (_, a), (_, b) in combinations(given, 2)]
        for article in articles
    ]
    return _with_interval(family.capitalize(), [pairs for pairs in reviewed if pairs], of)


def anchoring(articles: Sequence[Article]) -> dict[str, list[Figure]]:
    """For each task, how often labels match the stored suggestion when shown, when hidden, and the gap between."""
    matches: dict[str, Callable[[Annotation], list[bool]]] = {
        "Sentences": lambda m: [label == m.suggested[i] for i, label in _bias_answers(m).items() if m.suggested],
        "Leaning": lambda m: [m.leaning == m.suggested_leaning] if m.leaning and m.suggested_leaning else [],
    }
    return {
        task: _gap([[m for m in people_of(a) if m.blind_by_lot] for a in articles], of) for task, of in matches.items()
    }


def _gap(articles: Sequence[Article], matches: Callable[[Annotation], list[bool]]) -> list[Figure]:
    rows = [
        (article[0].suggestions_shown, found)
        for article in articles
        if (found := [x for m in article for x in matches(m)])
    ]
    shown, hidden = ([row for row in rows if row[0] == arm] for arm in (True, False))

    def share(part: Sequence[tuple[bool, list[bool]]]) -> float:
        return sum(sum(found) for _, found in part) / sum(len(found) for _, found in part)

    def gap(part: Sequence[tuple[bool, list[bool]]]) -> float:
        return share([row for row in part if row[0]]) - share([row for row in part if not row[0]])

    arms = [
        _with_interval("Suggestions shown", shown, share, 0),
        _with_interval("Suggestions hidden", hidden, share, 0),
    ]
    if note := arms[0].note or arms[1].note:
        return [*arms, Figure("Anchoring gap", len(rows), note=note)]
    return [*arms, _with_interval("Anchoring gap", [*hidden, *shown], gap, groups=min(len(hidden), len(shown)))]


def _kinds_of_work(articles: Sequence[Article]) -> dict[str, list[Article]]:
    """Blind and assisted work are never mixed, since a suggestion makes people agree."""
    kinds: dict[tuple[str, bool], list[Article]] = {("", False): [], ("", True): []}
    for people in map(people_of, articles):
        for name in {"", *(made.round or "" for made in people)}:
            for shown in (False, True):
                alike = [made for made in people if made.suggestions_shown == shown and name in ("", made.round)]
                if len(alike) > 1:
                    kinds.setdefault((name, shown), []).append(alike)
    return {
        ("Assisted" if shown else "Blind") + (f", in {name}" if name else ""): shared
        for (name, shown), shared in sorted(kinds.items())
    }


def _shared(article: Article, answers: Answers) -> dict[Any, list[tuple[str, Any]]]:
    given = defaultdict(list)
    for made in article:
        for item, answer in answers(made).items():
            given[item].append((made.annotator, answer))
    return {item: views for item, views in given.items() if len(views) > 1}


def _with_interval(
    name: str, units: Sequence[Unit], statistic: Callable[[Sequence[Unit]], float], least: float = -1, groups: int = 0
) -> Figure:
    if len(units) < FEWEST_ARTICLES:
        return Figure(name, len(units), note=f"Too little data: {len(units)} of the {FEWEST_ARTICLES} articles needed.")
    groups = min(groups or len(units), _GROUPS)
    value = statistic(units)
    partial = [statistic([unit for n, unit in enumerate(units) if n % groups != group]) for group in range(groups)]
    margin = float(stdtrit(groups - 1, 0.975) * np.sqrt((groups - 1) * np.var(partial)))
    if math.isnan(value + margin):
        return Figure(name, len(units), note="Too little data: nearly all the labels are the same.")
    return Figure(
        name, len(units), round(value, 4), round(max(value - margin, least), 4), round(min(value + margin, 1), 4)
    )
