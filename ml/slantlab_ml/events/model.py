"""The extractor's network: a trigger head on words and a relation head on pairs of events."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from slantlab_ml.encoder.shared import Passage, SharedEncoder
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.candidates import PLACE_FEATURES, Mentions
from slantlab_ml.events.settings import TRIGGER, ExtractorSettings
from slantlab_ml.relations import CLASSES, COLUMNS, FAMILIES, NONE, inverse
from slantlab_ml.training.head import Head, Projection, pool

_AROUND = 3  # tokens on each side of an event, where connectives such as "after" stand


@dataclass(frozen=True)
class EventVectors:
    """All that a pair needs from its two events, so that the work per pair is small."""

    own: Tensor  # [events, event_width]
    as_first: Tensor  # [events, pair_width]
    as_second: Tensor
    likeness: Tensor  # [events, 2, width] unit vectors of the trigger and of its sentence
    tokens: Tensor  # [events, 2]
    running_context: Tensor  # [tokens + 1, context_width] cumulative sums


class Extractor(Head):
    trigger_threshold: Tensor
    link_thresholds: Tensor

    def __init__(self, encoder: SharedEncoder, settings: ExtractorSettings) -> None:
        super().__init__(encoder, token_lstm=settings.token_lstm)
        self.settings, width = settings, encoder.width
        dropout, context, first_width = settings.dropout, settings.context_width, settings.pair_widths[0]
        self.word = nn.Sequential(Projection(width, settings.trigger_width, dropout), nn.GELU())
        self.trigger = nn.Linear(settings.trigger_width, 1)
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
        self.conventions = Conventions(settings)
        self.register_buffer("trigger_threshold", torch.tensor(0.5))
        self.register_buffer("link_thresholds", torch.full((len(FAMILIES),), 0.5))

    def trigger_logits(self, states: Tensor, word_tokens: Tensor, corpora: Tensor | None = None) -> Tensor:
        """[words], from [words, 2] token ranges."""
        hidden = self.word(pool(states, word_tokens))
        logits: Tensor = self.trigger(hidden)[:, 0]
        return logits if corpora is None else logits + self.conventions.trigger_shift(hidden, corpora)

    def event_vectors(self, states: Tensor, passages: Sequence[Passage], mentions: Sequence[Mentions]) -> EventVectors:
        lengths = list(map(len, passages))
        tokens = self.shifted([m.tokens for m in mentions], lengths)
        sentences = self.shifted(
            [p.sentence_ranges[m.sentence] for p, m in zip(passages, mentions, strict=True)], lengths
        )
        trigger = pool(states, tokens)
        context = self.context(states).float() if self.settings.context_width else states[:, :0]
        running = torch.cat([context.new_zeros(1, context.shape[1]), context.cumsum(0)])
        (start, end), (opening, closing) = tokens.T, sentences.T
        around = [
            _mean_between(running, torch.maximum(start - _AROUND, opening), start),
            _mean_between(running, end, torch.minimum(end + _AROUND, closing)),
            _mean_between(running, opening, closing),
        ]
        as_first, as_second = self.roles(torch.cat([trigger, *around], dim=1)).chunk(2, dim=1)
        distinct, position = sentences.unique(dim=0, return_inverse=True)
        likeness = torch.stack([trigger, pool(states, distinct)[position]], dim=1).detach()
        return EventVectors(
            self.event(trigger),
            as_first,
            as_second,
            nn.functional.normalize(likeness, dim=2),
            tokens,
            running,
        )

    def relation_logs(
        self, events: EventVectors, pairs: Tensor, places: Tensor, corpora: Tensor | None = None
    ) -> Tensor:
        """[pairs, classes] log-probabilities, normalised within each family."""
        a, b = pairs.T
        hidden = events.as_first.index_select(0, a) + events.as_second.index_select(0, b)
        hidden = hidden + self.product(events.own.index_select(0, a) * events.own.index_select(0, b))
        hidden = hidden / 4  # these wide inputs would otherwise outlearn the few features below
        if self.settings.context_width:
            between = _mean_between(events.running_context, events.tokens[a, 1], events.tokens[b, 0])
            extras = torch.cat([between, 8 * _similarity(events.likeness, a, b)], dim=1)
            hidden = hidden + self.between(extras) + self.place(places)
        logits = self.relation(hidden).float()
        if corpora is not None:
            logits = logits + self.conventions.relation_shift(corpora)
        return family_log_softmax(logits)

    def pair_inputs(self, mentions: Sequence[Mentions], pairs: Sequence[Integers]) -> tuple[Tensor, Tensor]:
        places = [m.place_features(p) for m, p in zip(mentions, pairs, strict=True)]
        return self.shifted(pairs, list(map(len, mentions))), self.tensor(places)


class Conventions(nn.Module):
    """Corpora differ in how readily they mark an event or a link. A learnt shift absorbs that difference."""

    applies: Tensor
    tied: Tensor

    def __init__(self, settings: ExtractorSettings) -> None:
        super().__init__()
        self.corpora = ["", *dict.fromkeys(name.split("/")[0] for name in settings.conventions)]
        tasks = [TRIGGER, *(family if kind != NONE else None for family, kind in CLASSES)]
        applies = [[f"{corpus}/{task}" in settings.conventions for task in tasks] for corpus in self.corpora]
        self.register_buffer("applies", torch.tensor(applies), persistent=False)
        # Both directions of a relation share a shift, so that direction is learnt from every corpus alike.
        tied = [min(index, CLASSES.index((family, inverse(kind)))) for index, (family, kind) in enumerate(CLASSES)]
        self.register_buffer("tied", torch.tensor(tied), persistent=False)
        self.trigger = nn.Parameter(torch.zeros(len(self.corpora), settings.trigger_width))
        self.relation = nn.Parameter(torch.zeros(len(self.corpora), len(CLASSES)))

    def index(self, corpus: str) -> int:
        return self.corpora.index(corpus) if corpus in self.corpora else 0

    def trigger_shift(self, hidden: Tensor, corpora: Tensor) -> Tensor:
        return (hidden @ (self.trigger * self.applies[:, :1]).T).gather(1, corpora[:, None])[:, 0]

    def relation_shift(self, corpora: Tensor) -> Tensor:
        # A shift must travel several units, much further than any other weight.
        return (8 * self.relation[:, self.tied] * self.applies[:, 1:]).index_select(0, corpora)


def family_log_softmax(logits: Tensor) -> Tensor:
    return torch.cat([logits[:, columns].log_softmax(1) for columns in COLUMNS.values()], dim=1)


def _mean_between(running: Tensor, start: Tensor, end: Tensor) -> Tensor:
    end = torch.maximum(start, end)
    return (running.index_select(0, end) - running.index_select(0, start)) / (end - start).clamp_min(1)[:, None]


def _similarity(likeness: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """[pairs, 2] cosines. One product of the events involved is cheaper than a wide row for each pair."""
    (rows, row), (columns, column) = a.unique(return_inverse=True), b.unique(return_inverse=True)
    return (likeness[rows].permute(1, 0, 2) @ likeness[columns].permute(1, 2, 0))[:, row, column].T
