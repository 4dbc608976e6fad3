"""Label Studio's CSV and JSON-MIN exports. A row is one annotation, with a column for each question."""

import json
from contextlib import suppress
from typing import Any

from slantlab_annotations.formats.peers.answers import variable_asked_as
from slantlab_annotations.formats.peers.label_studio import Texts, marks_in
from slantlab_annotations.formats.peers.marks import MARKS, Origin
from slantlab_annotations.formats.reading import Record

_OWN = ("annotation_id", "annotator", "lead_time", "created_at", "updated_at")


def recognises(record: Record) -> bool:
    return "annotation_id" in record and "annotator" in record


def record_of(row: Record, origin: Origin) -> Record:
    data, results = {}, list[Record]()
    for name, cell in row.items():
        if answers := _results_in(name, _decoded(cell), origin):
            results += answers
        elif name not in _OWN:
            data[name] = cell
    texts = Texts.of(data, origin, results)
    if row["annotation_id"] in (None, ""):  # nobody has labelled it
        return texts.data
    author = _decoded(row["annotator"])
    made = {"result": results, "completed_by": int(author) if str(author).isdecimal() else author}
    with suppress(TypeError, ValueError):
        made["lead_time"] = float(row.get("lead_time", ""))
    return texts.data | {MARKS: (marks_in(made, texts, None),)}


def _decoded(cell: Any) -> Any:
    """CSV holds as JSON what is no single value."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell) if isinstance(cell, str) and cell.startswith(("[{", '{"')) else cell
    return cell


def _results_in(question: str, value: Any, origin: Origin) -> list[Record]:
    """A single choice looks like any other column, so only its name can show that it is an answer."""
    if isinstance(value, list) and value and all(isinstance(own, dict) for own in value):
        regions = [(kind, own) for own in value for kind in ("labels", "hypertextlabels", "choices") if kind in own]
        return [
            {"id": number, "from_name": question, "type": kind, "value": own}
            for number, (kind, own) in enumerate(regions)
        ]
    if isinstance(value, dict) and "choices" in value:
        return [{"from_name": question, "type": "choices", "value": value}]
    chosen = [field for field, column in origin.choices.columns.items() if column == question]
    name = next(iter(chosen), question)
    if value not in (None, "") and (name.lower() == "leaning" or variable_asked_as(name, origin.codebook)):
        return [{"from_name": name.lower(), "type": "choices", "value": {"choices": value}}]
    return []
