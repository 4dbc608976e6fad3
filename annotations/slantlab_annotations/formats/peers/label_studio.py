"""Label Studio's JSON export."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from slantlab_annotations.formats.markup import plain_text
from slantlab_annotations.formats.peers.marks import MARKS, Marks, Origin
from slantlab_annotations.formats.peers.offsets import best_reading, readings
from slantlab_annotations.formats.reading import Record
from slantlab_annotations.formats.records import match_fields
from slantlab_ml.document import Span
from slantlab_ml.errors import SlantlabError

PREDICTIONS = "\0predictions"
CONDITIONS = "slantlab"  # in the data of our own exports: for each annotator, what Label Studio has no place for
_ANSWER_KEYS = {"choices": "choices", "rating": "rating", "number": "number", "textarea": "text"}


def recognises(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def record_of(task: Record, origin: Origin) -> Record:
    data = dict(task["data"])
    ours = data.pop(CONDITIONS, None)
    submitted = [
        own for own in task.get("annotations") or task.get("completions") or [] if not own.get("was_cancelled")
    ]
    predicted = [own for own in task.get("predictions") or [] if isinstance(own, dict)]  # or else only its id
    texts = Texts.of(data, origin, [item for made in submitted + predicted for item in made["result"]])
    latest = {}  # one person may have submitted a task twice
    for made in submitted:
        marks = marks_in(made, texts, ours)
        latest[marks.annotator] = marks
    predictions = {}
    for made in predicted if ours is None else []:  # our own exports hold our own model's
        marks = marks_in({"result": made["result"]}, texts, None)
        marks.annotator = str(made.get("model_version") or "Label Studio's predictions")
        predictions[marks.annotator] = marks
    return texts.data | {MARKS: tuple(latest.values()), PREDICTIONS: tuple(predictions.values())}


@dataclass(frozen=True)
class Texts:
    """A task's data. A project can show several of its fields, and only marks on the article's text have a place."""

    data: Record
    field: str  # the one that holds the article

    @classmethod
    def of(cls, data: Record, origin: Origin, results: list[Record]) -> "Texts":
        field = match_fields(data, origin.choices).get("text", "")
        is_on_html = any(isinstance(item.get("value", {}).get("start"), str) for item in results)
        return cls(data | {field: plain_text(data[field])} if field and is_on_html else data, field)

    def span_of(self, item: Record) -> Span | None:
        """`None` if it is on another field, or its words cannot be found in a page."""
        value, text = item["value"], self.data.get(self.field)
        others = {name: own for name, own in self.data.items() if name != self.field and isinstance(own, str)}
        if not isinstance(text, str):
            return None
        if isinstance(value["start"], str):
            return _found_by_its_words(value, text)
        span, words = Span(int(value["start"]), int(value["end"])), value.get("text")
        target = item.get("to_name")
        if target in others and target != self.field and (words is None or _holds(others[target], span, words)):
            return None
        if words is None:
            return best_reading(text, [span])[0]
        for [placed] in readings(text, [span]):
            if _holds(text, placed, words):
                return placed
        if any(_holds(other, span, words) for other in others.values()):
            return None
        raise SlantlabError(f"the span from {span.start} to {span.end} does not hold its words, {words[:40]!r}")


def marks_in(made: Record, texts: Texts, ours: Any) -> Marks:
    author = made.get("completed_by") or ""
    name = author.get("email") or author.get("id") if isinstance(author, dict) else author
    marks = Marks(name if isinstance(name, str) else f"label-studio-{name}", unmarked_is_unknown=ours is not None)
    marks.names_questions = marks.submitted = True

    def add_spans(key: str, item: Record, labels: list[str]) -> None:
        if span := texts.span_of(item):
            marks.spans += [(key, span, label) for label in labels]
        else:
            words = str(item["value"].get("text") or "")[:40]
            marks.unread.append(f"the mark on {words!r} is not on the article's text, or its place there is unclear")

    for item in made["result"]:
        value, question = item.get("value", {}), str(item.get("from_name", "")).replace(":", " ")
        if item["type"] == "relation":
            ends = (str(item["from_id"]), str(item["to_id"]))[:: -1 if item.get("direction") == "left" else 1]
            marks.links += [(ends[0], ends[1], str(label)) for label in item.get("labels") or ["an unnamed relation"]]
        elif item["type"] in ("labels", "hypertextlabels"):
            add_spans(str(item.get("id")), item, [f"{question}:{label}" for label in value[item["type"]]])
        elif question == "annotator":
            marks.annotator = str(value["text"][0])
        elif item["type"] in _ANSWER_KEYS:
            given = value[_ANSWER_KEYS[item["type"]]]
            labels = [f"{question}:{label}" for label in (given if isinstance(given, list) else [given])]
            if "start" in value:  # it is asked about a marked region
                add_spans(f"{item.get('id')} {question}", item, labels)
            else:
                marks.choices += labels
        else:
            marks.choices.append(f"a result of the type {item['type']}")
    given = (ours or {}).get(marks.annotator, {})
    marks.conditions = {key: bool(given.get(key)) for key in ("adjudicated", "suggestions_shown")}
    marks.conditions["suggestions_shown"] |= bool(made.get("parent_prediction"))
    marks.conditions["seconds"] = made.get("lead_time")
    return marks


def _holds(text: str, span: Span, words: object) -> bool:
    """It quotes each character of a line's end as a backslash and an n."""
    marked, quoted = (re.sub(r"\\n|\s", "", own) for own in (text[span.start : span.end], str(words)))
    return marked == quoted


def _found_by_its_words(value: Record, text: str) -> Span | None:
    """A mark on a page has paths into its HTML. Words that occur twice are not guessed at."""
    words = str(value.get("text") or "").replace("\\n", " ").split()
    found = list(islice(re.finditer(r"\s*".join(map(re.escape, words)), text), 2)) if words else []
    return Span(*found[0].span()) if len(found) == 1 else None
