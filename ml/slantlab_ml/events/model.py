"""What every extractor has: a trigger head on words, thresholds, and the conventions of its corpora."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from slantlab_ml.encoder.shared import Passage, SharedEncoder
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.candidates import Mentions
from slantlab_ml.events.settings import TRIGGER, ExtractorSettings
from slantlab_ml.relations import CLASSES, COLUMNS, FAMILIES, NONE, inverse
from slantlab_ml.training.head import Head, Projection, pool

_AROUND = 3  # tokens on each side of an event, where connectives such as "after" stand


@dataclass(frozen=True)
class Logits:
    """Of one article."""

    relations: Tensor  # [pairs, classes]
    drafts: Tensor | None = None  # the same, from a first reading that is also trained
    roles: Tensor | None = None  # [events, roles]


class Extractor(Head):
    trigger_threshold: Tensor
    link_thresholds: Tensor

    def __init__(self, encoder: SharedEncoder, settings: ExtractorSettings) -> None:
        super().__init__(encoder, token_lstm=settings.token_lstm)
        self.settings = settings
        self.word = nn.Sequential(Projection(encoder.width, settings.trigger_width, settings.dropout), nn.GELU())
        self.trigger = nn.Linear(settings.trigger_width, 1)
        self.conventions = Conventions(settings)
        self.register_buffer("trigger_threshold", torch.tensor(0.5))
        self.register_buffer("link_thresholds", torch.full((len(FAMILIES),), 0.5))

    def candidate_pairs(self, mentions: Mentions) -> Integers:
        """[pairs, 2], the earlier event first. Their number grows with an article's length, not with its square."""
        raise NotImplementedError

    def relate(self, states: Tensor, passage: Passage, mentions: Mentions, pairs: Integers, corpus: str = "") -> Logits:
        """By the convention of `corpus`, or else by the one that predictions follow."""
        raise NotImplementedError

    def trigger_logits(self, states: Tensor, word_tokens: Integers, corpus: str = "") -> Tensor:
        """[words], from [words, 2] token ranges."""
        hidden = self.word(pool(states, self.tensor([word_tokens])))
        logits: Tensor = self.trigger(hidden)[:, 0] + hidden @ self.conventions.trigger_shift(corpus)
        return logits.float()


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

    def trigger_shift(self, corpus: str) -> Tensor:
        """[trigger_width] weights beside the trigger head's own."""
        return self.trigger[self.index(corpus)] * self.applies[self.index(corpus), 0]

    def relation_shift(self, corpus: str) -> Tensor:
        """[classes]. A shift must travel several units, much further than any other weight."""
        return 8 * self.relation[self.index(corpus), self.tied] * self.applies[self.index(corpus), 1:]


def family_log_softmax(logits: Tensor) -> Tensor:
    return torch.cat([logits[:, columns].log_softmax(1) for columns in COLUMNS.values()], dim=1)


def running_sums(rows: Tensor) -> Tensor:
    """[rows + 1, width], from which the mean of any range costs one subtraction."""
    return torch.cat([rows.new_zeros(1, rows.shape[1]), rows.cumsum(0)])


def mean_between(running: Tensor, start: Tensor, end: Tensor) -> Tensor:
    end = torch.maximum(start, end)
    return (running.index_select(0, end) - running.index_select(0, start)) / (end - start).clamp_min(1)[:, None]


def surroundings(running: Tensor, tokens: Tensor, sentences: Tensor) -> list[Tensor]:
    """For each event, the mean of the tokens just before it, of those just after it, and of its sentence."""
    (start, end), (opening, closing) = tokens.T, sentences.T
    return [
        mean_between(running, torch.maximum(start - _AROUND, opening), start),
        mean_between(running, end, torch.minimum(end + _AROUND, closing)),
        mean_between(running, opening, closing),
    ]
