"""A codebook and its variables, as the YAML file and the API have them."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from slantlab_ml.codebook.kinds import Kind, kind_for
from slantlab_ml.errors import SlantlabError
from slantlab_ml.leaning.settings import DEFAULT_LABELS

BIAS, LEANING = "bias", "leaning"  # the built-in variables, which have the papers' models
EVENTS = "events"  # the event graph, which is a layer of its own
BIASED, NOT_BIASED = "biased", "not biased"
MOST_VARIABLES, MOST_OPTIONS = 50, 100

Name = Annotated[str, Meta(max_length=60)]
Names = Annotated[list[Name], Meta(max_length=MOST_OPTIONS)]
LanguageCode = Annotated[str, Meta(pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})?$")]
Prose = Annotated[str, Meta(max_length=1000)]


def folded(name: str) -> str:
    """Names are the same in any letter case and spacing."""
    return " ".join(name.casefold().replace("−", "-").split())


class Option(Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: Name
    definition: Prose = ""
    examples: Annotated[list[Prose], Meta(max_length=20)] = []
    formerly: Names = []  # answers under these names count as this option
    retired: bool = False  # it is no longer offered, and its answers stay


class Variable(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, dict=True):
    name: Name
    unit: Literal["article", "sentence", "span"]
    kind: Literal["one", "many", "scale", "text"]
    question: Prose
    options: Annotated[list[Option], Meta(max_length=MOST_OPTIONS)] = []
    asked_if: Annotated[dict[Name, Names], Meta(max_length=5)] = {}  # for each earlier variable, any of these options
    credit: Prose = ""  # where the scheme comes from
    formerly: Names = []
    retired: bool = False

    @cached_property
    def rules(self) -> Kind:
        return kind_for(self.unit, self.kind, [option.name for option in self.options])

    @property
    def is_built_in(self) -> bool:
        return self.name in (BIAS, LEANING)

    @property
    def by_sentence(self) -> bool:
        """Whether it has an answer for each sentence, as a span variable does too."""
        return self.unit != "article"

    @property
    def title(self) -> str:
        return {BIAS: "Sentences", LEANING: "Leaning"}.get(self.name, self.name)

    @property
    def form(self) -> str:
        """Its unit and kind, for a person to read."""
        if self.unit == "span":
            return f"marked words, each with {'free text' if self.kind == 'text' else 'an option'}"
        kinds = {"one": "one option", "many": "any options", "scale": "a step on a scale", "text": "free text"}
        return f"{kinds[self.kind]} for each {self.unit}"

    @property
    def column(self) -> str:
        """Its name as R, Stata and pandas like it."""
        return identifier(self.name)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {folded(name): option.name for option in self.options for name in (*option.formerly, option.name)}

    def option_called(self, name: str) -> str | None:
        """The present name of the option that has, or once had, this one."""
        return self._spellings.get(folded(name))

    def spelling(self, given: Any) -> str:
        """A scale's 3 may come as a number, and a table may have made that 3.0."""
        name = re.sub(r"^([+-]?\d+)\.0+$", r"\1", str(given))
        if option := self.option_called(str(given)) or self.option_called(name):
            return option
        raise SlantlabError(f"{str(given)[:60]!r} is not among its options ({listed(self.rules.options)})")


class Codebook(Struct, kw_only=True, forbid_unknown_fields=True, dict=True):
    language: LanguageCode = "en"
    built_in: dict[Literal["bias", "leaning", "events"], bool] = {}  # which are asked; one left out stays as it is
    leaning_labels: Names = []
    variables: Annotated[list[Variable], Meta(max_length=MOST_VARIABLES)] = []

    def asks(self, built_in: Literal["bias", "leaning", "events"]) -> bool:
        return self.built_in.get(built_in, True)

    @cached_property
    def bias(self) -> Variable:
        return Variable(
            name=BIAS,
            unit="sentence",
            kind="one",
            question="Is this sentence biased?",
            options=[Option(BIASED), Option(NOT_BIASED)],
            retired=not self.asks("bias"),
        )

    @cached_property
    def leaning(self) -> Variable:
        return Variable(
            name=LEANING,
            unit="article",
            kind="one",
            question="Which way does the article lean?",
            options=[Option(label) for label in self.leaning_labels or DEFAULT_LABELS],
            retired=not self.asks("leaning"),
        )

    @cached_property
    def everything(self) -> list[Variable]:
        """The built-in variables and the project's own, whether or not they are still asked."""
        return [self.bias, self.leaning, *self.variables]

    @cached_property
    def coded(self) -> list[Variable]:
        """Those that are not free text."""
        return [variable for variable in self.everything if variable.rules.is_coded]

    @property
    def asked(self) -> list[Variable]:
        return [variable for variable in self.everything if not variable.retired]

    @property
    def learnable(self) -> list[Variable]:
        """Those of the project's own that get a model."""
        return [variable for variable in self.variables if variable.rules.is_coded and not variable.retired]

    @property
    def answerable(self) -> list[Variable]:
        """Those that a machine can be asked, the built-in ones too."""
        return [variable for variable in self.coded if not variable.retired]

    def option_named(self, label: str) -> tuple[Variable, str] | None:
        """From "variable:option". `None` unless it begins with a variable's name; an unknown option is refused."""
        name, colon, option = label.partition(":")
        if not colon or not (variable := self.find(name)):
            return None
        try:
            return variable, variable.spelling(option)
        except SlantlabError as error:
            raise SlantlabError(f"the variable {variable.name!r}: {error}") from error

    @property
    def essential(self) -> list[Variable]:
        """An article counts as labelled once it has answers to these. The leaning may be left open beside others."""
        asked = [variable for variable in self.coded if not variable.retired and not variable.asked_if]
        return [variable for variable in asked if variable.name != LEANING] or asked

    @cached_property
    def _by_name(self) -> dict[str, Variable]:
        return {folded(name): variable for variable in self.everything for name in (*variable.formerly, variable.name)}

    def find(self, name: str) -> Variable | None:
        """The variable that has, or once had, this name."""
        return self._by_name.get(folded(name))

    def __getitem__(self, name: str) -> Variable:
        if variable := self.find(name):
            return variable
        known = listed(variable.name for variable in self.everything)
        raise SlantlabError(f"the codebook has no variable called {name[:60]!r}, only {known}; add it there first")


NO_VARIABLES = Codebook()  # but the built-in ones


def identifier(name: str) -> str:
    """Letters, digits and underscores. A sign is spelt out, so that -1 and 1 stay apart."""
    signed = re.sub(r"^-(?=\d)", "minus ", folded(name))
    return "_".join(re.findall(r"[^\W_]+", signed))


def listed(names: Iterable[str], most: int = 20) -> str:
    every = list(names)
    return ", ".join(every[:most]) + (", …" if len(every) > most else "")
