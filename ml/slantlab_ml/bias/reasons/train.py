"""Teaches the reasons from marked spans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from slantlab_ml.bias.inputs import Floats
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.reasons.model import TYPES
from slantlab_ml.bias.reasons.names import key_of
from slantlab_ml.bias.reasons.targets import Candidates
from slantlab_ml.document import BiasedSpan, Document
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.training.loop import Run, fit
from slantlab_ml.training.schedule import Schedule


@dataclass(frozen=True)
class ReasonLabels:
    """Whatever is not a number is unknown."""

    in_span: Floats  # [tokens, types]
    lexical: Floats  # [sentences]
    positive: Floats

    @classmethod
    def unknown(cls, passage: Passage) -> "ReasonLabels":
        sentences = len(passage.sentence_ranges)
        return cls(
            *(np.full(shape, np.nan, np.float32) for shape in ((len(passage), len(TYPES)), sentences, sentences))
        )

    @classmethod
    def of(cls, passage: Passage) -> "ReasonLabels":
        """Reasons are asked of flagged sentences only, so only sentences with a span teach them."""
        labels = cls.unknown(passage)
        for sentence, spans in spans_by_sentence(passage.document).items():
            labels.in_span[slice(*passage.sentence_ranges[sentence])] = 0
            for span, (first, last) in zip(spans, passage.token_ranges(spans), strict=True):
                labels.in_span[first:last, TYPES.index(span.type)] = 1
            # Selected information is looked for only once a sentence is taken to have some.
            if all(span.type == "lexical" for span in spans):
                labels.in_span[slice(*passage.sentence_ranges[sentence]), TYPES.index("informational")] = np.nan
            labels.lexical[sentence] = np.mean([span.type == "lexical" for span in spans])
            labels.positive[sentence] = np.mean([span.polarity == "positive" for span in spans])
        return labels


def spans_by_sentence(document: Document) -> dict[int, list[BiasedSpan]]:
    """Those with a type and a polarity."""
    grouped: dict[int, list[BiasedSpan]] = {}
    for span in document.known.biased_spans:
        if span.type and span.polarity:
            grouped.setdefault(document.sentence_at(span.start), []).append(span)
    return grouped


def train_reasons(model: BiasModel, passages: Sequence[Passage], schedule: Schedule, run: Run) -> None:
    marked = [passage for passage in passages if spans_by_sentence(passage.document)]
    examples = [(passage, ReasonLabels.of(passage), Candidates.of(passage)) for passage in marked]

    def loss(batch: list[tuple[Passage, ReasonLabels, Candidates]], random: np.random.Generator) -> Tensor:
        losses = [
            reason_loss(model, passage, labels) + _target_loss(model, passage, candidates)
            for passage, labels, candidates in batch
        ]
        return torch.stack(losses).mean()

    fit(model, examples, loss, None, schedule, run, "reasons")


def reason_loss(model: BiasModel, passage: Passage, labels: ReasonLabels) -> Tensor:
    logits = model.describer(model.read([passage]), model.tensor([passage.sentence_ranges]))
    spans = _known_loss(logits.in_span, model.tensor([labels.in_span]))
    lexical = _known_loss(logits.lexical, model.tensor([labels.lexical]))
    positive = _known_loss(logits.positive, model.tensor([labels.positive]))
    return 0.1 * spans + 0.5 * (lexical + positive)


def _target_loss(model: BiasModel, passage: Passage, candidates: Candidates) -> Tensor:
    """A target that the article never names teaches nothing."""
    spans = spans_by_sentence(passage.document)
    chances = model.target_finder(model.read([passage]), passage, candidates, list(spans))
    loss = model.centre.new_zeros(())
    for own, by_name in zip(spans.values(), chances, strict=True):
        targets = {key_of(span.target) for span in own}
        right = by_name[[number for number, key in enumerate(candidates.names.keys) if key in targets]].sum()
        if right > 0:
            loss = loss - right.log()
    return loss


def _known_loss(logits: Tensor, targets: Tensor) -> Tensor:
    known = ~targets.isnan()
    return binary_cross_entropy_with_logits(logits[known], targets[known], reduction="sum")
