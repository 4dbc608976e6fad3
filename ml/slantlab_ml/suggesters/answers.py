"""A source's answers for one article: checked, taken apart by variable, put together, and added up."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from slantlab_ml.codebook import fields
from slantlab_ml.codebook.answers import checked_answers, prediction_as_named_now
from slantlab_ml.codebook.fields import NOT_CONTENT, Place, Probabilities, by_place, laid_out
from slantlab_ml.codebook.kinds import Marks
from slantlab_ml.codebook.variables import BIAS, BIASED, LEANING, Codebook, Variable
from slantlab_ml.document import Annotation, Document, Labels, Prediction, Span, Suggested
from slantlab_ml.errors import SlantlabError
from slantlab_ml.quotations import quoted_sentences
from slantlab_ml.study.resegmenting import overlap, parts_of


def checked_suggestion(given: Mapping[str, Any], document: Document, codebook: Codebook) -> Suggested:
    """From anything in the shape of a prediction. A plain answer may stand in place of probabilities."""
    answers, marks = given.get("answers") or {}, given.get("marks") or {}
    if not isinstance(answers, dict) or not isinstance(marks, dict):
        raise SlantlabError("`answers` and `marks` go by the names of variables")
    made = Suggested(threshold=_probability(0.5 if given.get("threshold") is None else given["threshold"]))
    made.marks = checked_answers(marks, document, codebook)
    named = [(codebook.bias, given.get(BIAS)), (codebook.leaning, given.get(LEANING))]
    named += [(codebook[name], values) for name, values in (made.marks | answers).items()]
    for variable, values in named:
        if variable.rules.is_coded and values is not None:
            try:
                _put(variable, values, made, document)
            except SlantlabError as error:
                raise SlantlabError(f"the variable {variable.name!r}: {error}") from error
    return made


def with_leaning_checked(made: Suggested, codebook: Codebook) -> Suggested:
    return replace(made, leaning=_of_probabilities(codebook.leaning, made.leaning)) if made.leaning else made


def _put(variable: Variable, values: Any, made: Suggested, document: Document) -> None:
    count = len(document.sentences)
    if variable.by_sentence and not isinstance(values, list):
        raise SlantlabError("it takes a list with an entry for each sentence")
    if variable.by_sentence and len(values) not in (0, count):
        raise SlantlabError(f"there are {len(values)} entries for {count} sentences")
    rows, marks = {}, {}
    for place, value in by_place(variable, values).items():
        if isinstance(value, dict):
            rows[place] = _of_probabilities(variable, value)
        elif variable.name == BIAS and isinstance(value, int | float):
            rows[place] = {BIASED: _probability(value)}
        else:
            sentence = None if place is None else document.sentences[place]
            marks[place] = variable.rules.checked(value, variable.spelling, sentence)
            rows[place] = _certain(variable, variable.rules.named_in(marks[place]))
    if rows:
        fields.put_probabilities(variable, made, rows, count)
    if marks and isinstance(variable.rules, Marks):
        made.marks[variable.name] = laid_out(variable, marks, count)


def _probability(value: Any) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value) or not 0 <= value <= 1:
        raise SlantlabError(f"{str(value)[:40]!r} is no probability from 0 to 1")
    return round(float(value), 4)


def _of_probabilities(variable: Variable, given: dict[str, Any]) -> dict[str, float]:
    """Where exactly one option holds, those that are not named share what is left."""
    row = defaultdict[str, float](float)
    for name, value in given.items():
        row[variable.spelling(name)] += _probability(value)
    unnamed = [option for option in offered(variable) if option not in row]
    if not variable.rules.is_exclusive:
        return {option: min(row[option], 1.0) for option in (*row, *unnamed)}
    filled = dict(row) | dict.fromkeys(unnamed, max(0, 1 - sum(row.values())) / max(len(unnamed), 1))
    if not (total := sum(filled.values())):
        raise SlantlabError("every option has a probability of 0")
    return {option: round(filled[option] / total, 4) for option in variable.rules.options if option in filled}


def offered(variable: Variable) -> list[str]:
    return [option.name for option in variable.options if not option.retired]


def _certain(variable: Variable, chosen: Sequence[str]) -> dict[str, float]:
    others = offered(variable) if set(chosen) <= set(variable.rules.options) else []  # a file may bring other leanings
    return dict.fromkeys(others, 0.0) | dict.fromkeys(chosen, 1.0)


def from_labels(labels: Labels, sentences: int, codebook: Codebook) -> Suggested:
    """For a machine whose answers came as an annotator's."""
    made = Suggested()
    for variable in codebook.coded:
        answers = {place: own for place, own in fields.answers_to(variable, labels).items() if own != NOT_CONTENT}
        rows = {place: _certain(variable, variable.rules.options_in(answer)) for place, answer in answers.items()}
        if rows:
            fields.put_probabilities(variable, made, rows, sentences)
        if rows and isinstance(variable.rules, Marks):
            made.marks[variable.name] = fields.as_values(variable, answers, sentences)
    return made


def as_annotation(made: Suggested, sentences: int, codebook: Codebook) -> Annotation:
    """Its likeliest answers."""
    annotation = Annotation()
    for variable in codebook.coded:
        fields.put_answers(variable, annotation, fields.predicted_answers(variable, made), sentences)
    return annotation


def from_prediction(made: Prediction) -> Suggested:
    return Suggested(
        bias=list(made.bias), threshold=made.threshold, leaning=made.leaning, answers=made.answers, marks=made.marks
    )


def by_variable(made: Suggested) -> dict[str, Suggested]:
    parts = {BIAS: Suggested(bias=made.bias, threshold=made.threshold)} if set(made.bias) - {None} else {}
    if made.leaning:
        parts[LEANING] = Suggested(leaning=made.leaning)
    for name, values in made.answers.items():
        parts[name] = Suggested(answers={name: values}, marks={name: made.marks[name]} if name in made.marks else {})
    return parts


def joined(parts: Iterable[Suggested]) -> Suggested:
    """The reverse of `by_variable`. A later part wins."""
    whole = Suggested()
    for part in parts:
        if part.bias:
            whole.bias, whole.threshold = part.bias, part.threshold
        whole.leaning = part.leaning or whole.leaning
        whole.answers |= part.answers
        whole.marks |= part.marks
    return whole


def as_named_now(made: Suggested, codebook: Codebook) -> Suggested:
    renamed = prediction_as_named_now(Prediction(answers=made.answers, marks=made.marks), codebook)
    fits = made.leaning and set(made.leaning) <= set(codebook.leaning.rules.options)
    return replace(made, answers=renamed.answers, marks=renamed.marks, leaning=made.leaning if fits else None)


def on_sentences(made: Suggested, old: Document, sentences: list[Span], codebook: Codebook) -> Suggested:
    """Carried over from the sentences of `old`. A merged sentence takes its parts' highest score for each option."""
    moved = replace(made, marks=dict(made.marks))
    for variable in (variable for variable in codebook.coded if variable.by_sentence):
        if not (scores := fields.probabilities_of(variable, made)):
            continue
        rows: Probabilities = {}
        for place, sentence in enumerate(sentences):
            indices = [index for index in parts_of(sentence, old) if overlap(old.sentences[index], sentence)]
            if parts := [scores[index] for index in indices if index in scores]:
                rows[place] = {option: max(part.get(option, 0.0) for part in parts) for option in parts[0]}
        fields.put_probabilities(variable, moved, rows, len(sentences))
        if variable.name in made.marks:
            whole = variable.rules.merged(list(fields.predicted_answers(variable, made).values())) or ""
            cut = [variable.rules.within(whole, sentence) or "" for sentence in sentences]
            moved.marks[variable.name] = list(map(variable.rules.value, cut))
    return moved


def prediction_on_sentences(made: Prediction, old: Document, sentences: list[Span], codebook: Codebook) -> Prediction:
    moved = on_sentences(from_prediction(made), old, sentences, codebook)
    return replace(made, bias=[score or 0.0 for score in moved.bias], answers=moved.answers, marks=moved.marks)


def laid_over(own: Prediction, made: Suggested, name: str, document: Document) -> Prediction:
    """What an annotator is shown: the source's answers where it has them, and the own model's for the rest."""
    shown = replace(own, answers=own.answers | made.answers, source=name)
    shown.marks = {variable: marks for variable, marks in own.marks.items() if variable not in made.answers}
    shown.marks |= made.marks
    if made.bias and all(made.bias[index] is not None for index in document.content_sentences):
        shown.bias, shown.threshold, shown.reasons = [score or 0.0 for score in made.bias], made.threshold, []
    if made.leaning:
        shown.leaning, shown.leaning_note = made.leaning, None
    return shown


@dataclass(frozen=True)
class Sums:
    """Of one variable's probabilities over an article's content, which is all that findings need of it."""

    size: int
    options: dict[str, float]
    in_own_voice: dict[str, float]


def sums_of(variable: Variable, made: Suggested, document: Document) -> Sums:
    content: set[Place] = {None, *document.content_sentences}
    rows = {place: row for place, row in fields.probabilities_of(variable, made).items() if place in content}
    quoted = quoted_sentences(document) if variable.by_sentence else []

    def added_up(places: Iterable[Place]) -> dict[str, float]:
        totals: dict[str, float] = {}
        for place in places:
            for option, probability in rows[place].items():
                totals[option] = totals.get(option, 0.0) + probability
        return {option: round(total, 4) for option, total in totals.items() if total}

    return Sums(len(rows), added_up(rows), added_up(place for place in rows if place is not None and not quoted[place]))


def disagreement(sources: Sequence[Suggested], document: Document, codebook: Codebook) -> float:
    """The share of answers on which the sources are not of one mind. Each variable weighs the same."""
    content: set[Place] = {None, *document.content_sentences}
    shares = []
    for variable in codebook.answerable:
        said = [fields.predicted_answers(variable, made) for made in sources]
        given = [[own[place] for own in said if place in own] for place in content]
        chosen = [{frozenset(variable.rules.options_in(answer)) for answer in own} for own in given if len(own) > 1]
        if chosen:
            shares.append(sum(len(options) > 1 for options in chosen) / len(chosen))
    return sum(shares) / len(shares) if shares else 0.0
