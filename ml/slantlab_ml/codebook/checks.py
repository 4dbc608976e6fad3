"""What must hold of a codebook."""

import re
from collections.abc import Iterable

import msgspec

from slantlab_ml.codebook.fields import NOT_CONTENT
from slantlab_ml.codebook.kinds import NONE_OF_THESE
from slantlab_ml.codebook.variables import BIAS, LEANING, Codebook, Variable, folded, identifier
from slantlab_ml.errors import SlantlabError

LARGEST_CODEBOOK = 500_000  # bytes
NOT_ASKED = "not asked"
_TAKEN_NAMES = {BIAS, LEANING, "event", "events", "edge", "mean", "own_voice", "sentences", "extractor", "segmenter"}
_TAKEN_OPTIONS = {NONE_OF_THESE, NOT_CONTENT, NOT_ASKED}


def check_codebook(codebook: Codebook) -> None:
    if len(msgspec.json.encode(codebook)) > LARGEST_CODEBOOK:
        raise SlantlabError(f"A codebook may have up to {LARGEST_CODEBOOK:,} characters. Put more in the guidelines.")
    if not codebook.asked and not codebook.asks("events"):
        raise SlantlabError("The codebook would ask nothing. Add a variable, or keep a built-in one.")
    for place, variable in enumerate(codebook.everything):
        try:
            if place >= 2:
                _check_variable(variable)
                _check_conditions(variable, codebook.everything[:place])
        except SlantlabError as error:
            raise SlantlabError(f"Variable {place - 1}, {variable.name!r}: {error}.") from error
    if twice := _repeated([identifier(name) for name in (v.name, *v.formerly)] for v in codebook.variables):
        raise SlantlabError(f"Two variables are called {twice!r}, or once were. Choose another name.")


def _check_variable(variable: Variable) -> None:
    for name in (variable.name, *variable.formerly):
        if not re.match(r"[^\W\d_]", name) or ":" in name or not name.isprintable():
            raise SlantlabError("a variable's name begins with a letter, and has no colon")
        if identifier(name) in _TAKEN_NAMES:
            raise SlantlabError(f"Slantlab uses the name {name!r} itself. Choose another")
    if not variable.question:
        raise SlantlabError("it needs a question")
    offered = sum(not option.retired for option in variable.options)
    fewest = 1 if variable.kind == "many" or variable.unit == "span" else 2
    if variable.kind == "text" and variable.options:
        raise SlantlabError("free text has no options")
    if variable.kind != "text" and offered < fewest and not variable.retired:
        raise SlantlabError(f"it needs at least {'two options' if fewest == 2 else 'one option'}")
    for name in (name for option in variable.options for name in (option.name, *option.formerly)):
        if not name or ";" in name or not name.isprintable():
            raise SlantlabError("each option needs a name, without a semicolon")
        if folded(name) in _TAKEN_OPTIONS:
            raise SlantlabError(f"Slantlab uses the answer {name!r} itself. Choose another name for that option")
    if twice := _repeated([folded(name) for name in (o.name, *o.formerly)] for o in variable.options):
        raise SlantlabError(f"two options are called {twice!r}, or once were")


def _check_conditions(variable: Variable, earlier: list[Variable]) -> None:
    for name, options in variable.asked_if.items() if not variable.retired else ():
        other = next((other for other in earlier if other.name == name), None)
        if not other or other.retired:
            raise SlantlabError(f"it is asked only for some answers to {name!r}, which must be asked before it")
        if other.by_sentence and not variable.by_sentence:
            raise SlantlabError(f"a question about the whole article cannot depend on {name!r}, which goes by sentence")
        if not options:
            raise SlantlabError(f"choose the answers to {name!r} for which it is asked")
        if unknown := [option for option in options if option not in other.rules.options]:
            raise SlantlabError(f"it is asked if {name!r} is {unknown[0]!r}, which is not among that one's options")


def _repeated(groups: Iterable[list[str]]) -> str | None:
    """A name that is in two of the groups."""
    seen: set[str] = set()
    for names in map(set, groups):
        if shared := names & seen:
            return min(shared)
        seen |= names
    return None
