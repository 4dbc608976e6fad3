"""Dependency trees, with as many of the relations of Universal Dependencies as an event's phrase needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from slantlab_ml.document import Document, Span

OTHER = "other"
RELATIONS = (
    *(OTHER, "nsubj", "obj", "iobj", "obl", "obl:agent", "obl:unmarked", "xcomp", "ccomp", "advcl", "conj"),
    *("aux", "cop", "advmod", "compound:prt", "mark", "case", "fixed"),
    *("det", "amod", "nummod", "compound", "flat", "nmod", "nmod:poss", "nmod:desc", "acl", "acl:relcl"),
)

# As people read words: "didn't", "U.S." and "$1.5" are one each.
_WRITTEN_WORD = re.compile(r"(?:[A-Z]\.){2,}|[$€£]?\w+(?:[-'’&]\w+|[.,:/]\d+)*(?:%|(?<=\bM[rs])\.)?")


@dataclass(frozen=True)
class Trees:
    """The trees of all of an article's sentences."""

    words: list[Span]
    heads: list[int]  # a sentence's root is its own head
    relations: list[str]


def written_words(document: Document, sentences: Sequence[Span]) -> list[Span]:
    return [Span(*word.span()) for s in sentences for word in _WRITTEN_WORD.finditer(document.text, s.start, s.end)]


def known_relation(relation: str) -> str:
    """Itself, or else its main type, or else `OTHER`."""
    return next((name for name in (relation, relation.partition(":")[0]) if name in RELATIONS), OTHER)
