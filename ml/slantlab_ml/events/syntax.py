"""A small dependency parser on the encoder's states, after Dozat and Manning (2017). It finds each event's clause."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from slantlab_ml.events.trees import RELATIONS
from slantlab_ml.training.head import Projection

_WIDTH, _ARC_WIDTH, _RELATION_WIDTH = 256, 96, 96
_DROPOUT = 0.25
_REACH = 64  # words between a word and its head
_DISTANCES = 12  # further ones count alike
_WORDS_AT_ONCE = 256


class Parser(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.word = nn.Sequential(Projection(width, _WIDTH, _DROPOUT), nn.GELU(), nn.LayerNorm(_WIDTH))
        self.arc_ends = Projection(_WIDTH, 2 * _ARC_WIDTH, _DROPOUT / 2)
        self.arc_distance = nn.Linear(_WIDTH, 2 * _DISTANCES + 1)
        self.relation_ends = Projection(_WIDTH, 2 * _RELATION_WIDTH, _DROPOUT / 2)
        self.relation_distance = nn.Embedding(2 * _DISTANCES + 1, _RELATION_WIDTH)
        self.relation = nn.Sequential(nn.GELU(), nn.Linear(_RELATION_WIDTH, len(RELATIONS)))

    def parse(self, states: Tensor, sentence: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's head and relation, from its [words, width] states and the number of its sentence."""
        words = self.word(states)
        heads = torch.cat([sentence[:0], *(first + arcs.argmax(1) for _, first, arcs in self._arcs(words, sentence))])
        return heads, self._relations(words, heads).argmax(1)

    def loss(self, states: Tensor, sentence: Tensor, heads: Tensor, relations: Tensor) -> Tensor:
        """For each word. A head that is out of reach teaches nothing."""
        words = self.word(states)
        total = nn.functional.cross_entropy(self._relations(words, heads), relations, reduction="sum")
        own = torch.arange(len(words), device=words.device)
        reachable = ((heads - own).abs() <= _REACH) & (sentence[heads] == sentence)
        for rows, first, arcs in self._arcs(words, sentence):
            wanted = (heads[rows] - first).masked_fill(~reachable[rows], -1)
            total = total + nn.functional.cross_entropy(arcs, wanted, ignore_index=-1, reduction="sum")
        return total / max(len(words), 1)

    def _arcs(self, words: Tensor, sentence: Tensor) -> Iterator[tuple[slice, int, Tensor]]:
        """For some words at a time: their rows, their first candidate head, and [words, candidates] logits."""
        dependents, heads = self.arc_ends(words).chunk(2, dim=1)
        by_distance, place = self.arc_distance(words), torch.arange(len(words), device=words.device)
        for start in range(0, len(words), _WORDS_AT_ONCE):
            rows = slice(start, start + _WORDS_AT_ONCE)
            columns = slice(max(0, start - _REACH), rows.stop + _REACH)
            distance = place[None, columns] - place[rows, None]
            logits = dependents[rows] @ heads[columns].T / 4 + by_distance[rows].gather(1, _bucket(distance))
            barred = (distance.abs() > _REACH) | (sentence[None, columns] != sentence[rows, None])
            yield rows, columns.start, logits.float().masked_fill(barred, -torch.inf)

    def _relations(self, words: Tensor, heads: Tensor) -> Tensor:
        as_dependent, as_head = self.relation_ends(words).chunk(2, dim=1)
        distance = self.relation_distance(_bucket(heads - torch.arange(len(words), device=words.device)))
        logits: Tensor = self.relation(as_dependent + as_head.index_select(0, heads) + distance)
        return logits.float()


def _bucket(distance: Tensor) -> Tensor:
    return distance.clamp(-_DISTANCES, _DISTANCES) + _DISTANCES
