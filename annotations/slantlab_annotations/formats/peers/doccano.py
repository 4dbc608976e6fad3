"""doccano's JSONL export, which has a file for each member."""

from slantlab_annotations.formats.peers.marks import MARKS, Marks, from_utf16
from slantlab_annotations.formats.reading import Record
from slantlab_ml.document import Span

_OWN = ("label", "labels", "entities", "relations", "cats", "data")


def recognises(record: Record) -> bool:
    entities = record.get("entities")
    has_entities = isinstance(entities, list) and "relations" in record and all("start_offset" in e for e in entities)
    has_labels = isinstance(record.get("label", record.get("labels")), list)
    return isinstance(record.get("text", record.get("data")), str) and (has_entities or has_labels)


def record_of(record: Record, file_stem: str) -> Record:
    text, marks = str(record.get("text", record.get("data"))), Marks(file_stem)
    for label in [*(record.get("label") or record.get("labels") or []), *record.get("cats", [])]:
        if isinstance(label, list):
            marks.spans.append((len(marks.spans), Span(int(label[0]), int(label[1])), str(label[2])))
        else:
            marks.choices.append(str(label))
    for entity in record.get("entities", []):
        span = Span(int(entity["start_offset"]), int(entity["end_offset"]))
        marks.spans.append((str(entity["id"]), span, str(entity["label"])))
    marks.links = [
        (str(link["from_id"]), str(link["to_id"]), str(link["type"])) for link in record.get("relations", [])
    ]
    if max(text, default="") > "\uffff":
        # The file does not say whether an emoji counts as one or, as in its browser, as two.
        shifted = [(key, from_utf16(text, span), label) for key, span, label in marks.spans]
        marks.spans = min(shifted, marks.spans, key=lambda spans: sum(_ragged(text, span) for _, span, _ in spans))
    return {key: value for key, value in record.items() if key not in _OWN} | {"text": text, MARKS: [marks]}


def _ragged(text: str, span: Span) -> int:
    """How many signs there are that the span is misplaced."""
    words = text[span.start : span.end]
    splits_word = sum(0 < edge < len(text) and text[edge - 1 : edge + 1].isalnum() for edge in (span.start, span.end))
    return splits_word + (words != words.strip()) + (span.end > len(text))
