"""Answers from outside are checked against the codebook, and stored ones are read under its present names."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

from msgspec import UNSET
from msgspec.structs import replace

from slantlab_ml.codebook.fields import NOT_CONTENT, Place, answers_to, by_place, laid_out, put_answers, untouched_in
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.document import Annotation, Document, Labels, Prediction, Span
from slantlab_ml.errors import SlantlabError

AnyLabels = TypeVar("AnyLabels", bound=Labels)


def checked_answers(answers: dict[str, Any], document: Document, codebook: Codebook) -> dict[str, Any]:
    """In the codebook's spelling, without the variables that have none. Anything else is refused."""
    checked = {}
    for name, given in answers.items():
        variable = codebook[name]
        if variable.is_built_in:
            raise SlantlabError(f"`{variable.name}` is a field of its own, and does not go into `answers`")
        if variable.name in checked:
            raise SlantlabError(f"{variable.name!r} is answered twice")
        try:
            if (values := _checked(variable, given, document.sentences)) is not None:
                checked[variable.name] = values
        except SlantlabError as error:
            raise SlantlabError(f"the variable {variable.name!r}: {error}") from error
    return checked


def check_own_variables(labels: Labels, document: Document, codebook: Codebook) -> None:
    """Everything that `labels` says of the project's own variables, which it puts in the codebook's spelling."""
    labels.answers = checked_answers(labels.answers, document, codebook)
    labels.untouched_answers = {codebook[name].name: own for name, own in labels.untouched_answers.items() if own}
    for name, untouched in labels.untouched_answers.items():
        if not set(untouched) <= answers_to(codebook[name], labels).keys():
            raise SlantlabError(f"`untouched_answers` names a sentence that has no answer to {name!r}")
    if isinstance(labels, Annotation):
        labels.suggested_answers = checked_answers(labels.suggested_answers, document, codebook)
        if labels.blind_submission:
            check_own_variables(labels.blind_submission, document, codebook)


def as_named_now(labels: AnyLabels, codebook: Codebook) -> AnyLabels:
    """Stored labels keep the names that they were given under, which is why a merge can be undone."""
    if not codebook.variables and not labels.answers:
        return labels
    changes: dict[str, Any] = {
        "answers": answers_as_named_now(labels.answers, codebook),
        "untouched_answers": _with_present_names(labels.untouched_answers, codebook),
    }
    if isinstance(labels, Annotation):
        changes["suggested_answers"] = answers_as_named_now(labels.suggested_answers, codebook)
        changes["answered_under"] = _with_present_names(labels.answered_under, codebook)
        earlier = labels.blind_submission
        changes["blind_submission"] = as_named_now(earlier, codebook) if earlier else UNSET
    return replace(labels, **changes)


def with_names_as_given(answers: dict[str, Any], stored: dict[str, Any], codebook: Codebook) -> dict[str, Any]:
    """Wherever an answer is still the `stored` one, it keeps that one's names, so that a merge can yet be undone."""
    kept = dict(answers)
    for name, as_given in stored.items():
        variable = codebook.find(name)
        if not variable or variable.name not in answers:
            continue
        as_read = by_place(variable, answers_as_named_now({name: as_given}, codebook).get(variable.name))
        given, present = by_place(variable, as_given), by_place(variable, answers[variable.name])
        values = {place: given[place] if as_read.get(place) == value else value for place, value in present.items()}
        kept[variable.name] = laid_out(variable, values, len(answers[variable.name]))
    return kept


def answers_as_named_now(answers: dict[str, Any], codebook: Codebook) -> dict[str, Any]:
    """A codebook keeps every name that a stored answer uses. Only a suggestion or a prediction can be left out here."""
    renamed = {}
    for name, given in answers.items():
        with suppress(SlantlabError):
            if (values := _checked(codebook[name], given, None)) is not None:
                renamed[codebook[name].name] = values
    return renamed


def prediction_as_named_now(prediction: Prediction, codebook: Codebook) -> Prediction:
    """A model knows the codebook as it was at its training. Merged options add up, and retired ones are left out."""
    if not prediction.answers:
        return prediction
    answers = {}
    for name, given in prediction.answers.items():
        if (variable := codebook.find(name)) and variable in codebook.learnable:
            with suppress(AttributeError, TypeError):  # it came in a file, in another shape
                values = {place: _merged(variable, own) for place, own in by_place(variable, given).items()}
                answers[variable.name] = laid_out(variable, values, len(given))
    marks = answers_as_named_now(prediction.marks, codebook)
    return replace(prediction, answers=answers, marks={name: own for name, own in marks.items() if name in answers})


def not_asked(variable: Variable, labels: Labels, codebook: Codebook, sentences: int) -> set[Place]:
    """The places where these labels answer an earlier variable so that this one does not apply."""
    everywhere: set[Place] = set(range(sentences)) if variable.by_sentence else {None}
    ruled_out: set[Place] = set()
    for name, wanted in variable.asked_if.items():
        if earlier := codebook.find(name):
            for place, answer in answers_to(earlier, labels).items():
                if answer == NOT_CONTENT or set(wanted).isdisjoint(earlier.rules.options_in(answer)):
                    ruled_out |= everywhere if place is None else {place}
        if earlier and earlier.asked_if:
            further_up = not_asked(earlier, labels, codebook, sentences)
            ruled_out |= everywhere if None in further_up else further_up
    return ruled_out


def asked_at(variable: Variable, labels: Labels, codebook: Codebook, document: Document) -> set[Place]:
    """The places where the question is due: on content, and where these labels meet each of its conditions."""
    content: set[Place] = {index for index in document.content_sentences if index not in labels.not_content}
    places: set[Place] = content if variable.by_sentence else {None}
    for name, wanted in variable.asked_if.items():
        earlier = codebook[name]
        answers = answers_to(earlier, labels).items()
        met = {place for place, answer in answers if not set(wanted).isdisjoint(earlier.rules.options_in(answer))}
        if None not in met:
            places &= met
    return places


def drop_unasked(labels: Labels, codebook: Codebook, sentences: int) -> None:
    """Takes out the answers to questions that do not apply, by the other answers beside them."""
    for variable in codebook.variables:
        answers = answers_to(variable, labels)
        ruled_out = not_asked(variable, labels, codebook, sentences) | set(labels.not_content) if answers else set()
        if not ruled_out.isdisjoint(answers):
            kept = {place: answer for place, answer in answers.items() if place not in ruled_out}
            put_answers(variable, labels, kept, sentences, untouched_in(variable, labels))


def _checked(variable: Variable, given: Any, sentences: Sequence[Span] | None) -> Any:
    if variable.by_sentence and given is not None:
        if not isinstance(given, list):
            raise SlantlabError("it takes a list with an answer for each sentence")
        if sentences and given and len(given) != len(sentences):
            raise SlantlabError(f"there are {len(given)} answers for {len(sentences)} sentences")
    values = {}
    for place, value in by_place(variable, given).items():
        sentence = sentences[place] if sentences and place is not None else None
        if (checked := variable.rules.checked(value, variable.spelling, sentence)) is not None:
            values[place] = checked
    return laid_out(variable, values, len(given) if variable.by_sentence else 0) if values else None


def _with_present_names(by_variable: dict[str, Any], codebook: Codebook) -> dict[str, Any]:
    return {variable.name: own for name, own in by_variable.items() if (variable := codebook.find(name))}


def _merged(variable: Variable, probabilities: dict[str, float]) -> dict[str, float]:
    offered = {option.name for option in variable.options if not option.retired}
    merged = defaultdict[str, float](float)
    for name, probability in probabilities.items():
        if (option := variable.option_called(name)) and option in offered:
            merged[option] = min(1.0, round(merged[option] + probability, 4))
    return dict(merged)
