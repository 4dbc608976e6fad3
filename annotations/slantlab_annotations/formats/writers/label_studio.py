"""Label Studio's JSON, and the labelling config that it needs."""

from collections.abc import Iterable, Iterator
from typing import Any
from xml.sax.saxutils import quoteattr

import msgspec

from slantlab_annotations.formats.answer_columns import PREFIX
from slantlab_annotations.formats.peers.label_studio import CONDITIONS
from slantlab_annotations.formats.peers.marks import REJECTIONS, SPAN_MEANINGS
from slantlab_annotations.formats.writers.losses import Losses
from slantlab_ml.codebook.fields import answers_to, decided_answers
from slantlab_ml.codebook.kinds import NONE_OF_THESE, Marks
from slantlab_ml.codebook.variables import NO_VARIABLES, Codebook, Variable
from slantlab_ml.document import Annotation, Document, Labels, Span
from slantlab_ml.relations import NONE, TYPES
from slantlab_ml.study.resolution import EVENT, FROM_FILE, NO_EVENT, has_labels

CONFIG = "label_config.xml"
_KEPT = ("id", "title", "text", "source", "url", "date", "story", "meta", "sentences", "not_content", "part")


def labelling_config(leanings: Iterable[str], codebook: Codebook = NO_VARIABLES) -> str:
    def options(tag: str, values: Iterable[str]) -> str:
        return "".join(f"    <{tag} value={quoteattr(value)}/>\n" for value in dict.fromkeys(values))

    def control(variable: Variable) -> str:
        names = f'name={quoteattr(PREFIX + variable.column)} toName="text"'
        offered = [*variable.rules.options, *([] if variable.rules.is_exclusive else [NONE_OF_THESE])]
        if variable.kind == "text":
            tag = f"  <TextArea {names}/>\n"
        elif variable.by_sentence:
            tag = f"  <Labels {names}>\n{options('Label', offered)}  </Labels>\n"
        else:
            choice = "single" if variable.rules.is_exclusive else "multiple"
            tag = f'  <Choices {names} choice="{choice}">\n{options("Choice", offered)}  </Choices>\n'
        return f"  <Header value={quoteattr(variable.question.replace('$', '＄'))}/>\n{tag}"  # $ would name a column

    return (
        '<View>\n  <Header value="$title"/>\n'
        f'  <Labels name="label" toName="text">\n{options("Label", SPAN_MEANINGS)}  </Labels>\n'
        '  <Text name="text" value="$text"/>\n'
        f"  <Relations>\n{options('Relation', (*TYPES, *REJECTIONS))}  </Relations>\n"
        f'  <Choices name="leaning" toName="text" showInline="true">\n{options("Choice", leanings)}  </Choices>\n'
        f"{''.join(map(control, _held(codebook).variables))}"
        '  <TextArea name="annotator" toName="text" maxSubmissions="1" placeholder="Annotator"/>\n</View>\n'
    )


def _held(codebook: Codebook) -> Codebook:
    """Without free text on sentences, which the config has no place for."""
    return Codebook(variables=[own for own in codebook.variables if own.rules.is_coded or not own.by_sentence])


def write_tasks(documents: Iterable[Document], losses: Losses, codebook: Codebook = NO_VARIABLES) -> Iterator[bytes]:
    held = _held(codebook)
    yield b"["
    for number, document in enumerate(documents):
        yield (b",\n" if number else b"\n") + msgspec.json.encode(_task(document, losses, held))
    yield b"\n]\n"


def _task(document: Document, losses: Losses, codebook: Codebook) -> dict[str, Any]:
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
        losses["suggestions accepted untouched"] += len(made.untouched) + sum(map(len, made.untouched_answers.values()))
        losses.count_answers(made, codebook)
        losses["voice marks"] += sum(mark is not None for mark in made.quoted)
        losses["targets and polarities"] += sum(bool(span.target or span.polarity) for span in made.biased_spans)
        author = {"from_name": "annotator", "to_name": "text", "type": "textarea", "value": {"text": [made.annotator]}}
        answers = [result for variable in codebook.variables for result in _answers(variable, made, document)]
        task["annotations"].append({"result": [*_results(made, document), *answers, author], "lead_time": made.seconds})
    losses.count(document, "machines' suggestions")
    if prediction := document.prediction:
        losses.count(document, "predicted graphs and trees")
        flags = Labels(bias=[flag or None for flag in prediction.flags])
        task["predictions"] = [{"model_version": prediction.model, "result": _results(flags, document)}]
    return task


def _results(labels: Labels, document: Document) -> list[dict[str, Any]]:
    def region(key: str, span: Span, label: str) -> dict[str, Any]:
        value = {"start": span.start, "end": span.end, "text": document.quote(span), "labels": [label]}
        return {"id": key, "from_name": "label", "to_name": "text", "type": "labels", "value": value}

    untouched, given = set(labels.untouched), answers_to(NO_VARIABLES.bias, labels)
    answers = {index: answer for index, answer in given.items() if index is not None and index not in untouched}
    answers |= dict.fromkeys(labels.unsure, "unsure")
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


def _answers(variable: Variable, labels: Labels, document: Document) -> Iterator[dict[str, Any]]:
    rules, name = variable.rules, PREFIX + variable.column
    for place, answer in decided_answers(variable, labels).items():
        chosen = rules.options_in(answer) or [NONE_OF_THESE]
        if place is None:
            kind, value = ("choices", {"choices": chosen}) if rules.is_coded else ("textarea", {"text": [answer]})
            yield {"from_name": name, "to_name": "text", "type": kind, "value": value}
            continue
        marks = rules.marks_in(answer) if isinstance(rules, Marks) else []
        regions = [(Span(mark.start, mark.end), mark.value) for mark in marks]
        for number, (span, label) in enumerate(regions or [(document.sentences[place], own) for own in chosen]):
            words = {"start": span.start, "end": span.end, "text": document.quote(span), "labels": [label]}
            key = f"{name}-{place}-{number}"
            yield {"id": key, "from_name": name, "to_name": "text", "type": "labels", "value": words}
