"""How a head reads token states, whether from the shared encoder or from its own fine-tuned copy."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from slantlab_ml.encoder.module import TokenEncoder, best_device
from slantlab_ml.encoder.shared import Passage, SharedEncoder
from slantlab_ml.encoder.windows import Integers

_SCALE_SAMPLE = 64


class Head(nn.Module):
    centre: Tensor
    scale: Tensor

    def __init__(self, encoder: SharedEncoder, *, token_lstm: bool) -> None:
        super().__init__()
        self.encoder_spec, width = encoder.spec, encoder.width
        self.private_encoder: TokenEncoder | None = None
        self.token_lstm = nn.LSTM(width, width // 2, bidirectional=True) if token_lstm else None
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    @property
    def device(self) -> torch.device:
        return self.centre.device

    def own_encoder(self) -> None:
        if self.private_encoder is None:
            self.private_encoder = TokenEncoder(self.encoder_spec).to(self.device)

    def standardise_on(self, passages: Sequence[Passage]) -> None:
        """A few dimensions of a transformer's states dwarf the rest, and would dominate every layer."""
        if not passages:
            return
        sample = passages[:: max(1, len(passages) // _SCALE_SAMPLE)]
        states = torch.cat([passage.states()[:1024] for passage in sample]).float()
        self.centre.copy_(states.mean(0))
        self.scale.copy_(1 / states.std(0, correction=0).clamp_min(1e-2))

    def read(self, passages: Sequence[Passage]) -> Tensor:
        """[tokens, width] standardised states of the passages, end to end."""
        if self.private_encoder:
            states = torch.cat([self.private_encoder.encode(p.tokens.windows) for p in passages]).float()
        else:
            states = torch.cat([passage.states() for passage in passages]).to(self.device).float()
        states = states.sub_(self.centre).mul_(self.scale)
        if self.token_lstm:
            return torch.cat([self.token_lstm(part)[0] for part in states.split(list(map(len, passages)))])
        return states

    def tensor(self, parts: Sequence[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.concatenate(parts)).to(self.device)

    def shifted(self, indices: Sequence[Integers], sizes: Sequence[int]) -> Tensor:
        """Each article's own indices, as indices into the batch. `sizes` counts what they index."""
        starts = np.cumsum([0, *sizes[:-1]])
        return self.tensor([part + start for part, start in zip(indices, starts, strict=True)])


AnyHead = TypeVar("AnyHead", bound=Head)


def new_head(build: Callable[[], AnyHead], passages: Sequence[Passage], seed: int) -> AnyHead:
    """An untrained head with seeded weights, standardised on `passages` and placed on the best device."""
    torch.manual_seed(seed)
    head = build()
    head.standardise_on(passages)
    return head.to(best_device())


class Projection(nn.Linear):
    """A linear layer whose dropout hides the same inputs from a whole batch, far cheaper on a CPU."""

    def __init__(self, inputs: int, outputs: int, dropout: float) -> None:
        super().__init__(inputs, outputs)
        self.dropout = dropout

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return super().forward(input)
        kept = nn.functional.dropout(torch.ones_like(self.weight[0]), self.dropout)
        return nn.functional.linear(input, self.weight * kept, self.bias)


def pool(rows: Tensor, ranges: Tensor, mode: str = "mean") -> Tensor:
    """[ranges, width]: the rows of each half-open range, reduced. An empty range gives zeros."""
    lengths = ranges[:, 1] - ranges[:, 0]
    offsets = lengths.cumsum(0) - lengths
    members = torch.arange(int(lengths.sum()), device=rows.device)
    members += (ranges[:, 0] - offsets).repeat_interleave(lengths)
    return nn.functional.embedding_bag(members, rows, offsets, mode=mode)
