"""An extractor's graphs beside the model-labelled ones. A cause or a part is counted once between two events."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch

from slantlab_ml.corpora.model_labelled.relations import LINKS, Story
from slantlab_ml.document import Graph, Prediction, Relation, Span
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.evaluation.table import Row, Table, percent
from slantlab_ml.events.candidates import Mentions
from slantlab_ml.events.corrections import edges_by_span
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import SoftGraph, predict_graph, soft_graph
from slantlab_ml.events.prepared import Decisions
from slantlab_ml.events.settings import MAIN, ON_TIMELINE, ROLES
from slantlab_ml.metrics import Score
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.relations import CLASSES, FAMILIES, FAMILY_OF, inverse

Link = tuple[Span, Span]
KINDS = {"same event": "coreference", "causes": "causes", "contains": "contains"}
MAIN_MENTIONS = "mentions of main events"
_NOTES = [
    "A language model made these labels, and no person checked them.",
    "Same event counts pairs of mentions. Causes and parts count pairs of events, with their labelled mentions merged.",
    "On the labelled events, each threshold is the one with the best F1 on the validation part.",
    "An edge to a word that is no labelled event is wrong. One of time is judged only where the labels give an order.",
]


@dataclass(frozen=True)
class Scored:
    """A story with an extractor's probabilities for its labelled events."""

    story: Story
    soft: SoftGraph

    @classmethod
    @torch.no_grad()
    def of(cls, extractor: Extractor, encoder: SharedEncoder, story: Story) -> "Scored":
        passage = encoder.read(story.document)
        mentions = Mentions.of(passage, story.events)
        pairs = extractor.candidate_pairs(mentions)
        return cls(story, soft_graph(extractor, extractor.read([passage]), passage, mentions, pairs))

    def probabilities(self, kind: str) -> np.ndarray:
        """[events, events], read from the row's event to the column's."""
        count, (first, second) = len(self.story.events), self.soft.pairs.T
        table = np.zeros((count, count), dtype=np.float32)
        table[first, second] = self.soft.relations[:, CLASSES.index((FAMILY_OF[kind], kind))]
        table[second, first] = self.soft.relations[:, CLASSES.index((FAMILY_OF[kind], inverse(kind)))]
        return table

    def decisions(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's score, which for two events is that of their surest two mentions, and whether it is true."""
        if kind in (*ROLES, MAIN_MENTIONS):
            return self._role_decisions(kind)
        count = len(self.story.events)
        true = np.zeros((count, count), dtype=np.bool_)
        place = {event: index for index, event in enumerate(self.story.events)}
        for source, target in labelled_links(self.story, kind):
            true[place[source], place[target]] = True
        if kind == "coreference":
            upper = np.triu_indices(count, 1)
            return self.probabilities(kind)[upper], true[upper]
        cluster, scores = np.array(self.story.clusters()), np.zeros((count, count), dtype=np.float32)
        np.maximum.at(scores, (cluster[:, None], cluster[None, :]), self.probabilities(kind))
        is_first = cluster == np.arange(count)
        candidates = np.outer(is_first, is_first) & ~np.eye(count, dtype=np.bool_)
        return scores[candidates], true[candidates]

    def _role_decisions(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        role, reading = MAIN if kind == MAIN_MENTIONS else kind, self.story.reading
        cluster = np.array(self.story.clusters())
        named = [event for step in reading.timeline for event in step] if role == ON_TIMELINE else reading.main
        true = np.isin(cluster, cluster[named])
        scores = np.zeros(len(cluster)) if self.soft.roles is None else self.soft.roles[:, ROLES.index(role)]
        if kind == MAIN_MENTIONS:
            return scores, true
        best, is_first = np.zeros_like(scores), cluster == np.arange(len(cluster))
        np.maximum.at(best, cluster, scores)
        return best[is_first], true[is_first]


def evaluate_stories(
    extractor: Extractor, encoder: SharedEncoder, validation: Sequence[Story], test: Sequence[Story], progress: Progress
) -> Table:
    for_thresholds, scored = (
        [Scored.of(extractor, encoder, story) for story in tracked(part, "Scoring model-labelled articles", progress)]
        for part in (validation, test)
    )
    made = [predict_graph(extractor, encoder.read(story.document))[0] for story in test]
    rows = []
    for name, kind in (KINDS | {"main events": MAIN, MAIN_MENTIONS: MAIN_MENTIONS}).items():
        threshold = pooled(for_thresholds, kind).best_threshold()
        rows.append(Row(f"On the labelled events: {name}", percent(pooled(scored, kind).score(threshold))))
    rows.append(Row("On the labelled events: pairs in the right order", _share(order_verdicts(scored))))
    for name, kind in KINDS.items():
        rows.append(Row(f"The graph as it ships: {name}", percent(graph_score(test, made, kind))))
    in_order = [verdict for pair in zip(test, made, strict=True) for verdict in timeline_verdicts(*pair)]
    rows.append(Row("The timeline as it ships: pairs in the right order", _share(in_order)))
    shown = [edge for pair in zip(test, made, strict=True) for edge in key_verdicts(*pair)]
    for family in ("all", *FAMILIES):
        verdicts = [verdict for own, verdict in shown if family in (own, "all")]
        count = {"An article": round(len(verdicts) / max(len(test), 1), 1)}
        rows.append(Row(f"Edges shown by default: {family}", _share(verdicts) | count))
    return Table(f"The starter's extractor on {len(test)} model-labelled test articles", rows, _NOTES)


def _share(verdicts: Sequence[bool | None]) -> dict[str, float]:
    judged = [verdict for verdict in verdicts if verdict is not None]
    return {"Right": round(100 * sum(judged) / max(len(judged), 1), 2)}


def pooled(scored: Iterable[Scored], kind: str) -> Decisions:
    scores, true = map(np.concatenate, zip(*(one.decisions(kind) for one in scored), strict=True))
    return Decisions(scores, true, true)


def order_verdicts(scored: Iterable[Scored]) -> list[bool]:
    verdicts = []
    for one in scored:
        before = one.probabilities("before")
        verdicts += [bool(before[a, b] > before[b, a]) for a, b in one.story.ordered_pairs()]
    return verdicts


def timeline_verdicts(story: Story, made: Prediction) -> list[bool | None]:
    judge = Judge(story)
    return [judge.in_order(made.events[a], made.events[b]) for a, b in combinations(made.timeline, 2)]


def key_verdicts(story: Story, made: Prediction) -> list[tuple[str, bool | None]]:
    """The family of each edge that is shown by default, and whether it is right."""
    judge, edges = Judge(story), map(made.relations.__getitem__, made.key_relations)
    return [(edge.family, judge.verdict(made, edge)) for edge in edges]


class Judge:
    """What a story's labels say of an edge; `None` where they say nothing."""

    def __init__(self, story: Story) -> None:
        self.first = _first_mentions(story)
        self.links = {kind: labelled_links(story, kind) for kind in LINKS.values()}
        steps = _between_events(story, [(story.events[a], story.events[b]) for a, b in story.ordered_pairs()])
        self.ordered = steps | self.links["causes"]

    def verdict(self, graph: Graph, edge: Relation) -> bool | None:
        first, kind, second = edge.forward()
        source, target = graph.events[first], graph.events[second]
        if source not in self.first or target not in self.first:
            return False
        if kind == "coreference":
            return self.first[source] == self.first[target]
        if kind in self.links:
            return (self.first[source], self.first[target]) in self.links[kind]
        return self.in_order(source, target) if kind == "before" else None

    def in_order(self, earlier: Span, later: Span) -> bool | None:
        pair = self.first.get(earlier, earlier), self.first.get(later, later)
        if pair in self.ordered:
            return True
        return False if pair[::-1] in self.ordered or pair[0] == pair[1] else None


def graph_score(stories: Sequence[Story], graphs: Sequence[Graph], kind: str) -> Score:
    """An edge from or to a word that is no labelled event is wrong."""
    right = predicted = labelled = 0
    for story, graph in zip(stories, graphs, strict=True):
        edges = [(key[:2], found) for key, (found, _) in edges_by_span(graph).items()]
        links = [pair if found == kind else pair[::-1] for pair, found in edges if kind in (found, inverse(found))]
        ours = set(links) if kind == "coreference" else _between_events(story, links)
        theirs = labelled_links(story, kind)
        right += len(ours & theirs)
        predicted += len(ours)
        labelled += len(theirs)
    return Score.of_counts(right, predicted, labelled)


def labelled_links(story: Story, kind: str) -> set[Link]:
    events = story.events
    if kind not in LINKS.values():
        return {(events[a], events[b]) for group in story.reading.same for a, b in combinations(sorted(group), 2)}
    links = _between_events(story, [(events[a], events[b]) for a, b in getattr(story.reading, kind)])
    return {(source, target) for source, target in links if source != target}


def _first_mentions(story: Story) -> dict[Span, Span]:
    return {mention: story.events[index] for mention, index in zip(story.events, story.clusters(), strict=True)}


def _between_events(story: Story, links: Iterable[Link]) -> set[Link]:
    first = _first_mentions(story)
    return {(first.get(source, source), first.get(target, target)) for source, target in links}
