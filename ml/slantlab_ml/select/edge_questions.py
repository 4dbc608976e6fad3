"""Single questions about two events: those that teach the extractor most, and a sample that scores it."""

from dataclasses import dataclass, replace

import numpy as np

from slantlab_ml.document import Span
from slantlab_ml.events.decode import link_scores
from slantlab_ml.events.key_relations import event_clusters
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import Extraction
from slantlab_ml.relations import FAMILIES, FORWARD, inverse

ASKED = ("causal", "subevent", "coreference")  # the order in time is mostly right already, and says least
FOR_AN_ARTICLE = 8
# Of scores that are moved so that the threshold lies at a half. Below the first lie thousands of unrelated pairs.
BANDS = (0.02, 0.15, 0.5, 0.75)
_FROM_A_BAND = FOR_AN_ARTICLE // len(BANDS)


@dataclass(frozen=True)
class EdgeQuestion:
    """It reads forward: did `source` cause `target`, contain it, or is it the same?"""

    source: Span
    target: Span
    type: str
    chance: float  # a half at the extractor's threshold
    weight: float | None = None  # in a sample, the pairs that it stands for


def candidates(extractor: Extractor, extraction: Extraction, least: float = BANDS[0]) -> list[EdgeQuestion]:
    """Two events are asked about once for each family, through their surest two mentions."""
    soft, cluster = extraction.soft, event_clusters(extraction.graph)
    thresholds = dict(zip(FAMILIES, extractor.link_thresholds.tolist(), strict=True))
    found: dict[tuple[str, frozenset[int], int], EdgeQuestion] = {}
    for family in ASKED:
        scores, kinds = link_scores(soft.relations, family)
        odds_for, odds_against = scores * (1 - thresholds[family]), (1 - scores) * thresholds[family]
        chances = odds_for / (odds_for + odds_against)
        for row in sorted(np.flatnonzero(chances >= least).tolist(), key=lambda row: -chances[row]):
            first, second = soft.pairs[row].tolist()
            is_one_event = cluster[first] == cluster[second]
            if is_one_event and family != "coreference":
                continue
            kind, ends = FAMILIES[family][kinds[row]], [soft.mentions.spans[first], soft.mentions.spans[second]]
            source, target = ends[::-1] if inverse(kind) in FORWARD else ends
            question = EdgeQuestion(source, target, FAMILIES[family][0], float(chances[row]))
            # Within one event, each later mention is a question of its own.
            found.setdefault((family, frozenset((cluster[first], cluster[second])), second * is_one_event), question)
    return list(found.values())


def to_teach(pairs: list[EdgeQuestion]) -> list[EdgeQuestion]:
    """The nearest to the threshold, each about other words."""
    chosen: list[EdgeQuestion] = []
    used: set[Span] = set()
    for question in sorted(pairs, key=lambda question: abs(question.chance - 0.5)):
        if len(chosen) < FOR_AN_ARTICLE and used.isdisjoint((question.source, question.target)):
            chosen.append(question)
            used |= {question.source, question.target}
    return chosen


def to_score(pairs: list[EdgeQuestion], random: np.random.Generator) -> list[EdgeQuestion]:
    """At random within each band, and in random order, so that a question's place says nothing of its answer."""
    bands = np.digitize([question.chance for question in pairs], BANDS)
    chosen = []
    for band in range(1, len(BANDS) + 1):
        members = np.flatnonzero(bands == band)
        drawn = random.permutation(members)[:_FROM_A_BAND]
        chosen += [replace(pairs[index], weight=len(members) / len(drawn)) for index in drawn]
    return [chosen[index] for index in random.permutation(len(chosen))]
