"""Other tools' offsets as code points. A browser counts an emoji as two, and may count a Windows line end as one."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from slantlab_ml.document import Span


def from_utf16(text: str, spans: list[Span]) -> list[Span]:
    return _recounted(spans, [1 + (letter > "\uffff") for letter in text])


def readings(text: str, spans: list[Span]) -> Iterator[list[Span]]:
    """Each way that the offsets may be meant, beginning with the plain one."""
    yield spans
    has_emoji = not text.isascii() and max(text) > "\uffff"
    if has_emoji:
        yield from_utf16(text, spans)
    if "\r\n" in text:
        for emoji in (1, 2) if has_emoji else (1,):
            widths = [emoji if letter > "\uffff" else 1 for letter in text]
            yield _recounted(spans, [0 if text[at - 1 : at + 1] == "\r\n" else own for at, own in enumerate(widths)])


def best_reading(text: str, spans: list[Span], *, from_a_browser: bool = False) -> list[Span]:
    """Where a file does not quote the marked words: the reading that cuts the fewest of them."""
    found = list(readings(text, spans))
    if from_a_browser and not text.isascii() and max(text) > "\uffff":
        found[:2] = found[1], found[0]
    return min(found, key=lambda own: sum(_ragged(text, span) for span in own))


def _recounted(spans: list[Span], widths: list[int]) -> list[Span]:
    """`widths` says what the tool counts each character as."""
    starts = list(accumulate(widths, initial=0))

    def place(offset: int) -> int:
        index = bisect_left(starts, offset)
        return index + (index < len(widths) and not widths[index])

    return [Span(place(span.start), place(span.end)) if span.start >= 0 else span for span in spans]


def _ragged(text: str, span: Span) -> int:
    """How many signs there are that the span is misplaced."""
    words = text[span.start : span.end]
    splits_word = sum(0 < edge < len(text) and text[edge - 1 : edge + 1].isalnum() for edge in (span.start, span.end))
    return splits_word + (words != words.strip()) + (span.end > len(text))
