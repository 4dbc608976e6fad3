"""The two attention networks of Lei and Huang (2024): events from their neighbours, sentences from their events."""

import torch
from torch import Tensor, nn

from slantlab_ml.bias.grouped import softmax_within, sum_within
from slantlab_ml.relations import FAMILIES, FAMILY_OF, TYPES


class ChannelLinear(nn.Module):
    """One affine map for each type of relation."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(len(TYPES), width, width) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(len(TYPES), 1, width))

    def forward(self, rows: Tensor) -> Tensor:
        """[events, width] or [types, events, width] to [types, events, width]."""
        return torch.baddbmm(self.bias, rows.expand(len(TYPES), -1, -1), self.weight)


class RelationAttention(nn.Module):
    """For receiver i and its neighbours j in one channel:

        m_ij = W [e_i; r; e_j]      a_ij = softmax_j (Q e_i) . (K m_ij)      out_i = sum_j a_ij V m_ij

    W splits into a map of e_i and a map of e_j, so every product is per event rather than per edge. Each channel
    has its own W, so the part for r is that channel's bias. Channels with neighbours are averaged within their
    family, and families likewise; an event without neighbours gives zeros.
    """

    family: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.receiver, self.sender, self.query, self.key, self.value = (ChannelLinear(width) for _ in range(5))
        families = [list(FAMILIES).index(FAMILY_OF[kind]) for kind in TYPES]
        self.register_buffer("family", torch.tensor(families), persistent=False)

    def forward(self, events: Tensor, links: Tensor, channels: Tensor) -> Tensor:
        """[events, width], from [links, 2] receivers and senders and their [links] channels."""
        # Each channel is its own copy of the graph.
        (i, j), nodes, sent = links.T + channels * len(events), len(TYPES) * len(events), self.sender(events)
        query = self.query(events).flatten(0, 1).index_select(0, i)
        key = self.key(sent).flatten(0, 1).index_select(0, j)  # the part for e_i is the same for every j, and cancels
        attention = softmax_within((query * key).sum(1), i, nodes)
        gathered = sum_within(attention[:, None] * sent.flatten(0, 1).index_select(0, j), i, nodes)
        output = self.value(self.receiver(events) + gathered.view_as(sent))
        heard = torch.zeros(sent.shape[:2], device=events.device)
        heard[channels, links[:, 0]] = 1
        in_family = sum_within(heard, self.family, len(FAMILIES))
        share = heard / (in_family[self.family] * (in_family > 0).sum(0)).clamp_min(1)
        result: Tensor = (output * share[..., None]).sum(0)
        return result


class SentenceAttention(nn.Module):
    """b_kj = softmax_j LeakyReLU(a . [U s_k; U e_j]) over the events of sentence k, and g_k = sum_j b_kj U e_j."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.shared = nn.Linear(width, width)
        self.score = nn.Linear(2 * width, 1)

    def forward(self, sentences: Tensor, events: Tensor, sentence_of: Tensor) -> Tensor:
        """[sentences, width]; zeros for a sentence without events."""
        events = self.shared(events)
        scores = self.score(torch.cat([self.shared(sentences)[sentence_of], events], dim=1))
        attention = softmax_within(nn.functional.leaky_relu(scores), sentence_of, len(sentences))
        return sum_within(attention * events, sentence_of, len(sentences))
