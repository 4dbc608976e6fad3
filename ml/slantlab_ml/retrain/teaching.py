"""A machine's answers as training labels, where an admin chose that and no person has answered."""

from msgspec.structs import replace

from slantlab_ml.codebook.answers import drop_unasked
from slantlab_ml.codebook.fields import answers_to, predicted_answers, put_answers
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import HELD_OUT, Document


def with_taught_answers(document: Document, codebook: Codebook) -> Document:
    """Of several sources, the one with the highest weight teaches."""
    teachers = [made for made in (document.suggestions or {}).values() if made.weight]
    if not teachers or document.part in HELD_OUT:
        return document
    teachers.sort(key=lambda made: -made.weight)
    labels, taught = replace(document.known), {}
    count = len(document.sentences)
    for variable in codebook.answerable:
        for teacher in () if answers_to(variable, labels) else teachers:
            if answers := predicted_answers(variable, teacher):
                put_answers(variable, labels, answers, count)
                taught[variable.name] = teacher.weight
                break
    drop_unasked(labels, codebook, count)
    labels.taught = taught
    return replace(document, labels=labels)
