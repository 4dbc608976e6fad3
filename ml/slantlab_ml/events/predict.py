"""From an article to its event graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from slantlab_ml.document import Graph, Span
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.candidates import Mentions, words
from slantlab_ml.events.decode import decode
from slantlab_ml.events.model import Extractor

Probabilities = NDArray[np.float32]
_PAIRS_AT_ONCE = 8192


@dataclass(frozen=True)
class Extraction:
    """The decoded graph (hard labels), and the distributions behind it (soft labels)."""

    graph: Graph
    triggers: Probabilities  # [events]
    pairs: Integers  # [pairs, 2]
    relations: Probabilities  # [pairs, classes]


@torch.no_grad()
def extract(extractor: Extractor, passage: Passage) -> Extraction:
    states = extractor.read([passage])
    candidates = words(passage.document, passage.document.sentences)
    triggers = trigger_probabilities(extractor, states, passage, candidates)
    chosen = np.flatnonzero(triggers > float(extractor.trigger_threshold))
    mentions = Mentions.of(passage, [candidates[index] for index in chosen])
    pairs = mentions.pairs()
    relations = relation_probabilities(extractor, states, passage, mentions, pairs)
    edges = decode(len(mentions), pairs, relations, extractor.link_thresholds.tolist())
    return Extraction(Graph(events=list(mentions.spans), relations=edges), triggers[chosen], pairs, relations)


def trigger_probabilities(
    extractor: Extractor, states: Tensor, passage: Passage, candidates: Sequence[Span], corpus: str = ""
) -> Probabilities:
    tokens = extractor.tensor([passage.token_ranges(candidates)])
    logits = extractor.trigger_logits(states, tokens, _convention(extractor, corpus, len(tokens)))
    return logits.sigmoid().cpu().numpy()


def relation_probabilities(
    extractor: Extractor,
    states: Tensor,
    passage: Passage,
    mentions: Mentions,
    pairs: Integers,
    corpus: str = "",
) -> Probabilities:
    events = extractor.event_vectors(states, [passage], [mentions])
    parts = [
        extractor.relation_logs(
            events, *extractor.pair_inputs([mentions], [part]), _convention(extractor, corpus, len(part))
        )
        for part in np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1)
    ]
    return torch.cat(parts).exp().cpu().numpy()


def _convention(extractor: Extractor, corpus: str, rows: int) -> Tensor | None:
    return torch.full((rows,), extractor.conventions.index(corpus), device=extractor.device) if corpus else None
