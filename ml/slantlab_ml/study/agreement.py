"""How far people agree with each other, and how much more they agree with a model when they see it.

Everything is of their own annotations, before adjudication. Intervals leave out one group of articles at a time.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations, permutations
from typing import TypeVar

import numpy as np
from scipy.special import stdtrit

from slantlab_ml.codebook.fields import answers_to, suggestions_to
from slantlab_ml.codebook.kinds import Kind
from slantlab_ml.codebook.variables import Variable
from slantlab_ml.document import Annotation
from slantlab_ml.relations import FAMILIES, NONE
from slantlab_ml.study.compared import Compared
from slantlab_ml.study.figure import Agreement, Figure, PairAgreement
from slantlab_ml.study.resolution import edge_answers

Unit = TypeVar("Unit")
Coincidences = dict[tuple[str, str], float]

FEWEST_ARTICLES = 5
_GROUPS = 20


def agreements(articles: Sequence[Compared], variables: Sequence[Variable]) -> list[Agreement]:
    return [
        Agreement(
            name,
            [alpha(variable, shared) for variable in variables],
            [edge_f1(family, shared) for family in FAMILIES],
        )
        for name, shared in _kinds_of_work(articles).items()
    ]


def pair_agreements(articles: Sequence[Compared], variables: Sequence[Variable]) -> list[PairAgreement]:
    pairs: dict[tuple[str, str, str], list[Compared]] = defaultdict(list)
    for work, shared in _kinds_of_work(articles).items():
        for article in shared:
            for first, second in combinations(sorted(article.people, key=lambda made: made.annotator), 2):
                pairs[work, first.annotator, second.annotator].append(article.among([first, second]))
    return [
        PairAgreement([first, second], work, [kappa(variable, shared) for variable in variables])
        for (work, first, second), shared in pairs.items()
        if len(shared) >= FEWEST_ARTICLES
    ]


def alpha(variable: Variable, articles: Sequence[Compared]) -> Figure:
    """Krippendorff's, with the variable's distance. Each article is read once, however large the study."""
    return _alpha(variable, [found for article in articles if (found := _coincidences(variable, article))])


def alpha_of_pairs(variable: Variable, articles: Sequence[Sequence[Compared]]) -> Figure:
    """For articles that each hold several pairs of annotations. An article weighs the same, however many it has."""
    units = []
    for pairs in articles:
        answered = [found for pair in pairs if (found := _coincidences(variable, pair))]
        mean: Coincidences = defaultdict(float)
        for found in answered:
            for answers, weight in found.items():
                mean[answers] += weight / len(answered)
        if mean:
            units.append(mean)
    return _alpha(variable, units)


def same_answers(variable: Variable, articles: Sequence[Sequence[Compared]]) -> Figure:
    """How often the two of a pair chose the same options."""
    options_in, units = variable.rules.options_in, []
    for pairs in articles:
        shared = [own for pair in pairs if (own := pair.shared(variable))]
        same = [set(options_in(one)) == set(options_in(other)) for own in shared for one, other in own.values()]
        if same:
            units.append((sum(same) / len(shared), len(same) / len(shared)))

    def share(part: Sequence[tuple[float, float]]) -> float:
        return sum(same for same, _ in part) / sum(answers for _, answers in part)

    return _with_interval(variable.title, units, share, 0)


def _alpha(variable: Variable, units: Sequence[Coincidences]) -> Figure:
    values = sorted({first for found in units for first, _ in found})
    place = {value: index for index, value in enumerate(values)}

    @cache
    def fixed_distances() -> np.ndarray:
        return _distances(variable.rules, dict.fromkeys(values, 1.0))

    def of(part: Sequence[Coincidences]) -> float:
        pairs, frequencies = defaultdict[tuple[int, int], float](float), np.zeros(len(values))
        for found in part:
            for (first, second), weight in found.items():
                pairs[place[first], place[second]] += weight
                frequencies[place[first]] += weight
        if np.count_nonzero(frequencies) < 2:
            return math.nan
        by_value = dict(zip(values, frequencies.tolist(), strict=True))
        distances = _distances(variable.rules, by_value) if variable.rules.is_ordered else fixed_distances()
        observed = sum(weight * distances[pair] for pair, weight in pairs.items())
        by_chance = frequencies @ distances @ frequencies / (frequencies.sum() - 1)
        return float(1 - observed / by_chance)

    return _with_interval(variable.title, units, of)


def _coincidences(variable: Variable, article: Compared) -> Coincidences:
    found: Coincidences = defaultdict(float)
    for place, answers in article.shared(variable).items():
        sentence = None if place is None else article.sentences[place]
        for times, ratings in variable.rules.ratings(answers, sentence):
            for pair, count in Counter(permutations(ratings, 2)).items():
                found[pair] += times * count / (len(ratings) - 1)
    return found


def _distances(rules: Kind, frequencies: dict[str, float]) -> np.ndarray:
    return np.array([[rules.distance(first, second, frequencies) for second in frequencies] for first in frequencies])


def kappa(variable: Variable, articles: Sequence[Compared]) -> Figure:
    """Cohen's, on the options chosen, for articles that each hold the same two people's annotations."""

    def of(part: Sequence[list[list[str]]]) -> float:
        from sklearn.metrics import cohen_kappa_score  # takes a second to import

        first, second = zip(*(pair for article in part for pair in article), strict=True)
        return float(cohen_kappa_score(first, second)) if len({*first, *second}) > 1 else math.nan

    def chosen(answer: str) -> str:
        return str(sorted(variable.rules.options_in(answer)))

    rated = [[list(map(chosen, answers)) for answers in article.shared(variable).values()] for article in articles]
    return _with_interval(variable.title, [pairs for pairs in rated if pairs], of)


def edge_f1(family: str, articles: Sequence[Compared]) -> Figure:
    """Over the pairs of events that two people both reviewed, since any other is unknown."""

    def reviewed(article: Compared) -> list[tuple[str, str]]:
        return [
            (first[key], second[key])
            for first, second in combinations(map(edge_answers, article.people), 2)
            for key in first.keys() & second.keys()
            if key[2] == family
        ]

    def of(part: Sequence[list[tuple[str, str]]]) -> float:
        pairs = [pair for article in part for pair in article]
        marked = sum((a != NONE) + (b != NONE) for a, b in pairs)
        return 2 * sum(a == b != NONE for a, b in pairs) / marked if marked else math.nan

    return _with_interval(family.capitalize(), [pairs for pairs in map(reviewed, articles) if pairs], of)


def anchoring(articles: Sequence[Compared], variables: Sequence[Variable]) -> dict[str, list[Figure]]:
    """For each variable, how often answers match the stored suggestion when shown, when hidden, and the gap between."""
    by_lot = [article.among([made for made in article.people if made.blind_by_lot]) for article in articles]
    return {variable.title: _gap(by_lot, variable) for variable in variables}


def follows_suggestions(variable: Variable, made: Annotation, furniture: frozenset[int]) -> dict[int | None, bool]:
    """Wherever there was both a suggestion and an answer, whether they have the same options."""
    suggested, options_in = suggestions_to(variable, made), variable.rules.options_in
    left_out = {*furniture, *made.not_content}
    return {
        place: set(options_in(answer)) == set(options_in(suggested[place]))
        for place, answer in answers_to(variable, made).items()
        if place in suggested and place not in left_out
    }


def _gap(articles: Sequence[Compared], variable: Variable) -> list[Figure]:
    rows = [
        (article.people[0].suggestions_shown, found)
        for article in articles
        if (found := [x for m in article.people for x in follows_suggestions(variable, m, article.furniture).values()])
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


def _kinds_of_work(articles: Sequence[Compared]) -> dict[str, list[Compared]]:
    """Blind and assisted work are never mixed, since a suggestion makes people agree."""
    kinds: dict[tuple[str, bool], list[Compared]] = {("", False): [], ("", True): []}
    for article in articles:
        for name in {"", *(made.round or "" for made in article.people)}:
            for shown in (False, True):
                alike = [m for m in article.people if m.suggestions_shown == shown and name in ("", m.round)]
                if len(alike) > 1:
                    kinds.setdefault((name, shown), []).append(article.among(alike))
    return {
        ("Assisted" if shown else "Blind") + (f", in {name}" if name else ""): shared
        for (name, shown), shared in sorted(kinds.items())
    }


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
