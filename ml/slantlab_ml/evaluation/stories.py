"""An extractor's graphs beside the model-labelled ones. A cause or a part is counted once between two events."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch

from slantlab_ml.corpora.model_labelled import LINKS, Story
from slantlab_ml.document import Graph, Span
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.evaluation.table import Row, Table, percent
from slantlab_ml.events.candidates import Mentions
from slantlab_ml.events.corrections import edges_by_span
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import extract, relation_probabilities
from slantlab_ml.events.prepared import Decisions
from slantlab_ml.metrics import Score
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.relations import CLASSES, FAMILY_OF, inverse

Link = tuple[Span, Span]
KINDS = {"same event": "coreference", "causes": "causes", "contains": "contains"}
_NOTES = [
    "A language model made these labels, and no person checked them.",
    "Same event counts pairs of mentions. Causes and parts count pairs of events, with their labelled mentions merged.",
    "On the labelled events, each threshold is the one with the best F1 on the validation part.",
]


@dataclass(frozen=True)
class Scored:
    """A story with an extractor's probability of each type, for each ordered pair of its labelled events."""

    story: Story
    probabilities: dict[str, np.ndarray]  # [events, events]

    @classmethod
    @torch.no_grad()
    def of(cls, extractor: Extractor, encoder: SharedEncoder, story: Story) -> "Scored":
        passage = encoder.read(story.document)
        mentions = Mentions.of(passage, story.events)
        pairs = mentions.pairs()
        rows = relation_probabilities(extractor, extractor.read([passage]), passage, mentions, pairs)
        probabilities = {}
        for kind in (*KINDS.values(), "before"):
            table = probabilities[kind] = np.zeros((len(mentions), len(mentions)), dtype=np.float32)
            table[pairs[:, 0], pairs[:, 1]] = rows[:, CLASSES.index((FAMILY_OF[kind], kind))]
            table[pairs[:, 1], pairs[:, 0]] = rows[:, CLASSES.index((FAMILY_OF[kind], inverse(kind)))]
        return cls(story, probabilities)

    def decisions(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's score, which for two events is that of their surest two mentions, and whether it is true."""
        count = len(self.story.events)
        true = np.zeros((count, count), dtype=np.bool_)
        place = {event: index for index, event in enumerate(self.story.events)}
        for source, target in labelled_links(self.story, kind):
            true[place[source], place[target]] = True
        if kind == "coreference":
            upper = np.triu_indices(count, 1)
            return self.probabilities[kind][upper], true[upper]
        cluster, scores = np.array(self.story.clusters()), np.zeros((count, count), dtype=np.float32)
        np.maximum.at(scores, (cluster[:, None], cluster[None, :]), self.probabilities[kind])
        is_first = cluster == np.arange(count)
        candidates = np.outer(is_first, is_first) & ~np.eye(count, dtype=np.bool_)
        return scores[candidates], true[candidates]


def evaluate_stories(
    extractor: Extractor, encoder: SharedEncoder, validation: Sequence[Story], test: Sequence[Story], progress: Progress
) -> Table:
    for_thresholds, scored = (
        [Scored.of(extractor, encoder, story) for story in tracked(part, "Scoring model-labelled articles", progress)]
        for part in (validation, test)
    )
    graphs = [extract(extractor, encoder.read(story.document)).graph for story in test]
    rows = []
    for name, kind in KINDS.items():
        threshold = pooled(for_thresholds, kind).best_threshold()
        rows.append(Row(f"On the labelled events: {name}", percent(pooled(scored, kind).score(threshold))))
    for name, kind in KINDS.items():
        rows.append(Row(f"The graph as it ships: {name}", percent(graph_score(test, graphs, kind))))
    rows.append(Row("Timeline pairs in the right order", {"Accuracy": round(100 * order_accuracy(scored), 2)}))
    return Table(f"The starter's extractor on {len(test)} model-labelled test articles", rows, _NOTES)


def pooled(scored: Iterable[Scored], kind: str) -> Decisions:
    scores, true = map(np.concatenate, zip(*(one.decisions(kind) for one in scored), strict=True))
    return Decisions(scores, true, true)


def order_accuracy(scored: Iterable[Scored]) -> float:
    right = [
        one.probabilities["before"][earlier, later] > one.probabilities["before"][later, earlier]
        for one in scored
        for earlier, later in one.story.ordered_pairs()
    ]
    return float(np.mean(right))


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


def _between_events(story: Story, links: Iterable[Link]) -> set[Link]:
    first = {mention: story.events[index] for mention, index in zip(story.events, story.clusters(), strict=True)}
    return {(first.get(source, source), first.get(target, target)) for source, target in links}
