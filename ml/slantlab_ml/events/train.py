"""Trains the extractor on partly labelled graphs."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from slantlab_ml.encoder.shared import Passage
from slantlab_ml.events.extractors import new_extractor
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import word_inputs
from slantlab_ml.events.prepared import Decisions, Output, Prepared
from slantlab_ml.events.settings import TRIGGER, ExtractorSettings
from slantlab_ml.events.story.extractor import StoryExtractor
from slantlab_ml.events.trees import RELATIONS, Trees
from slantlab_ml.relations import COLUMNS, FAMILIES
from slantlab_ml.training.head import new_head
from slantlab_ml.training.loop import Run, fit, sample
from slantlab_ml.training.schedule import Epoch, Schedule

_DRAFT_WEIGHT = 0.3
_ROLE_WEIGHT = 0.1
_FEW_LABELS = 16
LABEL_WEIGHT: float = _FEW_LABELS**-0.5  # in an article with few of them


def train_extractor(
    settings: ExtractorSettings,
    examples: Sequence[Prepared],
    validation: Sequence[Prepared],
    schedule: Schedule,
    run: Run,
) -> tuple[Extractor, list[Epoch]]:
    """Train on corpora, keeping the epoch with the best average precision over corpora and tasks."""
    passages = [example.passage for example in examples]
    extractor = new_head(lambda: new_extractor(passages[0].encoder, settings), passages, schedule.seed)

    def validate() -> float:
        return float(np.mean([found.average_precision() for found in by_task(extractor, validation).values()]))

    def loss(batch: list[Prepared], random: np.random.Generator) -> Tensor:
        return torch.stack([label_loss(extractor, example, random) for example in batch]).mean()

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


def label_loss(extractor: Extractor, example: Prepared, random: np.random.Generator) -> Tensor:
    states = extractor.read([example.passage])
    rows = sample(len(example.pairs), extractor.settings.sampled_pairs, random)
    loss = trigger_loss(extractor, states, example)
    if not len(rows):
        return loss
    logits = extractor.relate(states, example.passage, example.mentions, example.pairs[rows], example.corpus)
    allowed, temporal_weight = extractor.tensor([example.allowed[rows]]), extractor.settings.temporal_weight
    relations = relation_loss(logits.relations, allowed, temporal_weight)
    if logits.drafts is not None:
        relations = relations + _DRAFT_WEIGHT * relation_loss(logits.drafts, allowed, temporal_weight)
    has_convention = example.corpus and example.corpus in extractor.conventions.corpora
    loss = loss + (extractor.settings.convention_weight if has_convention else 1) * relations
    if logits.roles is not None and example.roles is not None:
        roles = binary_cross_entropy_with_logits(
            logits.roles, extractor.tensor([example.roles]).float(), reduction="sum"
        )
        loss = loss + _ROLE_WEIGHT * _weight(len(example.roles)) * roles
    return loss


def trigger_loss(extractor: Extractor, states: Tensor, example: Prepared) -> Tensor:
    logits = extractor.trigger_logits(states, example.word_tokens, example.corpus)
    targets = extractor.tensor([example.is_trigger]).float()
    return _weight(len(targets)) * binary_cross_entropy_with_logits(logits, targets, reduction="sum")


def relation_loss(logits: Tensor, allowed: Tensor, temporal_weight: float = 1.0) -> Tensor:
    """Minus the log-probability of what the labels allow. An unknown family allows everything, and adds zero."""
    loss = logits.new_zeros(())
    for family, columns in COLUMNS.items():
        known = ~allowed[:, columns].all(1)
        # Classes first, since torch reduces over a short last axis slowly.
        own, barred = logits[known, columns].T.contiguous(), ~allowed[known, columns].T
        surprise = own.logsumexp(0) - own.masked_fill(barred, -torch.inf).logsumexp(0)
        loss = loss + (temporal_weight if family == "temporal" else 1) * _weight(len(surprise)) * surprise.sum()
    return loss


def train_parser(
    extractor: StoryExtractor, examples: Sequence[tuple[Passage, Trees]], schedule: Schedule, run: Run
) -> None:
    """It shares no weight with the rest of the extractor."""

    def loss(batch: list[tuple[Passage, Trees]], random: np.random.Generator) -> Tensor:
        return torch.stack([parser_loss(extractor, *example) for example in batch]).mean()

    fit(extractor, examples, loss, None, schedule, run, "parser")


def parser_loss(extractor: StoryExtractor, passage: Passage, trees: Trees) -> Tensor:
    heads = extractor.tensor([np.array(trees.heads, dtype=np.int64)])
    relations = extractor.tensor([np.array([RELATIONS.index(name) for name in trees.relations], dtype=np.int64)])
    inputs = word_inputs(extractor, extractor.read([passage]), passage, trees.words)
    return extractor.parser.loss(*inputs, heads, relations)


def _weight(labels: int) -> float:
    """An article counts by the root of its labels, so that densely labelled corpora do not drown the others."""
    return float(max(labels, _FEW_LABELS) ** -0.5)
