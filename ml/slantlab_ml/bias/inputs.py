"""An article and its event graph as the arrays that the bias model reads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.document import Graph
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.decode import rank_within
from slantlab_ml.events.predict import Extraction
from slantlab_ml.relations import CLASSES, TYPES, inverse

Floats = NDArray[np.float32]
SURFACE_FEATURES = 8
CENTRAL_FEATURES = 4
APPENDED_FEATURES = 1 + len(CLASSES)


@dataclass(frozen=True)
class BiasInput:
    passage: Passage
    surface: Floats  # [sentences, features]
    central: Floats | None  # [sentences, features]
    event_tokens: Integers  # [events, 2]
    event_sentence: Integers
    links: Integers  # [links, 2] the event that receives and the event that sends
    channels: Integers  # [links] the type of each, as its receiver reads it

    @classmethod
    def of(
        cls, passage: Passage, extraction: Extraction, settings: BiasSettings, graph: Graph | None = None
    ) -> "BiasInput":
        """`graph` stands in for the extracted one, where people corrected it."""
        graph = graph or extraction.graph
        event_tokens = passage.token_ranges(graph.events)
        surface = _surface(passage)
        if settings.appended_probabilities:
            surface = np.concatenate([surface, _mean_probabilities(passage, extraction)], axis=1)
        event_sentence = passage.tokens.sentence[event_tokens[:, 0]]
        central = _centrality(passage, extraction) if settings.central_events else None
        return cls(passage, surface, central, event_tokens, event_sentence, *_links(graph, settings))


def _links(graph: Graph, settings: BiasSettings) -> tuple[Integers, Integers]:
    """Every edge acts on both of its ends."""
    edges = [edge for edge in graph.relations if edge.family in settings.families]
    rows = [(edge.source, edge.target, TYPES.index(edge.type)) for edge in edges]
    rows += [(edge.target, edge.source, TYPES.index(inverse(edge.type))) for edge in edges]
    table = np.array(rows, dtype=np.int64).reshape(-1, 3)
    if settings.neighbours:
        doubt = np.array([-1 if edge.score is None else -edge.score for edge in edges] * 2)
        table = table[rank_within(table[:, 0] * len(TYPES) + table[:, 2], doubt) < settings.neighbours]
    return table[:, :2], table[:, 2]


def _surface(passage: Passage) -> Floats:
    """Place, length and quotation, each scaled to about one."""
    lengths = np.diff(passage.sentence_ranges)[:, 0]
    place, count = np.arange(len(lengths)), len(lengths)
    share_quoted = np.bincount(passage.tokens.sentence, weights=passage.quoted) / lengths
    columns = [
        3 * (place / count - 0.5),
        np.log1p(place.clip(max=80)) - 2.5,
        place == 0,
        place == count - 1,
        np.full(count, 2 * (np.log(np.clip(count, 10, 80)) - 3.3)),
        2 * (np.log(lengths.clip(max=120)) - 3.3),
        2 * share_quoted,
        share_quoted > 0,
    ]
    return np.stack(columns, axis=1).astype(np.float32)


def _centrality(passage: Passage, extraction: Extraction) -> Floats:
    """Informational bias is tangential, so a sentence's distance from the main events may tell."""
    graph, outline = extraction.graph, extraction.outline
    events = np.zeros((len(graph.events), CENTRAL_FEATURES), dtype=np.float32)
    main, beside_main, on_timeline, linked = events.T
    main[:] = outline.main or 0
    on_timeline[outline.timeline] = 1
    for edge in graph.relations:
        if edge.family != "temporal":
            for end, other in ((edge.source, edge.target), (edge.target, edge.source)):
                beside_main[end] = max(beside_main[end], main[other])
                linked[end] = 1
    sentences = np.zeros((len(passage.sentence_ranges), CENTRAL_FEATURES), dtype=np.float32)
    np.maximum.at(sentences, passage.tokens.sentence[passage.token_ranges(graph.events)[:, 0]], events)
    return 2 * sentences


def _mean_probabilities(passage: Passage, extraction: Extraction) -> Floats:
    """[sentences, features]: the extractor's probabilities, averaged over each sentence's events and pairs."""
    sentence = passage.tokens.sentence[passage.token_ranges(extraction.graph.events)[:, 0]]
    parts = []
    for owners, values in (
        (sentence, extraction.triggers[:, None]),
        (sentence[extraction.soft.pairs].ravel(), extraction.soft.relations.repeat(2, axis=0)),
    ):
        totals = np.zeros((len(passage.sentence_ranges), values.shape[1]), dtype=np.float32)
        np.add.at(totals, owners, values)
        parts.append(totals / np.bincount(owners, minlength=len(totals)).clip(min=1)[:, None])
    return np.concatenate(parts, axis=1).astype(np.float32)
