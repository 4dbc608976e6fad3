"""The next version of a codebook, which keeps every name that an answer uses, and what the change would touch."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from slantlab_ml.codebook.checks import check_codebook
from slantlab_ml.codebook.fields import by_place
from slantlab_ml.codebook.variables import Codebook, Option, Variable, folded
from slantlab_ml.errors import SlantlabError

Named = TypeVar("Named", Option, Variable)


@dataclass
class Usage:
    """Of one variable. Its options go by the names that they were stored under."""

    answers: int = 0  # that count at present
    by_option: Counter[str] = field(default_factory=Counter)
    ever: set[str] = field(default_factory=set)  # also in drafts, checks and earlier revisions

    def note(self, variable: Variable, given: Any, *, counts: bool) -> None:
        for value in by_place(variable, given).values():
            options = variable.rules.named_in(value)
            self.ever.update(options)
            if counts:
                self.answers += 1
                self.by_option.update(options)


Usages = dict[str, Usage]  # by the present names of the variables that have any stored answer


class Effect(Struct):
    text: str
    needs_consent: bool  # it changes what existing answers mean, or stops asking for them


def revised(old: Codebook, given: Codebook, used: Usages) -> Codebook:
    """What `given` leaves out is retired if it has answers, and otherwise gone."""
    variables = []
    for variable in map(_tidy, given.variables):
        before = _predecessor(variable, old, used)
        variables.append(_going_on(before, variable, used[before.name]) if before else _without_history(variable))
    left_out = [v for v in old.variables if v.name in used and not any(_is_called(own, v.name) for own in variables)]
    new = Codebook(
        language=given.language,
        built_in=old.built_in | given.built_in,
        leaning_labels=given.leaning_labels or old.leaning_labels,
        variables=_with_retired(variables, left_out, old.variables),
    )
    # Conditions may still use the names that this very change replaces.
    renames = replace(new, variables=[*map(_tidy, given.variables), *(v for v in new.variables if v.formerly)])
    new = replace(new, variables=[_with_present_conditions(variable, renames) for variable in new.variables])
    check_codebook(new)
    return new


def effects(old: Codebook, new: Codebook, used: Usages) -> list[Effect]:
    return [effect for name, usage in used.items() for effect in _effects(old[name], new[name], new, usage)]


def newly_asked(old: Codebook, new: Codebook) -> list[Variable]:
    """The project's own variables that `old` did not ask."""
    asked_before = {variable.name for own in old.asked if (variable := new.find(own.name))}
    return [variable for variable in new.variables if not variable.retired and variable.name not in asked_before]


def counts_differently(old: Codebook, new: Codebook) -> bool:
    """Whether the same stored answers may come to other outcomes. A change of wording alone cannot do that."""

    def shape(variable: Variable) -> object:
        options = [(option.name, option.formerly) for option in variable.options if not variable.is_built_in]
        return variable.name, variable.unit, variable.kind, variable.asked_if, variable.retired, options

    return list(map(shape, old.everything)) != list(map(shape, new.everything))


def _tidy(variable: Variable) -> Variable:
    def spaced(name: str) -> str:
        return " ".join(name.split())

    options = [
        replace(
            option,
            name=spaced(option.name),
            definition=option.definition.strip(),
            examples=[example.strip() for example in option.examples if example.strip()],
        )
        for option in variable.options
    ]
    return replace(variable, name=spaced(variable.name), question=variable.question.strip(), options=options)


def _is_called(named: Option | Variable, name: str) -> bool:
    return folded(name) in map(folded, (named.name, *named.formerly))


def _predecessor(variable: Variable, old: Codebook, used: Usages) -> Variable | None:
    """The variable whose answers this one takes over."""
    found = [old.find(name) for name in (variable.name, *variable.formerly)]
    names = sorted({before.name for before in found if before and before.name in used})
    if len(names) > 1:
        raise SlantlabError(f"The variables {' and '.join(names)} both have answers, and cannot become one.")
    return old[names[0]] if names else None


def _without_history(variable: Variable) -> Variable:
    return replace(variable, formerly=[], options=[replace(option, formerly=[]) for option in variable.options])


def _going_on(before: Variable, variable: Variable, usage: Usage) -> Variable:
    same_shape = variable.kind == before.kind or {variable.kind, before.kind} == {"one", "scale"}
    if variable.unit != before.unit or not same_shape:
        raise SlantlabError(
            f"{before.name!r} has answers, so its unit and kind must stay. Retire it, and add another variable."
        )
    claimed = {folded(name) for option in variable.options for name in (option.name, *option.formerly)}

    def unclaimed(option: Option) -> list[str]:
        return [name for name in option.formerly if folded(name) not in claimed]

    options = []
    for option in variable.options:
        inherited = [name for own in before.options if _is_called(option, own.name) for name in unclaimed(own)]
        options.append(_with_names(option, inherited))
    left_out = [replace(own, formerly=unclaimed(own)) for own in before.options if folded(own.name) not in claimed]
    with_answers = [option for option in left_out if any(_is_called(option, name) for name in usage.ever)]
    options = _with_retired(options, with_answers, before.options)
    return replace(_with_names(variable, [*before.formerly, before.name]), options=options)


def _with_names(named: Named, earlier: Sequence[str]) -> Named:
    names = {folded(name): name for name in (*earlier, *named.formerly)}
    names.pop(folded(named.name), None)
    return replace(named, formerly=list(names.values()))


def _with_retired(kept: list[Named], left_out: list[Named], before: list[Named]) -> list[Named]:
    """Each goes back to its place, which matters on a scale."""
    together, names = list(kept), [named.name for named in before]
    for named in left_out:
        together.insert(names.index(named.name), replace(named, retired=True))
    return together


def _with_present_conditions(variable: Variable, codebook: Codebook) -> Variable:
    conditions = {}
    for name, options in variable.asked_if.items():
        other = codebook.find(name)
        present = [(other and other.option_called(option)) or option for option in options]
        conditions[other.name if other else name] = list(dict.fromkeys(present))
    return replace(variable, asked_if=conditions)


def _effects(before: Variable, after: Variable, new: Codebook, usage: Usage) -> Iterator[Effect]:
    name = after.name
    if before.name != name:
        yield Effect(f"“{before.name}” is renamed “{name}”, and keeps {_counted(usage.answers)}.", False)
    if not usage.answers:
        return
    if after.retired and not before.retired:
        yield Effect(f"“{name}” is no longer asked. It keeps {_counted(usage.answers)}.", True)
    if after.asked_if and after.asked_if != _with_present_conditions(before, new).asked_if:
        yield Effect(
            f"“{name}” gets a condition. Of its {_counted(usage.answers)}, only those that meet it count.", True
        )
    if after.kind == "scale" and _renumbered(before, after):
        yield Effect(f"The steps of “{name}” get other numbers, which changes its means.", True)

    moves = Counter[tuple[str, str]]()
    for stored, count in usage.by_option.items():
        moves[before.spelling(stored), after.spelling(stored)] += count
    sources = defaultdict[str, set[str]](set)
    for option in before.options:
        sources[after.option_called(option.name) or ""].add(option.name)
    retired_before, retired_now = ({o.name for o in own.options if o.retired} for own in (before, after))
    for (was, now), count in moves.items():
        if was != now and sources[now] == {was}:
            yield Effect(f"In “{name}”, “{was}” is renamed “{now}”, and keeps {_counted(count)}.", False)
        elif was != now:
            yield Effect(f"In “{name}”, {_counted(count)} of “{was}” will count as “{now}”.", True)
        if now in retired_now and was not in retired_before:
            yield Effect(f"In “{name}”, “{now}” is no longer offered. It keeps {_counted(count)}.", True)


def _renumbered(before: Variable, after: Variable) -> bool:
    was, now = (getattr(variable.rules, "numbers", {}) for variable in (before, after))
    return any(now.get(after.option_called(option), number) != number for option, number in was.items())


def _counted(answers: int) -> str:
    return f"{answers:,} answer{'' if answers == 1 else 's'}"
