"""The network behind a flag's reason. It shares no weight with the one that flags."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from slantlab_ml.training.head import Projection, pool

TYPES: tuple[Literal["lexical"], Literal["informational"]] = ("lexical", "informational")
_WIDTH = 96
_DROPOUT = 0.25
_REACH = 2  # tokens on each side
_PEAK_WEIGHT = 0.7


@dataclass(frozen=True)
class ReasonLogits:
    """Of one article."""

    in_span: Tensor  # [tokens, types]
    lexical: Tensor  # [sentences], rather than informational
    positive: Tensor  # [sentences]


class Describer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.word = nn.Sequential(Projection(width, _WIDTH, _DROPOUT), nn.GELU())
        self.neighbours = nn.Conv1d(_WIDTH, _WIDTH // 2, 2 * _REACH + 1, padding=_REACH)
        self.in_span = nn.Sequential(nn.GELU(), nn.Linear(_WIDTH // 2, len(TYPES)))
        self.of_sentence = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(2 * _WIDTH, 2))

    def forward(self, states: Tensor, sentence_ranges: Tensor) -> ReasonLogits:
        words = self.word(states).float()
        sentences = torch.cat([pool(words, sentence_ranges, "mean"), pool(words, sentence_ranges, "max")], dim=1)
        lexical, positive = self.of_sentence(sentences).float().unbind(1)
        in_span = self.in_span(self.neighbours(words.T).T).float()
        # Far more articles teach the loaded words than the sentence's type, so the most loaded word has a say in it.
        peaks = pool(in_span.detach(), sentence_ranges, "max")[:, TYPES.index("lexical")]
        return ReasonLogits(in_span, lexical + _PEAK_WEIGHT * peaks, positive)
