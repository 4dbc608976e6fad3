"""A table's columns as answers to a codebook's variables."""

import re
from collections.abc import Iterable
from typing import Any

from slantlab_annotations.formats.dates import is_missing
from slantlab_annotations.formats.reading import Choices
from slantlab_annotations.formats.records import FIELD_NAMES, match_fields, squashed
from slantlab_ml.codebook.kinds import NONE_OF_THESE
from slantlab_ml.codebook.variables import Codebook, Variable, folded
from slantlab_ml.errors import SlantlabError

PREFIX = "answer_"  # where a variable's own name would be taken for something else


def fields_of(codebook: Codebook) -> dict[str, Variable]:
    """The variables that a column can answer, each by the name that a user's choices give it."""
    variables = [variable for variable in codebook.variables if variable.unit != "span"]
    return {PREFIX + own.name if own.name in FIELD_NAMES else own.name: own for own in variables}


def match_variables(names: Iterable[str], choices: Choices, codebook: Codebook) -> dict[str, str]:
    """For each of `fields_of` that has a column, that column. One about the whole article also finds its own name."""
    if not codebook.variables:
        return {}
    names = list(names)
    fields = match_fields(names, choices)
    taken = {fields[field] for field in FIELD_NAMES if field in fields}
    free = {squashed(name): name for name in reversed(names) if name not in taken}
    found = {}
    for field, variable in fields_of(codebook).items():
        if field in choices.columns:
            wanted = [choices.columns[field]]
        else:
            wanted = [] if variable.by_sentence or variable.retired else [PREFIX + variable.name, variable.name]
        if columns := [free[key] for key in map(squashed, wanted) if key and key in free]:
            found[field] = columns[0]
    return found


def value_in(cell: Any, variable: Variable) -> Any:
    """`None` for an empty cell. Several options have semicolons, commas or bars between them."""
    if isinstance(cell, str):
        cell = re.sub(r"^'(?=[-=+@])", "", cell.strip())  # which keeps a spreadsheet from running it
    is_an_option = variable.option_called(str(cell)) if cell is not None else None
    if not is_an_option and not isinstance(cell, list) and is_missing(cell):
        return None
    if variable.kind == "many" and isinstance(cell, str) and not is_an_option:
        parts = cell.split(";") if ";" in cell else re.split("[,|]", cell)
        cell = [] if folded(cell) == NONE_OF_THESE else [part.strip() for part in parts if part.strip()]
    try:
        return variable.rules.checked(cell, variable.spelling, None)
    except SlantlabError as error:
        raise SlantlabError(f"the variable {variable.name!r}: {error}") from error


def answer_in(cell: Any, variable: Variable, sentences: int) -> dict[str, Any]:
    """As `answers` has it. A row's answer to a question about sentences holds for each of its sentences."""
    if (value := value_in(cell, variable)) is None:
        return {}
    return {variable.name: [value] * sentences if variable.by_sentence else value}
