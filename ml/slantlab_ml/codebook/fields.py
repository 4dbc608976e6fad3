"""Where a document keeps each variable's answers. Only this knows that the built-in ones have fields of their own."""

from collections.abc import Collection, Mapping
from typing import Any

from slantlab_ml.codebook.kinds import Marks
from slantlab_ml.codebook.variables import BIAS, BIASED, LEANING, NOT_BIASED, Variable
from slantlab_ml.document import Annotation, Document, Labels, Prediction, Provenance, Suggested, Tally

NOT_CONTENT = "not content"  # a third answer to bias, which takes the sentence out of every variable

Place = int | None  # a sentence's number, or None for the whole article
Answers = dict[Place, str]
Probabilities = dict[Place, dict[str, float]]  # of each option


def by_place(variable: Variable, given: Any) -> dict[Place, Any]:
    """From one value for the article, or a list with one for each sentence, less the unknown ones."""
    values = enumerate(given or ()) if variable.by_sentence else [(None, given)]
    return {place: value for place, value in values if value is not None}


def laid_out(variable: Variable, values: Mapping[Place, Any], sentences: int) -> Any:
    """The reverse of `by_place`."""
    return [values.get(index) for index in range(sentences)] if variable.by_sentence else values.get(None)


def answers_to(variable: Variable, labels: Labels) -> Answers:
    if variable.name == BIAS:
        return _of_flags(labels.bias) | dict.fromkeys(labels.not_content, NOT_CONTENT)
    given = (labels.leaning or None) if variable.name == LEANING else labels.answers.get(variable.name)
    return _of_values(variable, given)


def content_answers(variable: Variable, document: Document) -> Answers:
    """The resolved answers, without those on sentences that are not content."""
    content = {None, *document.content_sentences}
    answers = answers_to(variable, document.known).items()
    return {place: answer for place, answer in answers if place in content and answer != NOT_CONTENT}


def untouched_in(variable: Variable, labels: Labels) -> list[int]:
    return labels.untouched if variable.name == BIAS else labels.untouched_answers.get(variable.name, [])


def decided_answers(variable: Variable, labels: Labels) -> Answers:
    """Those that someone gave, rather than left as suggested."""
    left_out = set(untouched_in(variable, labels))
    answers = answers_to(variable, labels).items()
    return {place: answer for place, answer in answers if place not in left_out and answer != NOT_CONTENT}


def put_answers(
    variable: Variable, labels: Labels, answers: Answers, sentences: int, untouched: Collection[int] = ()
) -> None:
    """In place of those that `labels` has. No container is changed, since copies of `labels` may share it."""
    left_alone = sorted(index for index in untouched if answers.get(index, NOT_CONTENT) != NOT_CONTENT)
    if variable.name == BIAS:
        labels.bias = [{BIASED: True, NOT_BIASED: False}.get(answers.get(index, "")) for index in range(sentences)]
        labels.not_content = [index for index in range(sentences) if answers.get(index) == NOT_CONTENT]
        labels.untouched = left_alone
    elif variable.name == LEANING:
        labels.leaning = answers.get(None)
    else:
        labels.answers = _with(labels.answers, variable, as_values(variable, answers, sentences))
        labels.untouched_answers = _with(labels.untouched_answers, variable, left_alone or None)


def as_values(variable: Variable, answers: Answers, sentences: int) -> Any:
    """As JSON has them. `None` if there are none."""
    values = {place: variable.rules.value(answer) for place, answer in answers.items()}
    return laid_out(variable, values, sentences) if values else None


def tallies_of(variable: Variable, labels: Labels) -> dict[Place, Tally]:
    if not (provenance := labels.provenance):
        return {}
    built_in = {BIAS: provenance.bias, LEANING: provenance.leaning}
    return by_place(variable, built_in.get(variable.name, provenance.answers.get(variable.name)))


def put_tallies(variable: Variable, provenance: Provenance, tallies: dict[Place, Tally], sentences: int) -> None:
    given = laid_out(variable, tallies, sentences)
    if variable.name == BIAS:
        provenance.bias = given
    elif variable.name == LEANING:
        provenance.leaning = given
    elif tallies:
        provenance.answers[variable.name] = given


def suggestions_to(variable: Variable, made: Annotation) -> Answers:
    """What the model had suggested when the annotation was made, shown or not."""
    if variable.name == BIAS:
        return _of_flags(made.suggested)
    given = made.suggested_leaning if variable.name == LEANING else made.suggested_answers.get(variable.name)
    return _of_values(variable, given)


def put_suggestions(variable: Variable, made: Annotation, answers: Answers, sentences: int) -> None:
    if variable.name == BIAS:
        made.suggested = [answers.get(index) == BIASED for index in range(sentences)] if answers else []
    elif variable.name == LEANING:
        made.suggested_leaning = answers.get(None)
    else:
        made.suggested_answers = _with(made.suggested_answers, variable, as_values(variable, answers, sentences))


def probabilities_of(variable: Variable, prediction: Prediction | Suggested) -> Probabilities:
    if variable.name == BIAS:
        scores = by_place(variable, prediction.bias)
        return {index: {BIASED: score, NOT_BIASED: 1 - score} for index, score in scores.items()}
    return by_place(variable, prediction.leaning if variable.name == LEANING else prediction.answers.get(variable.name))


def put_probabilities(variable: Variable, made: Prediction | Suggested, rows: Probabilities, sentences: int) -> None:
    """A `Prediction` has no gaps in its bias scores, so a sentence that was not read scores zero there."""
    if variable.name == BIAS:
        scores = [rows[index].get(BIASED, 0.0) if index in rows else None for index in range(sentences)]
        if isinstance(made, Prediction):
            made.bias = [score or 0.0 for score in scores]
        else:
            made.bias = scores
    elif variable.name == LEANING:
        made.leaning = rows.get(None)
    else:
        made.answers = _with(made.answers, variable, laid_out(variable, rows, sentences))


def predicted_answers(variable: Variable, prediction: Prediction | Suggested) -> Answers:
    if variable.name == BIAS:
        return _of_flags([None if score is None else score > prediction.threshold for score in prediction.bias])
    rules = variable.rules
    if isinstance(rules, Marks):
        return _of_values(variable, prediction.marks.get(variable.name))
    likeliest = {place: rules.likeliest(own) for place, own in probabilities_of(variable, prediction).items() if own}
    return {place: own[0] if rules.is_exclusive else rules.answer(own) for place, own in likeliest.items()}


def _of_flags(flags: Collection[bool | None]) -> Answers:
    return {index: BIASED if flag else NOT_BIASED for index, flag in enumerate(flags) if flag is not None}


def _of_values(variable: Variable, given: Any) -> Answers:
    return {place: variable.rules.answer(value) for place, value in by_place(variable, given).items()}


def _with(values: dict[str, Any], variable: Variable, value: Any) -> dict[str, Any]:
    others = {name: own for name, own in values.items() if name != variable.name}
    return others if value is None else others | {variable.name: value}
