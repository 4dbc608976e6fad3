"""Label Studio's JSON, and the labelling config that it needs."""

from collections.abc import Iterable, Iterator
from typing import Any
from xml.sax.saxutils import quoteattr

import msgspec

from slantlab_annotations.formats.peers.label_studio import CONDITIONS
from slantlab_annotations.formats.peers.marks import REJECTIONS, SPAN_MEANINGS
from slantlab_annotations.formats.writers.losses import Losses
from slantlab_ml.document import Annotation, Document, Labels, Span
from slantlab_ml.relations import NONE, TYPES
from slantlab_ml.study.resolution import EVENT, FROM_FILE, NO_EVENT, has_labels, sentence_answers

CONFIG = "label_config.xml"
_KEPT = ("id", "title", "text", "source", "url", "date", "story", "meta", "sentences", "not_content", "part")


def labelling_config(leanings: Iterable[str]) -> str:
    def options(tag: str, values: Iterable[str]) -> str:
        return "".join(f"    <{tag} value={quoteattr(value)}/>\n" for value in dict.fromkeys(values))

    return (
        '<View>\n  <Header value="$title"/>\n'
        f'  <Labels name="label" toName="text">\n{options("Label", SPAN_MEANINGS)}  </Labels>\n'
        '  <Text name="text" value="$text"/>\n'
        f"  <Relations>\n{options('Relation', (*TYPES, *REJECTIONS))}  </Relations>\n"
        f'  <Choices name="leaning" toName="text" showInline="true">\n{options("Choice", leanings)}  </Choices>\n'
        '  <TextArea name="annotator" toName="text" maxSubmissions="1" placeholder="Annotator"/>\n</View>\n'
    )


def write_tasks(documents: Iterable[Document], losses: Losses) -> Iterator[bytes]:
    yield b"["
    for number, document in enumerate(documents):
        yield (b",\n" if number else b"\n") + msgspec.json.encode(_task(document, losses))
    yield b"\n]\n"


def _task(document: Document, losses: Losses) -> dict[str, Any]:
    """Label Studio refuses authors who have no account there, so each annotation names its own."""
    annotations = document.annotations
    if not annotations and has_labels(document.known):
        annotations = [Annotation(annotator=FROM_FILE, **msgspec.structs.asdict(document.known))]
    conditions = {
        a.annotator: {"adjudicated": a.adjudicated, "suggestions_shown": a.suggestions_shown} for a in annotations
    }
    data = {name: getattr(document, name) for name in _KEPT} | {CONDITIONS: conditions}
    task: dict[str, Any] = {"data": data, "annotations": []}
    for made in annotations:
        losses["suggestions accepted untouched"] += len(made.untouched)
        losses["voice marks"] += sum(mark is not None for mark in made.quoted)
        losses["targets and polarities"] += sum(bool(span.target or span.polarity) for span in made.biased_spans)
        author = {"from_name": "annotator", "to_name": "text", "type": "textarea", "value": {"text": [made.annotator]}}
        task["annotations"].append({"result": [*_results(made, document), author], "lead_time": made.seconds})
    if prediction := document.prediction:
        losses.count(document, "predicted graphs and trees")
        flags = Labels(bias=[flag or None for flag in prediction.flags])
        task["predictions"] = [{"model_version": prediction.model, "result": _results(flags, document)}]
    return task


def _results(labels: Labels, document: Document) -> list[dict[str, Any]]:
    def region(key: str, span: Span, label: str) -> dict[str, Any]:
        value = {"start": span.start, "end": span.end, "text": document.quote(span), "labels": [label]}
        return {"id": key, "from_name": "label", "to_name": "text", "type": "labels", "value": value}

    untouched = set(labels.untouched)
    answers = {i: a for i, a in sentence_answers(labels).items() if i not in untouched} | dict.fromkeys(
        labels.unsure, "unsure"
    )
    results = [region(f"s{index}", document.sentences[index], answer) for index, answer in sorted(answers.items())]
    results += [region(f"b{n}", span, span.type or "biased") for n, span in enumerate(labels.biased_spans)]
    results += [region(f"e{n}", span, EVENT) for n, span in enumerate(labels.events)]
    results += [region(f"r{n}", span, NO_EVENT) for n, span in enumerate(labels.rejected_events)]
    links: dict[tuple[int, int], list[str]] = {}  # its editor drops a second relation on the same pair
    for edge in labels.relations:
        links.setdefault((edge.source, edge.target), []).append(
            f"not {edge.family}" if edge.type == NONE else edge.type
        )
    results += [
        {"type": "relation", "from_id": f"e{source}", "to_id": f"e{target}", "direction": "right", "labels": kinds}
        for (source, target), kinds in links.items()
    ]
    if labels.leaning:
        results.append(
            {"from_name": "leaning", "to_name": "text", "type": "choices", "value": {"choices": [labels.leaning]}}
        )
    return results
