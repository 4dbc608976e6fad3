"""Words and their fixed vectors."""

import math
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from slantlab_ml.document import Span
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.errors import SlantlabError
from slantlab_ml.leaning.house_style import content_words
from slantlab_ml.leaning.settings import LeaningSettings

_WORD = re.compile(r"\w+|[?!\"“”]|``|''")  # other punctuation is house style rather than writing
_QUOTES = dict.fromkeys(("“", "”", "``", "''"), '"')


class Lexicon:
    """Numbers the words of some articles, so that each word's vector is looked up once."""

    def __init__(self, encoder: SharedEncoder, settings: LeaningSettings) -> None:
        self.encoder = encoder
        self.glove = glove = settings.glove
        self.content_only = settings.content_only
        self.width = len(_glove(glove)[1][0]) if glove else encoder.width
        self._numbers: dict[str, int] = {}
        self._vectors = torch.zeros(0, self.width, dtype=torch.half)
        self._hashes = np.zeros(0, dtype=np.int64)

    def words(self, text: str) -> Iterator[tuple[Span, str]]:
        """Each word that the model reads, and the form that it reads it in."""
        if self.content_only:
            return content_words(text)
        return ((Span(*word.span()), _QUOTES.get(word[0], word[0])) for word in _WORD.finditer(text))

    def number(self, text: str) -> list[int]:
        numbers = self._numbers
        return [numbers.setdefault(form, len(numbers)) for _, form in self.words(text)]

    def vectors(self, numbers: Tensor) -> Tensor:
        if new := self._words_from(len(self._vectors)):
            parts = [self._embed(new[start : start + 10_000]).half() for start in range(0, len(new), 10_000)]
            self._vectors = torch.cat([self._vectors, *parts])
        return self._vectors[numbers].float()

    def hashes(self, numbers: np.ndarray) -> Integers:
        """Unlike its number, a word's hash is the same in every lexicon."""
        if new := self._words_from(len(self._hashes)):
            self._hashes = np.append(self._hashes, [zlib.crc32(word.lower().encode()) for word in new])
        return np.asarray(self._hashes[numbers])

    def _words_from(self, first: int) -> list[str]:
        return list(islice(self._numbers, first, None)) if first < len(self._numbers) else []

    def _embed(self, words: list[str]) -> Tensor:
        if self.glove:
            rows, table = _glove(self.glove)
            return table[[rows.get(word.lower(), -1) for word in words]]
        pieces = self.encoder.word_pieces(words)
        vectors = self.encoder.embeddings[list(chain.from_iterable(pieces))].float()
        owners = torch.arange(len(words)).repeat_interleave(torch.tensor(list(map(len, pieces))))
        summed = torch.zeros(len(words), self.width).index_add_(0, owners, vectors)
        return torch.nn.functional.normalize(summed) * math.sqrt(self.width)


@lru_cache(maxsize=1)
def _glove(file: str) -> tuple[dict[str, int], Tensor]:
    """Each word's row, and the table, whose last row of zeros serves unknown words."""
    try:
        with Path(file).open(encoding="utf-8") as lines:
            rows = [
                (word, np.array(rest.split(), np.float32)) for word, _, rest in (row.partition(" ") for row in lines)
            ]
        table = np.stack([*(vector for _, vector in rows), np.zeros_like(rows[0][1])])
    except (OSError, ValueError, IndexError) as error:
        raise SlantlabError(f"{file} is not a file of GloVe vectors ({error}).") from error
    return {word: row for row, (word, _) in enumerate(rows)}, torch.from_numpy(table)
