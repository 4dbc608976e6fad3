"""A head that says, for each token, whether a discourse unit starts there."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from slantlab_ml.discourse.settings import SegmenterSettings
from slantlab_ml.document import Document, Span
from slantlab_ml.encoder.shared import Passage, SharedEncoder
from slantlab_ml.metrics import average_precision, best_threshold
from slantlab_ml.training.head import Head, Projection, new_head
from slantlab_ml.training.loop import Run, fit
from slantlab_ml.training.schedule import Epoch, Schedule

_REACH = 2  # tokens on each side


class Segmenter(Head):
    threshold: Tensor

    def __init__(self, encoder: SharedEncoder, settings: SegmenterSettings) -> None:
        super().__init__(encoder, token_lstm=False)
        self.token = nn.Sequential(Projection(encoder.width, settings.width, settings.dropout), nn.GELU())
        self.neighbours = nn.Conv1d(settings.width, settings.width // 2, 2 * _REACH + 1, padding=_REACH)
        self.start = nn.Sequential(nn.GELU(), nn.Dropout(settings.dropout), nn.Linear(settings.width // 2, 1))
        self.register_buffer("threshold", torch.tensor(0.5))

    def logits(self, passage: Passage) -> Tensor:
        """[tokens]."""
        result: Tensor = self.start(self.neighbours(self.token(self.read([passage])).T).T)[:, 0].float()
        return result

    @torch.no_grad()
    def probabilities(self, passage: Passage) -> NDArray[np.float32]:
        return np.where(_starts_word(passage), self.logits(passage).sigmoid().cpu().numpy(), 0)

    def segment(self, passage: Passage) -> list[Span]:
        starts = passage.tokens.offsets[self.probabilities(passage) > float(self.threshold), 0]
        return units_from(passage.document, starts.tolist())


def units_from(document: Document, starts: Iterable[int]) -> list[Span]:
    """Cut each sentence at these offsets."""
    cuts, units = sorted(set(starts)), []
    for sentence in document.sentences:
        inner = cuts[bisect_right(cuts, sentence.start) : bisect_right(cuts, sentence.end - 1)]
        for start, end in pairwise([sentence.start, *inner, sentence.end]):
            units.append(Span(start, start + (len(document.text[start:end].rstrip()) or end - start)))
    return units


@dataclass(frozen=True)
class SegmentedPassage:
    passage: Passage
    starts: NDArray[np.bool_]  # [tokens]

    @classmethod
    def of(cls, passage: Passage, starts: Sequence[int]) -> "SegmentedPassage":
        return cls(passage, np.isin(passage.tokens.offsets[:, 0], starts) & _starts_word(passage))


def train_segmenter(
    settings: SegmenterSettings,
    examples: Sequence[SegmentedPassage],
    validation: Sequence[SegmentedPassage],
    schedule: Schedule,
    run: Run,
) -> tuple[Segmenter, list[Epoch]]:
    passages = [example.passage for example in examples]
    model = new_head(lambda: Segmenter(passages[0].encoder, settings), passages, schedule.seed)
    gold = np.concatenate([example.starts for example in validation])

    def scores() -> NDArray[np.float32]:
        return np.concatenate([model.probabilities(example.passage) for example in validation])

    def loss(batch: list[SegmentedPassage], random: np.random.Generator) -> Tensor:
        logits = torch.cat([model.logits(example.passage) for example in batch])
        return nn.functional.binary_cross_entropy_with_logits(logits, model.tensor([e.starts for e in batch]).float())

    history = fit(
        model, examples, loss, lambda: average_precision(scores(), gold, gold.sum()), schedule, run, "segmenter"
    )
    model.threshold.fill_(best_threshold(scores(), gold, gold.sum()))
    return model, history


def _starts_word(passage: Passage) -> NDArray[np.bool_]:
    """[tokens]. No unit starts inside a word, or inside a character that takes several tokens."""
    text, starts = passage.document.text, passage.tokens.offsets[:, 0]
    inside = [start > 0 and text[start - 1 : start + 1].isalnum() for start in starts.tolist()]
    return np.asarray((np.diff(starts, prepend=-1) > 0) & ~np.array(inside))
