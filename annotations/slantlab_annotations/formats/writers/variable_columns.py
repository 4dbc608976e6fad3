"""A codebook's variables as a table's columns, under names that R, Stata and pandas take as they are."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from slantlab_annotations.formats.answer_columns import PREFIX
from slantlab_ml.codebook.fields import Place, answers_to, content_answers, predicted_answers
from slantlab_ml.codebook.kinds import Scale
from slantlab_ml.codebook.variables import Codebook, Variable, identifier
from slantlab_ml.document import Document


@dataclass(frozen=True)
class Column:
    name: str
    variable: Variable
    holds: Literal["answer", "number", "option", "model", "answered", "count"]
    option: str = ""


def columns_for(codebook: Codebook, taken: Collection[str], *, counting: bool = False) -> list[Column]:
    """With `counting`, a row is an article, and a variable that goes by sentence gives numbers of sentences."""
    used, columns = set(taken), []
    for variable in codebook.variables:
        stem = PREFIX + variable.column if variable.column in taken else variable.column
        for column in _counts(variable, stem) if counting and variable.by_sentence else _values(variable, stem):
            name = column.name
            while name in used:
                name += "_"
            used.add(name)
            columns.append(Column(name, variable, column.holds, column.option))
    return columns


class Cells:
    """Of one article. An unknown answer is an empty cell, never a zero."""

    def __init__(self, document: Document, codebook: Codebook) -> None:
        self.document = document
        self.answers = {variable.name: answers_to(variable, document.known) for variable in codebook.variables}
        prediction = document.prediction
        self.predicted = {own.name: predicted_answers(own, prediction) for own in codebook.learnable if prediction}
        self.counts = {
            variable.name: (len(answers), Counter(o for own in answers for o in variable.rules.options_in(own)))
            for variable in codebook.variables
            for answers in [content_answers(variable, document).values()]
        }

    def at(self, column: Column, sentence: Place = None) -> str | float | None:
        variable, rules = column.variable, column.variable.rules
        if column.holds in ("answered", "count"):
            answered, counts = self.counts[variable.name]
            return answered if column.holds == "answered" else counts[column.option] if answered else None
        answers = self.predicted.get(variable.name, {}) if column.holds == "model" else self.answers[variable.name]
        if (answer := answers.get(sentence if variable.by_sentence else None)) is None:
            return None
        if column.holds == "option":
            return int(column.option in rules.options_in(answer))
        if column.holds == "number" and isinstance(rules, Scale):
            number = rules.numbers[answer]
            return int(number) if number.is_integer() else number
        return rules.worded(answer, self.document.quote)


def _values(variable: Variable, stem: str) -> Iterator[Column]:
    rules = variable.rules
    has_numbers_for_names = isinstance(rules, Scale) and rules.has_own_numbers
    yield Column(stem, variable, "number" if has_numbers_for_names else "answer")
    if rules.is_ordered and not has_numbers_for_names:
        yield Column(f"{stem}_number", variable, "number")
    for option in () if rules.is_exclusive else rules.options:
        yield Column(f"{stem}_{identifier(option)}", variable, "option", option)
    if rules.is_coded and not variable.retired:
        yield Column(f"model_{stem}", variable, "model")


def _counts(variable: Variable, stem: str) -> Iterator[Column]:
    yield Column(f"{stem}_answered", variable, "answered")
    for option in variable.rules.options:
        yield Column(f"{stem}_{identifier(option)}", variable, "count", option)
