"""Verbs that only attribute words to a speaker. News is full of them, and their order tells a reader nothing."""

from slantlab_ml.document import Document, Span

_REGULAR = "add ask comment explain insist recall remark report respond suggest".split()
_ENDING_IN_E = "argue continue note observe state".split()
SAYING = {
    *(verb + ending for verb in _REGULAR for ending in ("s", "ed", "ing")),
    *(verb[:-1] + ending for verb in _ENDING_IN_E for ending in ("es", "ed", "ing")),
    *"say says said saying tell tells told telling write writes wrote according tweeted replied quoted".split(),
} - {"comments", "remarks", "reports", "notes", "states", "reporting"}  # far more often nouns


def is_saying(document: Document, event: Span) -> bool:
    return document.quote(event).lower() in SAYING
