"""The articles' event graphs as one GraphML graph, for Gephi, igraph or NetworkX."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from slantlab_annotations.formats.writers.losses import Losses
from slantlab_ml.codebook.variables import NO_VARIABLES, Codebook
from slantlab_ml.document import Document
from slantlab_ml.events.network import EDGE_ATTRIBUTES, NODE_ATTRIBUTES, network_of

_OF_THE_ARTICLE = {"article": str, "outlet": str}
_TYPES = {str: "string", int: "int", float: "double", bool: "boolean"}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_graphml(documents: Iterable[Document], losses: Losses, codebook: Codebook = NO_VARIABLES) -> Iterator[bytes]:
    """Programs open only a file's first graph, so every article is a part of the same one."""
    yield b'<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for owner, attributes in (("node", _OF_THE_ARTICLE | NODE_ATTRIBUTES), ("edge", EDGE_ATTRIBUTES)):
        for name, kind in attributes.items():
            yield _line(
                "key", {"id": f"{owner}-{name}", "for": owner, "attr.name": name, "attr.type": _TYPES[kind]}, {}
            )
    yield b'<graph edgedefault="directed">\n'
    for number, document in enumerate(documents):
        losses.count(document, "sentence labels", "leaning labels", "annotators' own annotations", "metadata values")
        losses.count(document, "machines' suggestions")
        losses.count_answers(document.known, NO_VARIABLES)
        nodes, edges = network_of(document)
        shared = {"article": document.id, "outlet": document.source}
        lines = [_line("node", {"id": f"a{number}e{event}"}, shared | own) for event, own in enumerate(nodes)]
        for source, target, own in edges:
            lines.append(_line("edge", {"source": f"a{number}e{source}", "target": f"a{number}e{target}"}, own))
        yield b"".join(lines)
    yield b"</graph>\n</graphml>\n"


def _line(tag: str, attributes: dict[str, str], data: dict[str, Any]) -> bytes:
    element = Element(tag, attributes)
    for name, value in data.items():
        written = str(value).lower() if isinstance(value, bool) else _NOT_IN_XML.sub("\ufffd", str(value))
        SubElement(element, "data", key=f"{tag}-{name}").text = written
    return tostring(element, encoding="unicode").encode() + b"\n"
