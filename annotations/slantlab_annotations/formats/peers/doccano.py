"""doccano's JSONL export. It has a file for each member, and early releases had one file with each label's user."""

from typing import Any

from slantlab_annotations.formats.peers.marks import MARKS, Marks, Origin
from slantlab_annotations.formats.peers.offsets import best_reading
from slantlab_annotations.formats.reading import Record
from slantlab_ml.document import Span

_OWN = ("label", "labels", "entities", "relations", "cats", "data", "annotations")
_TELLING = {"Comments", "comments", "annotation_approver", "data"}


def recognises(record: Record) -> bool:
    """A list of words under `labels` alone is a news site's topics."""
    if not isinstance(record.get("text", record.get("data")), str):
        return False
    is_marked_as_its = not _TELLING.isdisjoint(record)
    entities, labels, early = (record.get(name) for name in ("entities", "labels", "annotations"))
    if isinstance(entities, list) and (is_marked_as_its or "relations" in record or "cats" in record):
        return all(isinstance(own, list) or "start_offset" in own for own in entities)
    if isinstance(early, list) and any(isinstance(own, dict) and {"label", "user"} <= set(own) for own in early):
        return True
    if isinstance(labels, list):
        return is_marked_as_its or any(isinstance(own, list) for own in labels)
    return isinstance(record.get("label"), list)


def record_of(record: Record, origin: Origin) -> Record:
    text, member = str(record.get("text", record.get("data"))), Marks(origin.file_stem)
    people = {"": member}
    for label in (own for name in ("label", "labels", "entities", "cats") for own in record.get(name) or []):
        _add(label, member)
    for label in record.get("annotations") or []:
        _add(label, people.setdefault(str(label["user"]), Marks(f"doccano-{label['user']}")))
    member.links = [
        (str(link["from_id"]), str(link["to_id"]), str(link["type"])) for link in record.get("relations", [])
    ]
    for marks in people.values():
        spans = best_reading(text, [span for _, span, _ in marks.spans], from_a_browser=True)
        marks.spans = [(key, span, label) for (key, _, label), span in zip(marks.spans, spans, strict=True)]
    everyone = list(people.values())[len(people) > 1 :]
    return {key: value for key, value in record.items() if key not in _OWN} | {"text": text, MARKS: tuple(everyone)}


def _add(label: Any, marks: Marks) -> None:
    if isinstance(label, list):
        marks.spans.append((len(marks.spans), Span(int(label[0]), int(label[1])), str(label[2])))
    elif isinstance(label, dict) and "start_offset" in label:
        span = Span(int(label["start_offset"]), int(label["end_offset"]))
        marks.spans.append((str(label.get("id", len(marks.spans))), span, str(label["label"])))
    else:
        marks.choices.append(str(label["label"] if isinstance(label, dict) else label))
