"""The extractor that reads each pair of events alone: the paper's, and that of the first release's models."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from slantlab_ml.encoder.shared import Passage, SharedEncoder
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.candidates import PLACE_FEATURES, Mentions
from slantlab_ml.events.model import Extractor, Logits, mean_between, running_sums, surroundings
from slantlab_ml.events.settings import ExtractorSettings
from slantlab_ml.relations import CLASSES
from slantlab_ml.training.head import Projection, pool

HORIZON = 256  # events; beyond it only repeated words are paired
_PAIRS_AT_ONCE = 8192


@dataclass(frozen=True)
class _Events:
    """All that a pair needs from its two events, so that the work per pair is small."""

    own: Tensor  # [events, event_width]
    as_first: Tensor  # [events, pair_width]
    as_second: Tensor
    likeness: Tensor  # [events, 2, width] unit vectors of the trigger and of its sentence
    tokens: Tensor  # [events, 2]
    running_context: Tensor  # [tokens + 1, context_width]


class PairwiseExtractor(Extractor):
    def __init__(self, encoder: SharedEncoder, settings: ExtractorSettings) -> None:
        super().__init__(encoder, settings)
        width, dropout = encoder.width, settings.dropout
        context, first_width = settings.context_width, settings.pair_widths[0]
        self.event = Projection(width, settings.event_width, dropout) if settings.event_width else nn.Identity()
        # One layer on [a; b; a - b; a * b] is a layer on a, plus one on b, plus one on a * b.
        self.roles = Projection(width + 3 * context, 2 * first_width, dropout)
        self.product = nn.Linear(settings.event_width or width, first_width, bias=False)
        if context:
            self.context = nn.Sequential(Projection(width, context, dropout), nn.GELU())
            self.between = nn.Linear(context + 2, first_width, bias=False)
            self.place = nn.EmbeddingBag(PLACE_FEATURES, first_width, mode="sum")
            nn.init.normal_(self.place.weight, std=0.2)
        self.relation = nn.Sequential()
        for inputs, outputs in pairwise([*settings.pair_widths, len(CLASSES)]):
            self.relation.extend([nn.ReLU(), nn.Linear(inputs, outputs)])

    def candidate_pairs(self, mentions: Mentions) -> Integers:
        count, reach = len(mentions), min(HORIZON, len(mentions))
        first = np.repeat(np.arange(count), reach)
        second = first + np.tile(np.arange(reach), count) + 1
        near = np.stack([first, second], axis=1)[second < count]
        order = np.argsort(mentions.stem, kind="stable")
        repeats = np.stack([order[:-1], order[1:]], axis=1)[np.diff(mentions.stem[order]) == 0]
        return np.concatenate([near, repeats[repeats[:, 1] - repeats[:, 0] > HORIZON]])

    def relate(self, states: Tensor, passage: Passage, mentions: Mentions, pairs: Integers, corpus: str = "") -> Logits:
        events = self._read_events(states, passage, mentions)
        parts = np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1)
        logits = torch.cat([self._read_pairs(events, mentions, part) for part in parts])
        return Logits(logits.float() + self.conventions.relation_shift(corpus))

    def _read_events(self, states: Tensor, passage: Passage, mentions: Mentions) -> _Events:
        tokens = self.tensor([mentions.tokens])
        sentences = self.tensor([passage.sentence_ranges[mentions.sentence]])
        trigger = pool(states, tokens)
        running = running_sums(self.context(states).float() if self.settings.context_width else states[:, :0])
        around = surroundings(running, tokens, sentences)
        as_first, as_second = self.roles(torch.cat([trigger, *around], dim=1)).chunk(2, dim=1)
        distinct, position = sentences.unique(dim=0, return_inverse=True)
        likeness = torch.stack([trigger, pool(states, distinct)[position]], dim=1).detach()
        likeness = nn.functional.normalize(likeness, dim=2)
        return _Events(self.event(trigger), as_first, as_second, likeness, tokens, running)

    def _read_pairs(self, events: _Events, mentions: Mentions, pairs: Integers) -> Tensor:
        a, b = self.tensor([pairs]).T
        hidden = events.as_first.index_select(0, a) + events.as_second.index_select(0, b)
        hidden = hidden + self.product(events.own.index_select(0, a) * events.own.index_select(0, b))
        hidden = hidden / 4  # these wide inputs would otherwise outlearn the few features below
        if self.settings.context_width:
            between = mean_between(events.running_context, events.tokens[a, 1], events.tokens[b, 0])
            extras = torch.cat([between, 8 * _similarity(events.likeness, a, b)], dim=1)
            hidden = hidden + self.between(extras) + self.place(self.tensor([mentions.place_features(pairs)]))
        logits: Tensor = self.relation(hidden)
        return logits


def _similarity(likeness: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """[pairs, 2] cosines. One product of the events involved is cheaper than a wide row for each pair."""
    (rows, row), (columns, column) = a.unique(return_inverse=True), b.unique(return_inverse=True)
    return (likeness[rows].permute(1, 0, 2) @ likeness[columns].permute(1, 2, 0))[:, row, column].T
