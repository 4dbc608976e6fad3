from collections.abc import Iterable, Iterator

import msgspec

from slantlab_annotations.formats.writers.losses import Losses
from slantlab_ml.codebook.variables import NO_VARIABLES, Codebook
from slantlab_ml.document import Document

# JSON allows these inside a string, but many readers take them for the end of the line.
_SEPARATORS = {letter.encode(): f"\\u{ord(letter):04x}".encode() for letter in "\x85\u2028\u2029"}


def json_line(value: object) -> bytes:
    line = msgspec.json.encode(value)
    for separator, escaped in _SEPARATORS.items():
        line = line.replace(separator, escaped)
    return line + b"\n"


def write_jsonl(
    documents: Iterable[Document], losses: Losses | None = None, codebook: Codebook = NO_VARIABLES
) -> Iterator[bytes]:
    return map(json_line, documents)
