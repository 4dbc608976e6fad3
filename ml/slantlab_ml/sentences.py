"""Sentence boundaries for news. This is much of an import's time, so patterns begin with a literal."""

import re
from collections.abc import Iterable
from itertools import pairwise

import sentencex

from slantlab_ml.document import Span
from slantlab_ml.languages import ENGLISH

_OPENING_QUOTES = [re.compile(rf"{mark}(?<!\S.)(?=\w)") for mark in '“"']
_CLOSING_QUOTES = re.compile(r"”(?<=[.!?].)”*")
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|Sens?|Reps?|Gov|Gen|Lt|Col|Sgt|Capt|Adm|Rev|Prof)\.\s+$")
_FINISHED = re.compile(r"[.!?:][”\"’')\]]*\s*$")
_SPACES = [letter for letter in map(chr, range(0x3001)) if letter.isspace()]  # sentencex crashes on wide ones
_WRAPPED_WIDTHS = range(50, 121)

# Other languages open and close quotations with other marks. French sets them off with a space.
_MARKS = "\"'“”„‘’‚«»‹›「」『』"
_OPENING_ABROAD = re.compile(rf"(?<!\S)(?:[{_MARKS}](?=\w)|«(?=\s))")
_CLOSING_ABROAD = re.compile(rf"(?<=[.!?…؟।])(?:[{_MARKS}]+|\s»)(?!\S)|(?<=[。！？])[”’」』]+")
_ANY_MARK = re.compile(f"[{_MARKS}]")
_TITLE_ABROAD = re.compile(r"\b(?:[A-Z]|MM|Mme|Mgr|Hr|Fr|Sra?|St)\.\s+$")
_ENDS_WITHOUT_A_SPACE = re.compile(r"[。！？][”’」』]*$")
_QUOTATION_GOES_ON = re.compile(r"(?<=[」』])[とっ]")  # Japanese, for "said that"
_ORDINAL = re.compile(r"(?<![\d.,:])\b\d{1,2}\.\s+$")
_WRITE_ORDINALS_WITH_A_DOT = frozenset("bs cs da de et fi fo hr hu is lb lv nb nn no pl sk sl sr tr".split())


def split_sentences(text: str, language: str = ENGLISH) -> list[Span]:
    masked = _plain(text) if language == ENGLISH else _plain_abroad(text)
    sentences = []
    for start, end in _paragraphs(text):
        first = cut = start
        for piece in sentencex.segment(language, masked[start:end]):
            begins, cut = cut + len(piece) - len(piece.lstrip()), cut + len(piece)
            if first < begins < cut and _begins_a_sentence(text, begins, language):
                sentences.append(Span(first, first + len(text[first:begins].rstrip())))
                first = begins
        sentences.append(Span(first, first + len(text[first:end].rstrip())))
    return sentences


def join_sentences(paragraphs: Iterable[Iterable[str]]) -> tuple[str, list[Span]]:
    """The text and the offsets of sentences that come already split."""
    pieces: list[str] = []
    spans: list[Span] = []
    for paragraph in paragraphs:
        for position, sentence in enumerate(paragraph):
            gap = "" if not spans else " " if position else "\n\n"
            start = (spans[-1].end if spans else 0) + len(gap)
            spans.append(Span(start, start + len(sentence)))
            pieces += [gap, sentence]
    return "".join(pieces), spans


def _plain(text: str) -> str:
    """With the same offsets. sentencex never splits inside a quotation, and in news those run for many sentences."""
    text = text.replace("‘", "“").replace("’", "”").replace("'", '"')
    for opening in _OPENING_QUOTES:
        text = opening.sub("A", text)
    text = _CLOSING_QUOTES.sub(lambda marks: " " * len(marks[0]), text.replace('"', "”"))
    for space in _SPACES:
        text = text.replace(space, " ")
    return text.replace("“", "_").replace("”", "_")


def _plain_abroad(text: str) -> str:
    text = _CLOSING_ABROAD.sub(lambda marks: " " * len(marks[0]), text)
    text = _ANY_MARK.sub("_", _OPENING_ABROAD.sub("A", text))
    for space in _SPACES:
        text = text.replace(space, " ")
    return text


def _paragraphs(text: str) -> list[tuple[int, int]]:
    """A line is a paragraph, unless the text was wrapped to a fixed width."""
    lines, end = [], -1
    for line in text.replace("\r", "\n").replace("\u2028", "\n").replace("\u2029", "\n").split("\n"):
        end += len(line) + 1
        if length := len(line.lstrip()):
            lines.append((end - length, end))
    if (width := max([end - start for start, end in lines], default=0)) not in _WRAPPED_WIDTHS:
        return lines
    continues = [
        end - start + 1 + len(text[following:last].split(None, 1)[0]) > 0.85 * width
        and text.count("\n", end, following) <= 1
        and not _FINISHED.search(text[start:end])
        for (start, end), (following, last) in pairwise(lines)
    ]
    # A list of headlines also has unfinished lines, but none of them goes on in lower case.
    if not any(joined and text[start].islower() for joined, (start, _) in zip(continues, lines[1:], strict=True)):
        return lines
    paragraphs = lines[:1]
    for joined, (start, end) in zip(continues, lines[1:], strict=True):
        paragraphs.append((paragraphs.pop()[0] if joined else start, end))
    return paragraphs


def _begins_a_sentence(text: str, place: int, language: str) -> bool:
    def follows(ending: re.Pattern[str]) -> bool:
        return bool(ending.search(text, max(0, place - 12), place))

    if language != ENGLISH:
        if follows(_ENDS_WITHOUT_A_SPACE):
            return not _QUOTATION_GOES_ON.match(text, place)
        if follows(_TITLE_ABROAD) or (language in _WRITE_ORDINALS_WITH_A_DOT and follows(_ORDINAL)):
            return False
    return text[place - 1].isspace() and not (text[place].islower() or text[place] in ".…") and not follows(_TITLE)
