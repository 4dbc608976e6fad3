"""What the generic head reads of an article and of its sentences. It is worked out once for all variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse

from slantlab_ml.encoder.shared import Passage
from slantlab_ml.training.head import pool

_TITLE_WEIGHT = 3
_STEM = r"\b(\w{2,6})\w*"  # a word's first letters, which is a fair stemmer in many languages


@dataclass(frozen=True)
class Rows:
    """One for each article or sentence. The head learns from each of the three blocks apart."""

    words: sparse.csr_array  # counts of hashed stems
    states: np.ndarray
    layout: np.ndarray

    def __getitem__(self, chosen: Any) -> "Rows":
        return Rows(self.words[chosen], self.states[chosen], self.layout[chosen])

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(
            sparse.csr_array(sparse.vstack([part.words for part in parts])),
            np.concatenate([part.states for part in parts]),
            np.concatenate([part.layout for part in parts]),
        )


def stems_in(texts: Sequence[str]) -> sparse.csr_array:
    return sparse.csr_array(_vectorizer().transform(texts))


@cache
def _vectorizer() -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer  # takes a second, which most analyses can save

    return HashingVectorizer(token_pattern=_STEM, n_features=2**18, alternate_sign=False, norm=None, dtype=np.float32)


@dataclass
class Features:
    passage: Passage

    def rows(self, by_sentence: bool) -> Rows:
        return self._sentences if by_sentence else self._article

    @cached_property
    def _words(self) -> sparse.csr_array:
        """The title, and then each sentence."""
        document = self.passage.document
        return stems_in([document.title, *map(document.quote, document.sentences)])

    @cached_property
    def _article(self) -> Rows:
        passage = self.passage
        times = np.ones((1, self._words.shape[0]), np.float32)
        times[0, 0] = _TITLE_WEIGHT
        # A vocabulary lists its commonest pieces first, and the rare ones say most about a whole article.
        pieces = np.concatenate([window.ids[window.body] for window in passage.tokens.windows])
        weights = torch.from_numpy(np.log1p((pieces + 1) / 100) ** 2).float()
        states = (weights / weights.sum()) @ passage.states().float()
        layout = np.array([[passage.quoted.mean(), np.log(len(passage))]], np.float32)
        return Rows(sparse.csr_array(sparse.csr_array(times) @ self._words), states[None].numpy(), layout)

    @cached_property
    def _sentences(self) -> Rows:
        passage = self.passage
        states, ranges = passage.states().float(), torch.from_numpy(passage.sentence_ranges)
        pooled = torch.cat([pool(states, ranges), pool(states, ranges, "max")], dim=1)
        count = len(ranges)
        lengths = np.bincount(passage.tokens.sentence, minlength=count).clip(1)
        quoted = np.bincount(passage.tokens.sentence, passage.quoted, count) / lengths
        layout = np.column_stack([quoted, quoted > 0, np.log(lengths), np.arange(count) / count, np.arange(count) == 0])
        return Rows(self._words[1:], pooled.half().numpy(), layout.astype(np.float32))
