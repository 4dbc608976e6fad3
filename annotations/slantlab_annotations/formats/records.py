"""From a row or a JSON object, whatever its fields are called, to a checked `Document`."""

import hashlib
import math
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from slantlab_annotations.formats.dates import is_missing, parse_date
from slantlab_ml.checks import check_labels, check_sentences, check_text
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.sentences import split_sentences

Record = dict[str, Any]
DEEPEST_NESTING = 32

# Within a field, the earlier name wins; the others stay as metadata.
FIELD_NAMES = {
    "text": (
        "text",
        "content_original",
        "maintext",
        "body",
        "content",
        "full_text",
        "article_text",
        "article",
    ),
    "title": ("title", "headline"),
    "id": ("id", "article_id"),
    "source": ("source", "outlet", "publication", "publisher", "media_name", "source_domain"),
    "url": ("url", "link"),
    "date": ("date", "published", "published_at", "publish_date", "date_publish", "publication_date"),
    "story": ("story_id", "story"),
}
_STRUCTURED = ("sentences", "annotations", "labels")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CUT_OFF = re.compile(r"\[\+\d+ chars\]\s*$")


class NoArticleError(SlantlabError):
    """The record is sound, but holds no article. It is reported and the rest go on."""


def match_fields(names: Iterable[str]) -> dict[str, str]:
    """For each field that is present, the name it goes by."""
    given = {_squash(name): name for name in reversed(list(names))}
    found = {
        field: [given[key] for key in map(_squash, aliases) if key in given] for field, aliases in FIELD_NAMES.items()
    }
    return {field: names[0] for field, names in found.items() if names}


def no_text_field(names: Iterable[str]) -> SlantlabError:
    found = ", ".join(name[:30] for name in list(names)[:30])
    return SlantlabError(f"no field holds the article's text (found: {found}); name it text, body or content")


def to_document(record: Record, fields: dict[str, str], day_first: bool | None) -> Document:
    if "text" not in fields:
        raise no_text_field(record)
    rest = dict(record)
    values = {field: storable(rest.pop(name)) for field, name in fields.items()}
    rest = storable(rest)
    text, date = values.pop("text") or "", values.pop("date", None)
    if not isinstance(text, str):
        raise SlantlabError(f"{fields['text']!r} is not text")
    if not text.strip():
        raise NoArticleError("the text is empty")
    if _CUT_OFF.search(text[-40:]):
        raise NoArticleError("the text is cut off")
    check_text(text)

    day = None if is_missing(date) else parse_date(date, day_first)
    if not day and not is_missing(date):
        rest[fields["date"]] = date
    for field, value in list(values.items()):
        if isinstance(value, dict | list):
            rest[fields[field]] = values.pop(field)
    structured = {
        key: rest.pop(key) for key in _STRUCTURED if isinstance(rest.get(key), dict | list | None) and key in rest
    }
    rest.pop("prediction", None)  # it belongs to a model that is not here
    meta = rest.pop("meta") if isinstance(rest.get("meta"), dict) else {}
    named = {field: "" if value is None else str(value).strip() for field, value in values.items()}
    given = {key: value for key, value in structured.items() if value is not None}
    try:
        document = msgspec.convert({"text": text, "date": day, "meta": rest | meta, **named, **given}, Document)
    except msgspec.ValidationError as error:
        raise SlantlabError(str(error)) from error
    return completed(document)


def completed(document: Document) -> Document:
    """Give a document its id and sentences if it came without, and check what it came with."""
    document.id = document.id or identity(document)[:12]
    if document.sentences:
        check_sentences(document)
    else:
        document.sentences = split_sentences(document.text)
    if not document.sentences:
        raise SlantlabError(f"article {document.id} has no text")
    for labels in filter(None, (document.labels, *document.annotations)):
        check_labels(labels, document)
    return document


def identity(document: Document) -> str:
    """Equal for one article imported twice, but not for two outlets' copies of a wire story."""
    parts = [document.title, document.text, document.source, document.url, document.date]
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]


def storable(value: Any, depth: int = 0) -> Any:
    """Replace what JSON or PostgreSQL cannot hold, keeping every offset."""
    if depth > DEEPEST_NESTING:
        raise SlantlabError(f"values are nested more than {DEEPEST_NESTING} deep")
    match value:
        case str():
            return _UNSTORABLE.sub("\ufffd", value)
        case float() if not math.isfinite(value):
            return None
        case list():
            return [storable(item, depth + 1) for item in value]
        case dict():
            return {storable(key): storable(item, depth + 1) for key, item in value.items()}
    return value


def _squash(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
