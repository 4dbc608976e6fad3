from collections.abc import Callable, Iterable, Iterator

import msgspec

from slantlab_ml.document import Document


def write_jsonl(documents: Iterable[Document]) -> Iterator[bytes]:
    for document in documents:
        line = msgspec.json.encode(document).decode()
        # JSON allows these inside a string, but many readers take them for the end of the line.
        for separator in "\x85\u2028\u2029":
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        yield line.encode() + b"\n"


WRITERS: dict[str, Callable[[Iterable[Document]], Iterator[bytes]]] = {"jsonl": write_jsonl}
