"""HTML as plain paragraphs."""

import html
import re
from collections.abc import Collection
from typing import Any

Element = Any  # of lxml

_BLOCKS = frozenset(
    "address article aside blockquote br dd div dt figcaption figure footer h1 h2 h3 h4 h5 h6 header hr li ol p pre "
    "section table tr ul".split()
)
_CELLS = ("td", "th", "cell")
_UNSEEN = ("script", "style", "head", "template")
_BREAK = "\0"  # XML holds none
_CONTROLS = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TAG = re.compile(r"<(?:/(?:p|div|li|a|h[1-6]|blockquote)|br ?/?|p)>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp|quot|nbsp|[lr][sd]quo|[mn]dash|hellip|#\d{2,5}|#x[0-9a-fA-F]{2,4});")


def parsed(markup: str) -> Element:
    """A whole page or a part of one."""
    import lxml.html

    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = lxml.etree.fromstring(_CONTROLS.sub(" ", markup).encode(errors="replace") or b" ", parser)
    return lxml.html.Element("html") if root is None else root


def paragraphs_in(root: Element, blocks: Collection[str] = _BLOCKS, *, keep_blank_lines: bool = False) -> list[str]:
    """No two words are joined across the edge of a block or a cell."""
    import lxml.etree

    pieces = []
    walk = lxml.etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        edge = _BREAK if element.tag in blocks else " " if element.tag in _CELLS else ""
        if event != "start":
            pieces += [edge, element.tail if element is not root else ""]
        elif element.tag in _UNSEEN and element.tag not in blocks:
            walk.skip_subtree()
        else:
            pieces += [edge, element.text]
    text = "".join(filter(None, pieces))
    parts = re.split(r"\0|\n\s*\n" if keep_blank_lines else r"\0", text)
    return [" ".join(words) for part in parts if (words := part.split())]


def one_line(element: Element) -> str:
    return " ".join(paragraphs_in(element))


def plain_text(markup: str) -> str:
    """Feeds and tables mix tags with blank lines."""
    return "\n\n".join(paragraphs_in(parsed(markup), keep_blank_lines=True))


def without_markup(text: str) -> str:
    """The very same text, unless it is HTML. An article may mention a tag, or hold a "<"."""
    if "<" in text and _TAG.search(text):
        return plain_text(text)
    return html.unescape(text) if "&" in text and _ENTITY.search(text) else text
