"""From a row or a JSON object, whatever its fields are called, to a checked `Document`."""

import datetime
import hashlib
import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import msgspec

from slantlab_annotations.formats.dates import is_missing
from slantlab_annotations.formats.reading import Choices, NoArticleError, PlacedError, Record
from slantlab_ml.checks import LONGEST_TEXT, check_document, check_sentences
from slantlab_ml.codebook.answers import check_own_variables
from slantlab_ml.codebook.variables import NO_VARIABLES, Codebook
from slantlab_ml.document import FIRST_SOURCE, Document, Labels, Suggested
from slantlab_ml.errors import SlantlabError
from slantlab_ml.languages import ENGLISH, language_of
from slantlab_ml.sentences import split_sentences
from slantlab_ml.study.resolution import resolve
from slantlab_ml.suggesters.answers import checked_suggestion

DEEPEST_NESTING = 32
LONGEST_NAME = 500  # of an outlet or a story, which are indexed
SUMMARY_ONLY = "summary_only"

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
        "body_text",
    ),
    "title": ("title", "headline", "web_title"),
    "id": ("id", "article_id", "doc_id"),
    "source": ("source", "outlet", "publication", "publisher", "media_name", "source_domain", "newspaper"),
    "url": ("url", "link", "web_url"),
    "date": (
        "date",
        "published",
        "published_at",
        "publish_date",
        "date_publish",
        "publication_date",
        "pub_date",
        "web_publication_date",
    ),
    "story": ("story_id", "story"),
    "leaning": (),  # only where the user names its column
}
_STRUCTURED = {"sentences": list, "not_content": list, "annotations": list, "labels": dict, "prediction": dict}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CUT_OFF = re.compile(r"\[\+?\d+ chars\]\s*$")
_EXCELS_LONGEST_CELL = 32_767
_EXCELS_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!"}
_LINK = re.compile(r"(?:(?:https?|s3|gs|azure-blob)://|/data/)\S+")
_TRAILS_OFF = re.compile(r"(?:…|\.\.\.|read more|continue reading)\W*$", re.IGNORECASE)


class NoTextError(PlacedError):
    def __init__(self, place: str, names: Iterable[str], choices: Choices) -> None:
        self.names = [name.strip() for name in names if name.strip() and name[0] != "\0"][:200]
        found = ", ".join(name[:30] for name in self.names[:30])
        name = "id" if choices.machine else "text"
        super().__init__(
            place, f"no field holds the article's {name} (found: {found}); say which does, or name it {name}"
        )


def match_fields(names: Iterable[str], choices: Choices) -> dict[str, str]:
    """For each field that is present, the name it goes by."""
    return _matched(tuple(names), tuple(choices.columns.items()))


@lru_cache(maxsize=64)
def _matched(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> dict[str, str]:
    given = {squashed(name): name for name in reversed(names) if squashed(name)}
    taken = {squashed(name) for _, name in chosen}
    aliases = {field: [key for key in map(squashed, usual) if key not in taken] for field, usual in FIELD_NAMES.items()}
    aliases |= {field: [squashed(name), *aliases[field]] if name else [] for field, name in chosen if field in aliases}
    found = {field: [given[key] for key in keys if key in given] for field, keys in aliases.items()}
    return {field: names[0] for field, names in found.items() if names}


def names_an_article(fields: dict[str, str], choices: Choices) -> bool:
    """An article needs its text. For a machine's answers its id will do."""
    return "text" in fields or bool(choices.machine and "id" in fields)


def to_document(record: Record, fields: dict[str, str], day_of: Callable[[object], datetime.date | None]) -> Document:
    """A date that names no day, or none that is understood, stays in `meta`."""
    values = {field: storable(record[name]) for field, name in fields.items()}
    rest = storable({name: value for name, value in record.items() if name not in fields.values() and name[:1] != "\0"})
    text, date = values.pop("text") or "", values.pop("date", None)
    _check_text(text, fields["text"], rest)
    day = None if is_missing(date) else day_of(date)
    if not day and not is_missing(date):
        rest[fields["date"]] = date
    for field, value in list(values.items()):
        if isinstance(value, dict | list) or (field in ("source", "story") and len(str(value)) > LONGEST_NAME):
            rest[fields[field]] = values.pop(field)
    named = {field: "" if value is None else str(value).strip() for field, value in values.items()}
    leaning = named.pop("leaning", "")
    own = _own_fields(rest)
    meta = rest.pop("meta") if isinstance(rest.get("meta"), dict) else {}
    try:
        document = msgspec.convert({"text": text, "date": day, "meta": rest | meta, **named, **own}, Document)
    except msgspec.ValidationError as error:
        raise SlantlabError(str(error)) from error
    if not is_missing(leaning):
        document.labels = msgspec.structs.replace(document.labels or Labels(), leaning=leaning)
    return document


def _check_text(text: object, name: str, rest: Record) -> None:
    if not isinstance(text, str):
        raise SlantlabError(f"{name!r} is not text")
    if not text.strip() or text == "[Removed]":
        raise NoArticleError(
            "empty", "the text is empty" + "; `slantlab join-text` puts it back" * ("text_sha256" in rest)
        )
    if _CUT_OFF.search(text[-40:]) or (rest.get(SUMMARY_ONLY) and _TRAILS_OFF.search(text[-40:])):
        raise NoArticleError("cut off", "the text is cut off")
    if len(text) == _EXCELS_LONGEST_CELL and "sentences" not in rest:
        raise NoArticleError("cut off", f"the text has {len(text):,} characters, which is where Excel cuts a cell off")
    if text in _EXCELS_ERRORS and "sentences" not in rest:
        raise NoArticleError("refused", f"the text is a spreadsheet's error, {text}: it was taken for a formula")
    if len(text) < 2000 and _LINK.fullmatch(text) and "sentences" not in rest:
        raise NoArticleError("refused", "it holds a link, and not the text")
    if len(text) > LONGEST_TEXT:
        raise NoArticleError("refused", f"the text has {len(text):,} characters; the limit is {LONGEST_TEXT:,}")


def _own_fields(rest: Record) -> Record:
    """Takes out the fields of our own JSONL. Others' fields of the same names, such as a list of strings, stay."""

    def ours(name: str, value: object) -> bool:
        if isinstance(value, list) and name != "not_content":
            return _STRUCTURED[name] is list and not any(isinstance(item, str) for item in value)
        return value is None or isinstance(value, _STRUCTURED[name])

    own = {name: rest.pop(name) for name in _STRUCTURED if name in rest and ours(name, rest[name])}
    if "sentences" in own:
        own |= {"suggestions": rest.pop("suggestions")} if isinstance(rest.get("suggestions"), dict) else {}
        own |= {name: rest.pop(name) for name in ("part", "inclusion_probability") if name in rest}
    return {name: value for name, value in own.items() if value is not None}


def with_sentences(document: Document, language: str = ENGLISH) -> Document:
    """Give a document its id and sentences if it came without."""
    document.id = document.id or identity(document)[:12]
    if document.sentences:
        check_sentences(document)
    else:
        document.sentences = split_sentences(document.text, language_of(document.text, language))
    if not document.sentences:
        raise SlantlabError(f"article {document.id} has no text")
    return document


def with_labels(document: Document, codebook: Codebook | None = None) -> Document:
    """Check what a document came with, and resolve annotations that came without labels."""
    check_document(document)
    for labels in filter(None, (document.labels, *document.annotations)):
        if codebook:
            check_own_variables(labels, document, codebook)
    if codebook and document.suggestions:
        document.suggestions = _checked_suggestions(document.suggestions, document, codebook)
    document.labels = document.labels or resolve(document.annotations, document, codebook or NO_VARIABLES)
    return document


def _checked_suggestions(given: dict[str, Suggested], document: Document, codebook: Codebook) -> dict[str, Suggested]:
    """The leanings are left as they are: an import may yet give the project their labels."""
    checked = {}
    for name, made in given.items():
        try:
            checked[name] = checked_suggestion(msgspec.structs.asdict(made) | {"leaning": None}, document, codebook)
        except SlantlabError as error:
            raise SlantlabError(f"the suggestions of {name[:60]!r}: {error}") from error
        checked[name].leaning = made.leaning
    return checked


def identity(document: Document) -> str:
    """Equal for one article imported twice, but not for two outlets' copies of a wire story."""
    source = document.meta.get(FIRST_SOURCE, document.source)
    parts = [document.title, document.text, source, document.url, document.date]
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]


def storable(value: Any, depth: int = 0) -> Any:
    """Replace what JSON or PostgreSQL cannot hold, keeping every offset."""
    if depth > DEEPEST_NESTING:
        raise SlantlabError(f"values are nested more than {DEEPEST_NESTING} deep")
    match value:
        case str():
            return value if _is_storable(value) else _UNSTORABLE.sub("\ufffd", value)
        case None | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case list() | tuple():
            return [storable(item, depth + 1) for item in value]
        case dict():
            return {storable(key): storable(item, depth + 1) for key, item in value.items()}
        case datetime.date():
            return value.isoformat()
    return storable(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def _is_storable(text: str) -> bool:
    try:
        return b"\0" not in text.encode()  # several times faster than the pattern
    except UnicodeEncodeError:
        return False


def squashed(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
