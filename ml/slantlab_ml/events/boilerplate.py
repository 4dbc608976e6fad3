"""Sentences that belong to the page rather than to the story: credits, captions, and calls to click or subscribe."""

import re

from slantlab_ml.document import Document, Span

_LONGEST = 300  # characters

# These count only at the start of a sentence, where a report would have its subject.
_OPENINGS = (
    r"advertisement\W*(?:advertisement|$)",
    r"(?:story|article) continue[sd]|continue[sd]? (?:reading|below)",
    r"(?:please )?(?:click|tap) (?:here|for|to|the link)|sign[ -]?up (?:for|to|here|now|today)|subscribe\b",
    r"by (?:signing up|subscribing|submitting)\b.* you\b",
    r"read (?:more|also|next)\b|(?:see also|related|also on \w+|watch|listen|video|photos?|more|contributing)\s*:",
    r"more (?:on this|from|videos)\b|replay more|share (?:this|on|via)\b",
    r"(?:follow|like|join|email|contact|write to|reach) .{0,60}(?:on (?:twitter|facebook|instagram)|@)",
    r"enlarge this image|(?:hide|show|toggle) caption|image (?:copyright|caption|source|\d+ of \d+)",
    r"(?:file )?(?:photo|photograph|image|illustration)(?: credit| by|:)",
    r"copyright\W+\d{4}|©|this (?:material|site|story|article) (?:may not be|is protected|(?:has been|was) updated)",
    r"the (?:opinions|views) expressed|send letters to|please consider (?:making|donating|supporting)",
)
_ANYWHERE = (
    r"contributed (?:reporting|to this (?:report|article|story))|all rights reserved",
    r"(?:in|to) your inbox|you (?:can|may) unsubscribe|our (?:\w+ )?newsletters?\b",
    r"can be (?:reached|contacted) at \S+@",
    r"(?:getty images|ap photo)\W*$|\((?:ap photo|photo by|photo:|reuters photo)",
)
_AT_THE_START = re.compile(rf"[^\w\"“©]*(?:{'|'.join(_OPENINGS)})")
_WITHIN = re.compile("|".join(_ANYWHERE))


def is_boilerplate(sentence: str) -> bool:
    lower = sentence.lower()
    return len(sentence) <= _LONGEST and bool(_AT_THE_START.match(lower) or _WITHIN.search(lower))


def story_sentences(document: Document) -> list[Span]:
    return [sentence for sentence in document.sentences if not is_boilerplate(document.quote(sentence))]
