"""Teaches a trained extractor people's corrections, while holding whatever nobody reviewed close to what it said."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from slantlab_ml.document import Document
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.candidates import words
from slantlab_ml.events.corrections import corrected
from slantlab_ml.events.examples import EventExample
from slantlab_ml.events.model import Extractor, family_log_softmax
from slantlab_ml.events.predict import Probabilities, SoftGraph, extract, soft_graph, trigger_probabilities
from slantlab_ml.events.prepared import Prepared
from slantlab_ml.events.train import relation_loss, trigger_loss
from slantlab_ml.training.loop import Run, fit, sample
from slantlab_ml.training.schedule import Epoch, Schedule

_ANCHOR_PAIRS = 2048  # of an article
_ANCHOR_WEIGHT = 10.0  # an article's unreviewed words and pairs weigh as much as a hundred labels each


@dataclass(frozen=True)
class _Anchored:
    labelled: Prepared
    word_tokens: Integers  # of the words that nobody reviewed
    triggers: Probabilities
    before: SoftGraph  # of some pairs that nobody reviewed


def correct_extractor(
    extractor: Extractor, encoder: SharedEncoder, documents: Sequence[Document], schedule: Schedule, run: Run
) -> list[Epoch]:
    random = np.random.default_rng(schedule.seed)
    anchored = [_anchor(extractor, encoder, document, random) for document in documents]

    def loss(batch: list[_Anchored], random: np.random.Generator) -> Tensor:
        return torch.stack([_loss(extractor, example) for example in batch]).mean()

    return fit(extractor, anchored, loss, None, schedule, run, "extractor")


@torch.no_grad()
def _anchor(extractor: Extractor, encoder: SharedEncoder, document: Document, random: np.random.Generator) -> _Anchored:
    passage, example = encoder.read(document), EventExample.from_labels(document, document.known)
    # A pair is read beside the article's other events, so those that nobody reviewed must be there too.
    example.context = set(corrected(extract(extractor, passage).graph, document.known).events)
    labelled = Prepared.of(encoder, example)
    states, mentions = extractor.read([passage]), labelled.mentions

    reviewed = set(labelled.words)
    others = [word for word in words(document, document.sentences) if word not in reviewed]
    pairs, decided = extractor.candidate_pairs(mentions), set(map(tuple, labelled.pairs.tolist()))
    pairs = pairs[sample(len(pairs), _ANCHOR_PAIRS, random)]
    pairs = pairs[np.array([pair not in decided for pair in map(tuple, pairs.tolist())], dtype=np.bool_)]
    return _Anchored(
        labelled,
        passage.token_ranges(others),
        trigger_probabilities(extractor, states, passage, others),
        soft_graph(extractor, states, passage, mentions, pairs),
    )


def _loss(extractor: Extractor, example: _Anchored) -> Tensor:
    labelled, before = example.labelled, example.before
    states, pairs = extractor.read([labelled.passage]), np.concatenate([labelled.pairs, before.pairs])
    logits = extractor.relate(states, labelled.passage, labelled.mentions, pairs)
    decided, others = logits.relations.split([len(labelled.pairs), len(before.pairs)])
    loss = trigger_loss(extractor, states, labelled) + relation_loss(decided, extractor.tensor([labelled.allowed]))

    drift = _drift(extractor.trigger_logits(states, example.word_tokens), extractor.tensor([example.triggers]))
    drift = drift - (extractor.tensor([before.relations]) * family_log_softmax(others)).sum() / max(len(others), 1)
    if logits.roles is not None and before.roles is not None:
        drift = drift + _drift(logits.roles, extractor.tensor([before.roles]))
    return loss + _ANCHOR_WEIGHT * drift


def _drift(logits: Tensor, before: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, before, reduction="sum") / max(len(logits), 1)
