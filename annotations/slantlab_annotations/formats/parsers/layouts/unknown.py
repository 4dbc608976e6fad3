"""Signs that a text holds many articles, in a layout that is not known here."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from slantlab_annotations.formats.dates import written_date

_LABELS = "author|autor|auteur|byline|date|datum|published|publication|quelle|section|source|url|copyright"
# One of these twice is enough, since no article has two.
_SURE = re.compile(
    r"(?P<count>\d[\d,.]* (?:words|wörter|mots|palabras)$|(?:length|word count|länge|longueur) ?: ?\d)"
    r"|(?P<title>(?:title|headline|titel|titre) ?: )"
    r"|(?P<number>(?:do[ck]ument\w*|arti[ck]\w+|record) \d+ \w+ \d+$|\d+ \w+ \d+ (?:do[ck]ument|arti[ck])\w+$)"
    r"|(?P<end>end of (?:document|article|story)$)",
    re.IGNORECASE,
)
# A live report repeats dates, and an article with pictures their credits, so two of these must come equally often.
_LIKELY = re.compile(
    rf"(?P<label>{_LABELS}) ?: |(?P<rule>[-_=*#~]{{10,}}$)|(?P<copyright>(?:copyright|©|\(c\)).*\d{{4}})", re.IGNORECASE
)


def looks_like_many(lines: Iterable[str]) -> bool:
    sure, likely = Counter[str | None](), Counter[str | None]()
    for line in (line[:200].strip() for line in lines):
        if sign := _SURE.match(line):
            sure[sign.lastgroup] += 1
        elif sign := _LIKELY.match(line):
            likely[(sign["label"] or "").lower() or sign.lastgroup] += 1
        elif 8 < len(line) < 45 and not line.endswith(".") and written_date(line):
            likely["date"] += 1
    counts = sorted(count for count in likely.values() if count > 1)
    come_together = any(more - fewer <= 1 + fewer // 10 for fewer, more in pairwise(counts))
    return come_together or max(sure.values(), default=0) > 1
