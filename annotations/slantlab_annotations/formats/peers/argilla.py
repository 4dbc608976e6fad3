"""Argilla's records: with `fields` and each user's `responses`, or from its first release with one `annotation`."""

from collections.abc import Iterator
from typing import Any

from slantlab_annotations.formats.peers.marks import MARKS, Marks, Origin
from slantlab_annotations.formats.reading import Record
from slantlab_annotations.formats.records import match_fields
from slantlab_ml.document import Span

_OWN = ("fields", "inputs", "metadata", "responses", "annotation", "annotation_agent", "tokens", "status", "vectors")


def recognises(record: Record) -> bool:
    has_responses = isinstance(record.get("fields"), dict) and "responses" in record
    return has_responses or ("annotation" in record and "annotation_agent" in record)


def record_of(record: Record, origin: Origin) -> Record:
    fields = {name: value for name, value in record.items() if name not in _OWN and value not in (None, {})}
    for part in ("metadata", "inputs", "fields"):
        fields |= {name: value for name, value in dict(record.get(part) or {}).items() if not name.startswith("\0")}
    people: dict[str, Marks] = {}
    has_one_text = len(record.get("fields") or ()) < 2
    text_field = match_fields(fields, origin.choices).get("text", "")
    for user, question, value in _answers(record, origin):
        marks = people.setdefault(user, Marks(user, names_questions=True, submitted=True))
        for own in value if isinstance(value, list) else [value]:
            if not isinstance(own, dict | list):
                marks.choices.append(f"{question}:{own}")
            elif isinstance(own, dict) and "start" not in own:
                marks.unread.append(f"the answer to {question[:40]!r} is of a kind that is not read")
            elif has_one_text or _can_only_be_on(text_field, own, record["fields"]):
                label, start, end = own[:3] if isinstance(own, list) else (own["label"], own["start"], own["end"])
                marks.spans.append((len(marks.spans), Span(int(start), int(end)), f"{question}:{label}"))
            else:
                marks.unread.append(f"a mark for {question[:40]!r} may be on another field than the article's text")
    return fields | {MARKS: tuple(people.values())}


def _answers(record: Record, origin: Origin) -> Iterator[tuple[str, str, Any]]:
    """Each with its user and its question. Drafts and discarded answers are none."""
    responses = record.get("responses") or []
    if record.get("annotation") is not None and record.get("status") != "Discarded":
        yield str(record["annotation_agent"] or origin.file_stem), "", record["annotation"]
    if isinstance(responses, dict):
        given = [(question, own, own["value"]) for question, answers in responses.items() for own in answers]
    else:
        given = [(question, own, value["value"]) for own in responses for question, value in own["values"].items()]
    for question, response, value in given:
        if value is not None and (response.get("status") or "submitted") == "submitted":
            yield str(response.get("user_id") or origin.file_stem), question.replace(":", " "), value


def _can_only_be_on(field: str, span: Any, fields: Record) -> bool:
    """A record does not say which field a question is about, so only words that no other field could hold are sure."""
    start, end = int(span["start"]), int(span["end"])

    def fits(text: object) -> bool:
        is_inside = isinstance(text, str) and end <= len(text)
        return is_inside and not any(
            str(text)[max(edge - 1, 0) : edge + 1].isalnum() and 0 < edge < len(str(text)) for edge in (start, end)
        )

    return not any(fits(text) for name, text in fields.items() if name != field)
