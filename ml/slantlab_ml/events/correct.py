"""Teaches a trained extractor people's corrections, while holding whatever nobody reviewed close to what it said."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from slantlab_ml.document import Document
from slantlab_ml.encoder.shared import Passage, SharedEncoder
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.candidates import Mentions, words
from slantlab_ml.events.corrections import corrected
from slantlab_ml.events.examples import EventExample
from slantlab_ml.events.model import Extractor, family_log_softmax
from slantlab_ml.events.predict import (
    Extraction,
    Probabilities,
    SoftGraph,
    extract,
    outlined,
    soft_graph,
    trigger_probabilities,
)
from slantlab_ml.events.prepared import Prepared
from slantlab_ml.events.train import LABEL_WEIGHT, relation_loss, trigger_loss
from slantlab_ml.training.loop import Run, fit, sample
from slantlab_ml.training.schedule import Epoch, Schedule

_ANCHOR_PAIRS = 2048  # of an article
_ANCHOR_WEIGHT = 40 * LABEL_WEIGHT  # of all an article's unreviewed words, and of that many pairs
# People who only reject would otherwise teach that every key edge is wrong.
_UNCHALLENGED_WEIGHT = 2 * LABEL_WEIGHT  # of each key edge that a person saw and left alone


@dataclass(frozen=True)
class Anchored:
    labelled: Prepared
    word_tokens: Integers  # of the words that nobody reviewed
    triggers: Probabilities
    before: SoftGraph  # of some pairs that nobody reviewed
    pair_weights: Probabilities


def correct_extractor(extractor: Extractor, examples: Sequence[Anchored], schedule: Schedule, run: Run) -> list[Epoch]:
    def loss(batch: list[Anchored], random: np.random.Generator) -> Tensor:
        return torch.stack([anchored_loss(extractor, example) for example in batch]).mean()

    return fit(extractor, examples, loss, None, schedule, run, "extractor")


@torch.no_grad()
def anchor(extractor: Extractor, encoder: SharedEncoder, document: Document, random: np.random.Generator) -> Anchored:
    passage, example = encoder.read(document), EventExample.from_labels(document, document.known)
    extraction = extract(extractor, passage)
    # A pair is read beside the article's other events, so those that nobody reviewed must be there too.
    example.context = set(corrected(extraction.graph, document.known).events)
    # Deciding an edge confirms both its events. Learnt as labels, those would make the extractor find ever more.
    example.events -= set(extraction.graph.events)
    labelled = Prepared.of(encoder, example)
    states, mentions = extractor.read([passage]), labelled.mentions

    reviewed = set(labelled.words)
    others = [word for word in words(document, document.sentences) if word not in reviewed]
    candidates = extractor.candidate_pairs(mentions)
    drawn = candidates[sample(len(candidates), _ANCHOR_PAIRS, random)]
    weights = dict.fromkeys(map(tuple, drawn.tolist()), _ANCHOR_WEIGHT / _ANCHOR_PAIRS)
    saw_the_graph = not document.annotations or not all(made.only_checks_edges for made in document.annotations)
    if document.known.relations and saw_the_graph:
        weights |= dict.fromkeys(_key_pairs(passage, extraction, mentions), _UNCHALLENGED_WEIGHT)
    for first, second in labelled.pairs.tolist():
        weights.pop((first, second), None)
    return Anchored(
        labelled,
        passage.token_ranges(others),
        trigger_probabilities(extractor, states, passage, others),
        soft_graph(extractor, states, passage, mentions, np.array(list(weights), dtype=np.int64).reshape(-1, 2)),
        np.array(list(weights.values()), dtype=np.float32),
    )


def _key_pairs(passage: Passage, extraction: Extraction, mentions: Mentions) -> list[tuple[int, int]]:
    """The ends of the key edges, as indices into `mentions`. An edge to a rejected event is left out."""
    shown = outlined(passage.document, extraction)
    index = {event: position for position, event in enumerate(mentions.spans)}
    edges = [shown.relations[key] for key in shown.key_relations]
    ends = [sorted((shown.events[edge.source], shown.events[edge.target])) for edge in edges]
    return [(index[first], index[second]) for first, second in ends if first in index and second in index]


def anchored_loss(extractor: Extractor, example: Anchored) -> Tensor:
    labelled, before = example.labelled, example.before
    states, pairs = extractor.read([labelled.passage]), np.concatenate([labelled.pairs, before.pairs])
    logits = extractor.relate(states, labelled.passage, labelled.mentions, pairs)
    decided, others = logits.relations.split([len(labelled.pairs), len(before.pairs)])
    loss = trigger_loss(extractor, states, labelled) + relation_loss(decided, extractor.tensor([labelled.allowed]))

    pair_drift = -(extractor.tensor([before.relations]) * family_log_softmax(others)).sum(dim=1)
    loss = loss + (extractor.tensor([example.pair_weights]) * pair_drift).sum()
    drift = _drift(extractor.trigger_logits(states, example.word_tokens), extractor.tensor([example.triggers]))
    if logits.roles is not None and before.roles is not None:
        drift = drift + _drift(logits.roles, extractor.tensor([before.roles]))
    return loss + _ANCHOR_WEIGHT * drift


def _drift(logits: Tensor, before: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, before, reduction="sum") / max(len(logits), 1)
