"""An article as the units that the leaning model reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from slantlab_ml.document import Document, Span
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.leaning.words import Lexicon
from slantlab_ml.outlets import hide_masthead, hide_outlets

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Grouped:
    """Each unit's items, end to end."""

    items: np.ndarray
    bounds: Integers  # [units + 1] where each unit starts

    @classmethod
    def of(cls, groups: Sequence[Sequence[int]]) -> "Grouped":
        return cls(np.fromiter(chain.from_iterable(groups), np.int32), np.cumsum([0, *map(len, groups)]))

    def part(self, start: int, stop: int) -> "Grouped":
        bounds = self.bounds[start : stop + 1]
        return Grouped(self.items[bounds[0] : bounds[-1]], bounds - bounds[0])

    def only(self, units: Mask, items: Mask) -> "Grouped":
        items = items & units.repeat(np.diff(self.bounds))
        before = np.concatenate([[0], items.cumsum()])
        return Grouped(self.items[items], before[self.bounds[np.append(units, True)]])


def tokens_of(passage: Passage, spans: Sequence[Span]) -> Grouped:
    return Grouped.of([range(*bounds) for bounds in passage.token_ranges(spans).tolist()])


@dataclass(frozen=True)
class Units:
    """Without a passage each unit is read alone, so leaving one out here is the same as deleting it from the text."""

    lexicon: Lexicon
    title: np.ndarray  # numbers in the lexicon
    words: Grouped
    passage: Passage | None = None  # for a model that also reads the encoder's states
    tokens: Grouped | None = None

    @classmethod
    def of(cls, lexicon: Lexicon, document: Document, spans: Sequence[Span], passage: Passage | None) -> "Units":
        text = hide_masthead(document)
        return cls(
            lexicon,
            np.array(lexicon.number(hide_outlets(document, document.title)), dtype=np.int32),
            Grouped.of([lexicon.number(text[span.start : span.end]) for span in spans]),
            passage,
            tokens_of(passage, spans) if passage else None,
        )

    def __len__(self) -> int:
        return len(self.words.bounds) - 1

    def part(self, start: int, stop: int) -> "Units":
        return replace(self, words=self.words.part(start, stop), tokens=self.tokens and self.tokens.part(start, stop))
