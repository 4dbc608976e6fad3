"""Other tools' labels as answers to a codebook's own variables."""

from collections import defaultdict
from typing import Any, NamedTuple

from slantlab_annotations.formats.answer_columns import PREFIX
from slantlab_ml.codebook.fields import Place, laid_out
from slantlab_ml.codebook.kinds import NONE_OF_THESE, Mark
from slantlab_ml.codebook.variables import Codebook, Variable, identifier
from slantlab_ml.document import Document, Span
from slantlab_ml.errors import SlantlabError


class Reply(NamedTuple):
    variable: Variable
    label: str  # an option, or free text
    span: Span | None  # none if it is about the whole article


def variable_asked_as(question: str, codebook: Codebook) -> Variable | None:
    """By the name that another tool's form gives it."""
    for name in (identifier(question), identifier(question).removeprefix(PREFIX)):
        for variable in codebook.variables:
            if name in map(identifier, (variable.name, *variable.formerly)):
                return variable
    return None


def fits(variable: Variable, span: Span | None, document: Document) -> bool:
    """A label on a text of one sentence is a label on that sentence."""
    if span:
        return variable.by_sentence
    return not variable.by_sentence or (variable.unit == "sentence" and len(document.sentences) == 1)


def answers_from(replies: list[Reply], document: Document, unmarked_is_unknown: bool) -> dict[str, Any]:
    """Where any number of options can be chosen, someone who marked some sentences has said that the rest have none."""
    variables = {reply.variable.name: reply.variable for reply in replies}
    answers = {}
    for name, variable in variables.items():
        given = defaultdict[Place, list[Any]](list)
        for reply in (reply for reply in replies if reply.variable is variable):
            for place, value in _placed(reply, document):
                given[place] += [] if reply.label == NONE_OF_THESE else [value]
        values = {place: _value(variable, own) for place, own in given.items()}
        if variable.by_sentence and not variable.rules.is_exclusive and not unmarked_is_unknown:
            values = {index: values.get(index, []) for index in range(len(document.sentences))}
        answers[name] = laid_out(variable, values, len(document.sentences))
    return answers


def _placed(reply: Reply, document: Document) -> list[tuple[Place, Any]]:
    """A span that runs over several sentences is cut at their ends."""
    variable, label, span = reply
    if not span:
        return [(0 if variable.by_sentence else None, label)]
    if not 0 <= span.start < span.end <= len(document.text):
        raise SlantlabError(f"the span from {span.start} to {span.end} is empty or outside the text")
    placed: list[tuple[Place, Any]] = []
    for index in range(document.sentence_at(span.start), document.sentence_at(span.end - 1) + 1):
        sentence = document.sentences[index]
        if (start := max(span.start, sentence.start)) < (end := min(span.end, sentence.end)):
            placed.append((index, Mark(start, end, label)._asdict() if variable.unit == "span" else label))
    return placed


def _value(variable: Variable, labels: list[Any]) -> Any:
    if not variable.rules.is_exclusive:
        return labels
    if variable.kind == "text":
        return "\n".join(labels)
    if len(distinct := list(dict.fromkeys(labels))) > 1:
        raise SlantlabError(f"the variable {variable.name!r} takes one answer, and has {' and '.join(distinct[:2])}")
    return distinct[0] if distinct else None
