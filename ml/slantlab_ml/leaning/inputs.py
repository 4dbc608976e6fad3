"""An article as the units that the leaning model reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from slantlab_ml.document import Document, Span
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.leaning.words import Lexicon, words_of
from slantlab_ml.outlets import hide_outlet


@dataclass(frozen=True)
class Units:
    """Each unit is read alone, so leaving one out here is the same as deleting it from the text."""

    lexicon: Lexicon
    words: np.ndarray  # numbers in the lexicon, end to end
    bounds: Integers  # [units + 1] where each unit starts in `words`
    passage: Passage | None = None  # for a model that also reads the encoder's states
    tokens: Integers | None = None  # [units, 2]

    @classmethod
    def of(cls, lexicon: Lexicon, document: Document, spans: Sequence[Span], passage: Passage | None) -> "Units":
        text = hide_outlet(document, document.text)
        words = [words_of(text[span.start : span.end]) for span in spans]
        return cls(
            lexicon,
            np.array(lexicon.number(list(chain.from_iterable(words))), dtype=np.int32),
            np.cumsum([0, *map(len, words)]),
            passage,
            passage.token_ranges(spans) if passage else None,
        )

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def part(self, start: int, stop: int) -> "Units":
        bounds = self.bounds[start : stop + 1]
        tokens = None if self.tokens is None else self.tokens[start:stop]
        return Units(self.lexicon, self.words[bounds[0] : bounds[-1]], bounds - bounds[0], self.passage, tokens)
