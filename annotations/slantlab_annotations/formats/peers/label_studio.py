"""Label Studio's JSON export."""

from typing import Any

from slantlab_annotations.formats.peers.marks import MARKS, Marks, from_utf16
from slantlab_annotations.formats.reading import Record
from slantlab_ml.document import Span
from slantlab_ml.errors import SlantlabError

PREDICTIONS = "\0predictions"
CONDITIONS = "slantlab"  # in the data of our own exports: for each annotator, what Label Studio has no place for
_ANSWER_KEYS = {"choices": "choices", "rating": "rating", "number": "number", "textarea": "text"}


def recognises(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def record_of(task: Record, file_stem: str) -> Record:
    data = dict(task["data"])
    ours = data.pop(CONDITIONS, None)
    texts = [value for value in data.values() if isinstance(value, str)]
    latest = {}  # one person may have submitted a task twice
    for made in task.get("annotations") or task.get("completions") or []:
        if not made.get("was_cancelled"):
            marks = _marks(made, texts, ours)
            latest[marks.annotator] = marks
    predictions = {}
    for made in task.get("predictions") or [] if ours is None else []:  # our own exports hold our own model's
        if isinstance(made, dict):  # or else only its id
            marks = _marks({"result": made["result"]}, texts, None)
            marks.annotator = str(made.get("model_version") or "Label Studio's predictions")
            predictions[marks.annotator] = marks
    return data | {MARKS: list(latest.values()), PREDICTIONS: list(predictions.values())}


def _marks(made: Record, texts: list[str], ours: Any) -> Marks:
    author = made.get("completed_by") or ""
    name = author.get("email") or author.get("id") if isinstance(author, dict) else author
    marks = Marks(name if isinstance(name, str) else f"label-studio-{name}", unmarked_is_unknown=ours is not None)
    marks.names_questions = True
    for item in made["result"]:
        value, question = item.get("value", {}), str(item.get("from_name", "")).replace(":", " ")
        if item["type"] == "relation":
            ends = (str(item["from_id"]), str(item["to_id"]))[:: -1 if item.get("direction") == "left" else 1]
            marks.links += [(ends[0], ends[1], str(label)) for label in item.get("labels") or ["an unnamed relation"]]
        elif item["type"] == "labels" and isinstance(value["start"], int):
            marks.spans += [
                (str(item.get("id")), _placed(value, texts), f"{question}:{label}") for label in value["labels"]
            ]
        elif question == "annotator":
            marks.annotator = str(value["text"][0])
        elif item["type"] in _ANSWER_KEYS:
            given = value[_ANSWER_KEYS[item["type"]]]
            labels = [f"{question}:{label}" for label in (given if isinstance(given, list) else [given])]
            if isinstance(value.get("start"), int):  # it is asked about a marked region
                marks.spans += [(f"{item.get('id')} {question}", _placed(value, texts), label) for label in labels]
            else:
                marks.choices += labels
        else:
            marks.choices.append(f"a result of the type {item['type']}")
    given = (ours or {}).get(marks.annotator, {})
    marks.conditions = {key: bool(given.get(key)) for key in ("adjudicated", "suggestions_shown")}
    marks.conditions["suggestions_shown"] |= bool(made.get("parent_prediction"))
    marks.conditions["seconds"] = made.get("lead_time")
    return marks


def _placed(value: Record, texts: list[str]) -> Span:
    """Older exports count UTF-16 units, which shows in the words that a span should hold."""
    span, words = Span(int(value["start"]), int(value["end"])), value.get("text")
    if words is None:
        return span

    def holds(text: str, place: Span) -> bool:
        return text[place.start : place.end].replace("\n", "\\n").split() == str(words).replace("\n", "\\n").split()

    if any(holds(text, span) for text in texts):
        return span
    for text in texts:
        if holds(text, shifted := from_utf16(text, span)):
            return shifted
    raise SlantlabError(f"the span from {span.start} to {span.end} does not hold its words, {words[:40]!r}")
