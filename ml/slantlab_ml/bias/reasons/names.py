"""The people, groups and laws that an article names, any of which a sentence may be aimed at."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from slantlab_ml.document import Document, Span
from slantlab_ml.encoder.windows import Integers

_WORD = r"(?:[A-Z]\.)+|(?:Mr|Mrs|Ms|Dr|Sen|Rep|Gov|Gen)\.|(?!\d)[^\Wa-z_](?:\w|-(?=[A-Z])|['’](?=[A-Z]))*"
_CAPITALISED = re.compile(rf"(?<!\w)(?:{_WORD})(?: (?:{_WORD}))*")
_CALENDAR = set(
    "monday tuesday wednesday thursday friday saturday sunday january february march april june july august "
    "september october november december".split()
)
_PARTIES = {"gop": "republican", "democratic": "democrat", "dem": "democrat"}


@dataclass(frozen=True)
class Names:
    mentions: list[Span]  # in the order of the text
    name_of: Integers  # [mentions]
    keys: list[str]  # for each name, the last word of its mentions
    shown: list[Span]  # for each name, a mention in its usual spelling

    @classmethod
    def of(cls, document: Document) -> "Names":
        lower_case = set(re.findall(r"\b[a-z]+\b", document.text))
        mentions = []
        for sentence in document.sentences:
            for run in _CAPITALISED.finditer(document.text, sentence.start, sentence.end):
                if mention := _without_ordinary_words(run, lower_case):
                    mentions.append(mention)
        keys = [key_of(document.quote(mention)) for mention in mentions]
        by_key: dict[str, list[Span]] = {}
        for key, mention in zip(keys, mentions, strict=True):
            by_key.setdefault(key, []).append(mention)
        numbers = {key: number for number, key in enumerate(by_key)}
        name_of = np.array([numbers[key] for key in keys], dtype=np.int64)
        return cls(mentions, name_of, list(by_key), [_usual(document, own) for own in by_key.values()])


def key_of(name: str) -> str:
    """The same for "President Trump" and "Trump", and for "Republicans" and "the GOP"."""
    words = name.casefold().removesuffix(" party").split()
    last = words[-1].removesuffix("s") if words else ""
    return _PARTIES.get(last, last)


def _without_ordinary_words(run: re.Match[str], lower_case: set[str]) -> Span | None:
    """Any word has a capital at the start of a sentence."""
    first, _, rest = run[0].partition(" ")
    word = first.casefold()
    if word in ENGLISH_STOP_WORDS or word in _CALENDAR:
        return Span(run.end() - len(rest), run.end()) if rest else None
    is_ordinary = not rest and word in lower_case
    return None if is_ordinary else Span(*run.span())


def _usual(document: Document, mentions: list[Span]) -> Span:
    counts = Counter(map(document.quote, mentions))
    return max(mentions, key=lambda mention: counts[document.quote(mention)])
