"""An event's phrase, cut into lines that fit its box."""

import re
import unicodedata
from dataclasses import dataclass

from slantlab_annotations.maps.story import Event
from slantlab_ml.study.masking import for_display

LONGEST_LINE = 150  # pixels
_MOST_LINES = 3
_WORDS_BEFORE = 5  # so that the event's own word is never cut off
_NARROW = set(" iljtfrI.,:;'’‘!|()-")


@dataclass(frozen=True)
class Piece:
    text: str
    is_own_word: bool = False


Line = list[Piece]


def lines_of(event: Event) -> list[Line]:
    before = re.findall(r"\s*\S+\s*", for_display(event.before))
    after = re.findall(r"\s*\S+", for_display(event.after))
    for kept in range(min(len(before), _WORDS_BEFORE), -1, -1):
        opening = ["… "] * (kept < len(before)) + before[len(before) - kept :]
        lines = _wrapped([*map(Piece, opening), Piece(for_display(event.word), True), *map(Piece, after)])
        if any(piece.is_own_word for line in lines[:_MOST_LINES] for piece in line):
            break
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1].append(Piece("…"))
    return lines[:_MOST_LINES]


def width_of(line: Line) -> float:
    """In Arial at 13 pixels, rather too wide than too narrow, since the browser has the font and we do not."""
    return sum(sum(map(_letter_width, piece.text)) * (1.08 if piece.is_own_word else 1) for piece in line)


def _letter_width(letter: str) -> float:
    if letter in _NARROW:
        return 4.0
    if letter in "mwMW@%…—█" or unicodedata.east_asian_width(letter) in "WF":
        return 16.0 if unicodedata.category(letter) == "So" else 13.0
    return 9.5 if letter.isupper() else 7.3


def _wrapped(pieces: list[Piece]) -> list[Line]:
    lines: list[Line] = [[]]
    for piece in map(_shortened, pieces):
        if lines[-1] and width_of([*lines[-1], piece]) > LONGEST_LINE:
            lines.append([])
        lines[-1].append(piece)
    return lines


def _shortened(piece: Piece) -> Piece:
    text = piece.text[:60]
    while width_of([Piece(text, piece.is_own_word)]) > LONGEST_LINE:
        text = f"{text[:-2]}…"
    return Piece(text, piece.is_own_word)
