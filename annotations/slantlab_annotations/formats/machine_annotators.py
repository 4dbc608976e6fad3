"""Machines' answers that come among an article's annotations. They become suggestions, and never vote."""

import re
from functools import partial

from slantlab_annotations.formats.peers.marks import Marks, annotation_of
from slantlab_annotations.formats.reading import Reading
from slantlab_annotations.formats.records import storable
from slantlab_ml.codebook.answers import check_own_variables
from slantlab_ml.codebook.fields import answers_to
from slantlab_ml.codebook.variables import NO_VARIABLES
from slantlab_ml.document import Annotation, Document, Labels, Suggested
from slantlab_ml.study.resolution import resolve
from slantlab_ml.suggesters.answers import from_labels

_MOST_LISTED = 200
# Claude, Gemma and Roberta are people too, so those count only with a model's version or size.
_NAME_OF_A_MODEL = re.compile(
    r"(?<![a-z])(?:(?:chat-?)?gpt|llm|openai|anthropic|deepseek|qwen|mixtral|ollama)(?![a-z])"
    r"|(?<![a-z])(?:claude|gemini|gemma|grok|llama|mistral|phi|(?:ro)?berta?)"
    r"[- ](?:\d|(?:base|large|small|opus|sonnet|haiku|pro|flash|instruct)(?![a-z]))|^llama\d",
    re.IGNORECASE,
)


def looks_like_a_machine(annotator: str) -> bool:
    return bool(_NAME_OF_A_MODEL.search(annotator.partition("@")[0]))


def set_machines_apart(document: Document, place: str, reading: Reading) -> None:
    """`document` is checked, and has its labels."""
    machines = [made for made in document.annotations if _is_a_machine(made.annotator, place, reading)]
    if not machines:
        return
    codebook = reading.codebook or NO_VARIABLES
    people = [made for made in document.annotations if not any(made is machine for machine in machines)]
    with_their_votes = resolve(document.annotations, document, codebook) or Labels()
    if all(answers_to(own, document.known) in ({}, answers_to(own, with_their_votes)) for own in codebook.coded):
        document.labels = resolve(people, document, codebook)  # any other labels were settled by someone
    document.annotations = people
    found = {made.annotator: _as_suggestion(made, document, reading) for made in machines}
    document.suggestions = (document.suggestions or {}) | found


def predicted_by(marks: Marks, document: Document, place: str, reading: Reading) -> Suggested:
    """Another tool's prediction. One that marks nothing has found no biased sentence."""
    codebook = reading.codebook or NO_VARIABLES
    made = annotation_of(marks, document, reading.choices.labels, codebook, partial(reading.unknown_label, place))
    made.leaning, made.answers = storable(made.leaning), storable(made.answers)
    if not (marks.spans or marks.choices) and codebook.asks("bias"):
        made.bias = [False] * len(document.sentences)
    check_own_variables(made, document, codebook)
    return _as_suggestion(made, document, reading)


def _as_suggestion(made: Annotation, document: Document, reading: Reading) -> Suggested:
    suggested = from_labels(made, len(document.sentences), reading.codebook or NO_VARIABLES)
    if not reading.codebook:
        suggested.answers = made.answers  # as plain answers, since their options are not known
    return suggested


def _is_a_machine(annotator: str, place: str, reading: Reading) -> bool:
    if annotator in reading.annotators:
        return reading.annotators[annotator]
    if told := reading.choices.annotators.get(annotator):
        is_a_machine = told == "machine"
    elif not (is_a_machine := annotator in reading.machines) and looks_like_a_machine(annotator):
        is_a_machine = True
        advice = "its answers are suggestions, not votes. If this is a person, say so"
        reading.note("taken for a machine", place, f"{annotator[:100]!r} is named like a model, so {advice}")
    if annotator and (is_a_machine or told or len(reading.annotators) < _MOST_LISTED):
        reading.annotators[annotator] = is_a_machine
    return is_a_machine
