"""GUM (Zeldes, 2017) as plain text, with its dependency trees and the place where each discourse unit starts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from slantlab_ml.corpora.files import find, reading
from slantlab_ml.document import Document, Span
from slantlab_ml.events.trees import OTHER, Trees, known_relation, written_words
from slantlab_ml.sentences import split_sentences


@dataclass(frozen=True)
class Segmented:
    document: Document  # with our own sentences
    gold_sentences: list[Span]
    starts: list[int]
    trees: Trees


@dataclass(frozen=True)
class _Token:
    start: int
    head: int  # among all the tokens of the text; the root's is itself
    relation: str


def read_gum(root: Path, split: str) -> Iterator[Segmented]:
    """`split` is "train", "dev" or "test"."""
    paths = find(root, "GUM_*.conllu", "GUM")
    listing = paths[0].parents[1] / "splits.md"
    with reading(listing):
        names = re.findall(r"GUM_\w+", listing.read_text(encoding="utf-8").split(f"## {split}\n")[1].split("##")[0])
    for path in paths:
        if path.stem in names:
            with reading(path):
                segmented = _read(path)
            yield segmented


def _read(path: Path) -> Segmented:
    text, starts, sentences = "", [], []
    tokens: list[_Token] = []
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        if text:
            text = text.rstrip() + ("\n\n" if "# newpar" in block else " ")
        opening, last_part, after_parts = len(text), "", ""
        rows, earlier = (line.split("\t") for line in block.splitlines() if line[0] != "#"), len(tokens)
        for number, form, *_, head, relation, _, notes in rows:
            space = "" if "SpaceAfter=No" in notes else " "
            if "-" in number:  # one written word, such as "won't", whose parts follow
                last_part, after_parts = number.split("-")[1], space
            elif "." not in number:
                starts += [len(text)] * ("Discourse=" in notes)
                tokens.append(_Token(len(text), earlier + (int(head) or int(number)) - 1, relation))
                text += form + (space if not last_part else after_parts if number == last_part else "")
                last_part = "" if number == last_part else last_part
        sentences.append(Span(opening, len(text.rstrip())))
    text = text.rstrip()
    document = Document(id=path.stem, text=text, sentences=split_sentences(text))
    return Segmented(document, sentences, starts, _trees(document, tokens))


def _trees(document: Document, tokens: list[_Token]) -> Trees:
    """A written word of several tokens, such as "didn't", hangs where the first of them that leads out of it does."""
    words = written_words(document, document.sentences)
    word_at = {place: index for index, word in enumerate(words) for place in range(word.start, word.end)}
    word_of = [word_at.get(token.start) for token in tokens]
    heads, relations = list(range(len(words))), [OTHER] * len(words)
    for token, word in reversed(list(zip(tokens, word_of, strict=True))):
        head = word_of[token.head]
        if word is not None and head not in (None, word) and token.relation != "punct":
            heads[word], relations[word] = head or 0, known_relation(token.relation)
    return Trees(words, heads, relations)
