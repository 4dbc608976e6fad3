"""What is worked out once for each article, to find its near-duplicates and its outlet's furniture."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator

import numpy as np
from rensa import RMinHash

from slantlab_annotations.articles.models import Article, Fingerprint
from slantlab_ml.document import Document

HASHES = 64
_LONGEST_FURNITURE = 400  # characters
_LINE_END = re.compile(r"[\r\n\u2028\u2029]")
_PLAIN = str.maketrans(dict.fromkeys("“”\"‘’'`,.;:!?()[]—–-", " "))


def fingerprint_of(article: Article) -> Fingerprint:
    """MinHash (Broder, 1997) of its runs of four words."""
    words, sketch = article.text.casefold().translate(_PLAIN).split(), RMinHash(HASHES, 0)
    sketch.update(list(map(" ".join, zip(words, words[1:], words[2:], words[3:], strict=False))) or [article.text])
    lines = np.array([line_digest(line) for line in lines_of(article.document())], dtype=np.int64)
    return Fingerprint(article=article, minhash=np.array(sketch.digest(), np.uint32).tobytes(), lines=lines.tobytes())


def lines_of(document: Document) -> Iterator[str]:
    """For each sentence, the line that it starts in."""
    ends = [-1, *(found.start() for found in _LINE_END.finditer(document.text)), len(document.text)]
    for sentence in document.sentences:
        line = bisect_right(ends, sentence.start)
        start, end = ends[line - 1] + 1, ends[line]
        # Part of a wrapped sentence is no line of its own.
        yield document.text[start:end].strip() if end - start <= _LONGEST_FURNITURE and sentence.end <= end else ""


def line_digest(line: str) -> int:
    """0 for a line that cannot be furniture."""
    plain = " ".join(line.casefold().split()).encode()
    return int.from_bytes(hashlib.blake2b(plain, digest_size=8).digest(), signed=True) if plain else 0
