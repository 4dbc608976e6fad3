"""The words that may be events, and what is known of a pair of events from their places."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slantlab_ml.document import Document, Span
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.encoder.windows import Integers

_WORD = re.compile(r"\w+(?:-\w+)*")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ments?|ings?|ie[sd]|e[sd]|[esy])$")
_SENTENCE_GAPS = np.array([1, 2, 3, 4, 6, 9, 14, 22])
_EVENT_GAPS = np.array([2, 3, 4, 6, 9, 16, 32])
_TOKEN_GAPS = np.array([1, 2, 3, 5, 8, 12, 20])
_FEATURE_SIZES = (len(_SENTENCE_GAPS) + 1, len(_EVENT_GAPS) + 1, len(_TOKEN_GAPS) + 1, 3, 3, 4, 4)
_FIRST_ROWS = np.cumsum([0, *_FEATURE_SIZES[:-1]], dtype=np.int64)
PLACE_FEATURES = sum(_FEATURE_SIZES)


def words(document: Document, sentences: Sequence[Span]) -> list[Span]:
    return [Span(*word.span()) for s in sentences for word in _WORD.finditer(document.text, s.start, s.end)]


@dataclass(frozen=True)
class Mentions:
    """An article's events, in text order."""

    spans: Sequence[Span]
    tokens: Integers  # [events, 2]
    sentence: Integers
    word: Integers  # equal for equal words
    stem: Integers  # equal for forms of one word

    @classmethod
    def of(cls, passage: Passage, spans: Sequence[Span]) -> "Mentions":
        tokens = passage.token_ranges(spans)
        forms = [passage.document.quote(span).casefold() for span in spans]
        word, stem = (
            np.unique(strings, return_inverse=True)[1] for strings in (forms, [_ENDING.sub("", form) for form in forms])
        )
        return cls(spans, tokens, passage.tokens.sentence[tokens[:, 0]], word, stem)

    def __len__(self) -> int:
        return len(self.spans)

    def only(self, events: Integers) -> "Mentions":
        spans = [self.spans[event] for event in events]
        return Mentions(spans, self.tokens[events], self.sentence[events], self.word[events], self.stem[events])

    def place_features(self, pairs: Integers) -> Integers:
        """[pairs, features] rows of one embedding table."""
        a, b = pairs.T
        columns = [
            np.digitize(self.sentence[b] - self.sentence[a], _SENTENCE_GAPS),
            np.digitize(b - a, _EVENT_GAPS),
            np.digitize(self.tokens[b, 0] - self.tokens[a, 1], _TOKEN_GAPS),
            (self.stem[a] == self.stem[b]).astype(np.int64) + (self.word[a] == self.word[b]),
            self.sentence[a].clip(max=2),  # the lead names the main event
            *np.digitize(np.bincount(self.stem)[self.stem[pairs.T]], (2, 3, 5)),  # and is repeated
        ]
        return np.stack(columns, axis=1, dtype=np.int64) + _FIRST_ROWS
