"""Prodigy's JSONL. A line is one person's answer to one task."""

from slantlab_annotations.formats.peers.marks import MARKS, Marks, Origin
from slantlab_annotations.formats.reading import Record
from slantlab_ml.document import Span

_OWN = ("spans", "tokens", "relations", "answer", "accept", "options", "label", "meta", "config", "versions")


def recognises(record: Record) -> bool:
    return "_task_hash" in record and "answer" in record and isinstance(record.get("text"), str)


def record_of(task: Record, origin: Origin) -> Record:
    marks = Marks(str(task.get("_annotator_id") or task.get("_session_id") or origin.file_stem))
    if task["answer"] == "accept":
        _read_accepted(task, marks)
    elif task["answer"] == "reject" and "label" in task:
        marks.choices.append(f"not {task['label']}")
    elif task["answer"] == "reject":
        marks.unread.append(f"{marks.annotator[:60]} rejected the task, which does not say what is right")
    fields = {name: value for name, value in task.items() if name not in _OWN and not name.startswith("_")}
    about = {name: value for name, value in dict(task.get("meta") or {}).items() if not name.startswith("\0")}
    return about | fields | {MARKS: (marks,)}


def _read_accepted(task: Record, marks: Marks) -> None:
    marks.submitted = "spans" in task or str(task.get("_view_id")).endswith("_manual")
    for given in task.get("spans") or []:
        if given.get("answer", "accept") == "accept":
            marks.spans.append((_span(given), _span(given), str(given.get("label") or task["label"])))
    for link in task.get("relations") or []:
        marks.links.append((_span(link["head_span"]), _span(link["child_span"]), str(link["label"])))
    marks.choices += map(str, task.get("accept") or [])
    if "label" in task and not marks.spans:
        marks.choices.append(str(task["label"]))


def _span(given: Record) -> Span:
    return Span(int(given["start"]), int(given["end"]))
