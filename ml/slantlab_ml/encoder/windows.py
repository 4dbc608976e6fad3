"""Cuts an article into sentence-aligned windows of tokens. Nothing is left out, whatever its length."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from slantlab_ml.document import Document, Span
from slantlab_ml.encoder.spec import EncoderSpec

Integers = NDArray[np.int64]

# Typography differs by outlet and by editor, and must not move a prediction. Lengths stay the same.
_PLAIN = str.maketrans("“”„‘’", '"""\'\'')
_SPACE = re.compile(r"\s")


@dataclass(frozen=True)
class Window:
    ids: Integers
    body: slice  # the positions that are neither special tokens nor title

    def only(self, kept: NDArray[np.bool_]) -> "Window":
        ids = np.delete(self.ids, self.body.start + np.flatnonzero(~kept))
        return Window(ids, slice(self.body.start, self.body.start + int(kept.sum())))


@dataclass(frozen=True)
class Tokens:
    windows: list[Window]
    offsets: Integers  # [tokens, 2] code points
    sentence: Integers  # [tokens] index of the sentence

    @property
    def ids(self) -> Integers:
        return np.concatenate([window.ids[window.body] for window in self.windows])

    @property
    def title(self) -> Integers:
        """The ids that lead every window, less the opening mark."""
        return self.windows[0].ids[1 : self.windows[0].body.start]


class Windower:
    def __init__(self, tokenizer_file: Path, spec: EncoderSpec) -> None:
        self.size, self.markers = spec.window, spec.sentence_markers
        self.tokenizer = Tokenizer.from_file(str(tokenizer_file))
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "<s>" in an article is text
        probe = self.tokenizer.encode("a")
        word = probe.special_tokens_mask.index(0)
        self.opening, self.filler, self.closing = probe.ids[:word], probe.ids[word], probe.ids[word + 1 :]

    def __call__(self, document: Document) -> Tokens:
        sentences = [self._sentence(document, span) for span in document.sentences]
        rows = np.array([row for sentence in sentences for row in sentence], dtype=np.int64)
        lengths = [len(sentence) for sentence in sentences]
        title = self._tokenise(document.title, 0)[: self.size // 8] if document.title.strip() else []
        lead = [*self.opening, *(token for token, _, _ in title)]
        windows = [
            Window(
                np.array([*lead, *rows[start:end, 0], *self.closing], dtype=np.int64),
                slice(len(lead), len(lead) + end - start),
            )
            for start, end in _cuts(lengths, self.size - len(lead) - len(self.closing))
        ]
        return Tokens(windows, rows[:, 1:], np.repeat(np.arange(len(lengths)), lengths))

    def _sentence(self, document: Document, span: Span) -> list[tuple[int, int, int]]:
        rows = self._tokenise(document.quote(span), span.start)
        if self.markers:
            rows[:0] = [(token, span.start, span.start) for token in self.opening]
            rows += [(token, span.end, span.end) for token in self.closing]
        return rows

    def _tokenise(self, text: str, offset: int) -> list[tuple[int, int, int]]:
        """Rows of id, start and end: at least one, so that every sentence has a state."""
        plain = _SPACE.sub(" ", text).translate(_PLAIN)
        # Single spaces only; `kept` maps positions back. A leading space gives a first word its usual token.
        kept = [index for index, letter in enumerate(plain) if letter != " " or plain[index - 1 : index].strip()]
        squeezed = " " + "".join(map(plain.__getitem__, kept)).rstrip()
        encoding = self.tokenizer.encode(squeezed, add_special_tokens=False)
        rows = [
            (token, offset + kept[max(start, 1) - 1], offset + kept[max(end, 2) - 2] + 1)
            for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
            if len(squeezed) > 1
        ]
        return rows or [(self.filler, offset, offset + len(text))]


def _cuts(lengths: list[int], capacity: int) -> list[tuple[int, int]]:
    """Token ranges of about equal size, so that no last sentence is read without its context."""
    ends = list(accumulate(lengths))
    cuts, start = [], 0
    while (left := ends[-1] - start) > 0:
        share = left / math.ceil(left / capacity)
        fitting = ends[bisect_right(ends, start) : bisect_right(ends, start + capacity)]
        end = next((end for end in fitting if end - start >= share), fitting[-1] if fitting else start + capacity)
        cuts.append((start, end))
        start = end
    return cuts
