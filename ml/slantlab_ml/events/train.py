"""Trains the extractor on partly labelled graphs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.candidates import Mentions, words
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import extract, trigger_probabilities
from slantlab_ml.events.prepared import Decisions, Output, Prepared
from slantlab_ml.events.settings import TRIGGER, ExtractorSettings
from slantlab_ml.relations import COLUMNS, FAMILIES
from slantlab_ml.training.head import new_head
from slantlab_ml.training.loop import Run, fit, sample
from slantlab_ml.training.schedule import Epoch, Schedule

_ANCHOR_PAIRS = 256
_ANCHOR_WEIGHT = 10.0  # an article's unreviewed words and pairs weigh as much as a hundred labels each


def train_extractor(
    settings: ExtractorSettings,
    examples: Sequence[Prepared],
    validation: Sequence[Prepared],
    schedule: Schedule,
    run: Run,
) -> tuple[Extractor, list[Epoch]]:
    """Train on corpora, keeping the epoch with the best average precision over corpora and tasks."""
    passages = [example.passage for example in examples]
    extractor = new_head(lambda: Extractor(passages[0].encoder, settings), passages, schedule.seed)

    def validate() -> float:
        return float(np.mean([found.average_precision() for found in by_task(extractor, validation).values()]))

    def loss(batch: list[Prepared], random: np.random.Generator) -> Tensor:
        return label_loss(extractor, extractor.read([example.passage for example in batch]), batch, random)

    return extractor, fit(extractor, examples, loss, validate if validation else None, schedule, run, "extractor")


def by_task(extractor: Extractor, examples: Sequence[Prepared]) -> dict[tuple[str, str], Decisions]:
    """The decisions for each corpus and each task that it has labels of both kinds for."""
    outputs: dict[str, list[Output]] = {}
    for example in examples:
        outputs.setdefault(example.corpus, []).append(Output.of(extractor, example))
    return {
        (corpus, task): decisions
        for corpus, own in outputs.items()
        for task in (TRIGGER, *FAMILIES)
        if 0 < (decisions := Decisions.of(own, task)).positive.sum() < len(decisions.positive)
    }


def label_loss(extractor: Extractor, states: Tensor, batch: Sequence[Prepared], random: np.random.Generator) -> Tensor:
    """Minus the log-probability of what the labels allow. An unknown family allows everything, and adds zero."""
    passages, mentions = [e.passage for e in batch], [e.mentions for e in batch]
    corpora = [extractor.conventions.index(example.corpus) for example in batch]

    counts = [len(example.words) for example in batch]
    tokens = extractor.shifted([example.word_tokens for example in batch], list(map(len, passages)))
    logits = extractor.trigger_logits(states, tokens, extractor.tensor([np.repeat(corpora, counts)]))
    weights = extractor.tensor([np.repeat(_weight(np.array(counts)), counts)])
    targets = extractor.tensor([example.is_trigger for example in batch]).float()
    loss = binary_cross_entropy_with_logits(logits.float(), targets, weights, reduction="sum")

    rows = [sample(len(example.pairs), extractor.settings.sampled_pairs, random) for example in batch]
    counts = list(map(len, rows))
    logs = extractor.relation_logs(
        extractor.event_vectors(states, passages, mentions),
        *extractor.pair_inputs(mentions, [e.pairs[chosen] for e, chosen in zip(batch, rows, strict=True)]),
        extractor.tensor([np.repeat(corpora, counts)]),
    )
    allowed = extractor.tensor([e.allowed[chosen] for e, chosen in zip(batch, rows, strict=True)])
    logs = logs.masked_fill(~allowed, -torch.inf)
    weights = extractor.tensor([np.repeat(_weight(np.array(counts)), counts)])
    for columns in COLUMNS.values():
        loss = loss - logs[:, columns].logsumexp(1) @ weights
    return loss / len(batch)


@dataclass(frozen=True)
class _Anchored:
    labelled: Prepared
    word_tokens: Integers
    triggers: np.ndarray
    mentions: Mentions
    pairs: Integers
    relations: np.ndarray


def correct_extractor(extractor: Extractor, examples: Sequence[Prepared], schedule: Schedule, run: Run) -> list[Epoch]:
    """Learn corrections, while holding whatever nobody reviewed close to what the extractor said before."""
    random = np.random.default_rng(schedule.seed)
    anchored = [_anchor(extractor, example, random) for example in examples]

    def loss(batch: list[_Anchored], random: np.random.Generator) -> Tensor:
        passages, mentions = [a.labelled.passage for a in batch], [a.mentions for a in batch]
        states = extractor.read(passages)
        tokens = extractor.shifted([a.word_tokens for a in batch], list(map(len, passages)))
        drift = binary_cross_entropy_with_logits(
            extractor.trigger_logits(states, tokens).float(),
            extractor.tensor([a.triggers for a in batch]),
            reduction="sum",
        ) / max(len(tokens), 1)
        rows = [sample(len(a.pairs), _ANCHOR_PAIRS, random) for a in batch]
        logs = extractor.relation_logs(
            extractor.event_vectors(states, passages, mentions),
            *extractor.pair_inputs(mentions, [a.pairs[chosen] for a, chosen in zip(batch, rows, strict=True)]),
        )
        before = extractor.tensor([a.relations[chosen] for a, chosen in zip(batch, rows, strict=True)])
        drift = drift - (before * logs).sum() / max(len(logs), 1)
        return label_loss(extractor, states, [a.labelled for a in batch], random) + _ANCHOR_WEIGHT * drift

    return fit(extractor, anchored, loss, None, schedule, run, "extractor")


@torch.no_grad()
def _anchor(extractor: Extractor, example: Prepared, random: np.random.Generator) -> _Anchored:
    passage = example.passage
    reviewed = set(example.words)
    others = [word for word in words(passage.document, passage.document.sentences) if word not in reviewed]
    before = extract(extractor, passage)
    events, spans = before.graph.events, example.mentions.spans
    corrected = {(spans[a], spans[b]) for a, b in example.pairs}
    rows = [
        row
        for row in sample(len(before.pairs), 8 * _ANCHOR_PAIRS, random)
        if (events[before.pairs[row, 0]], events[before.pairs[row, 1]]) not in corrected
    ]
    return _Anchored(
        example,
        passage.token_ranges(others),
        trigger_probabilities(extractor, extractor.read([passage]), passage, others),
        Mentions.of(passage, events),
        before.pairs[rows],
        before.relations[rows],
    )


def _weight(counts: Integers) -> np.ndarray:
    """An article counts by the root of its labels, so that densely labelled corpora do not drown the others."""
    return (1 / np.sqrt(np.maximum(counts, 16))).astype(np.float32)
