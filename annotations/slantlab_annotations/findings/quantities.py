"""What a finding measures: the share of one option of a variable, or the mean of a scale."""

from collections.abc import Mapping
from dataclasses import dataclass

from slantlab_ml.codebook.kinds import Scale
from slantlab_ml.codebook.variables import BIAS, BIASED, Codebook, Variable, listed
from slantlab_ml.errors import SlantlabError

OWN_VOICE, MEAN, EVERY_VARIABLE = "own-voice", "mean:", "*"


@dataclass(frozen=True)
class Quantity:
    """A mean is estimated as a share too, with each step weighted by how far up the scale it lies."""

    what: str  # its name in a request
    title: str
    variable: Variable
    weights: dict[str, float]  # of the options, from 0 to 1
    own_voice: bool = False
    scale: tuple[float, float] | None = None  # the lowest and the highest step, for a mean

    @property
    def option(self) -> str | None:
        return None if self.scale else next(iter(self.weights))

    def of(self, by_option: Mapping[str, float]) -> float:
        return sum(weight * by_option.get(option, 0) for option, weight in self.weights.items())

    def in_its_units(self, share: float, *, is_difference: bool = False) -> float:
        lowest, highest = self.scale or (0, 1)
        return round(share * (highest - lowest) + (0 if is_difference else lowest), 5)


def quantities_called(what: str, own_voice: bool, codebook: Codebook) -> list[Quantity]:
    """A variable's name stands for all of its quantities."""
    if what == EVERY_VARIABLE:
        asked = [variable for variable in codebook.coded if not variable.retired]
        return [quantity for variable in asked for quantity in quantities_of(variable, own_voice)]
    if what == OWN_VOICE:
        return quantities_of(codebook.bias, own_voice=True)
    variable, option = codebook.option_named(what) or (codebook.find(what.removeprefix(MEAN)), None)
    if variable and variable.rules.is_coded:
        if option:
            return [_share(variable, option, own_voice)]
        quantities = quantities_of(variable, own_voice)
        if not what.startswith(MEAN):
            return quantities
        if variable.rules.is_ordered:
            return quantities[:1]
    known = [BIAS, OWN_VOICE, *(q.what for variable in codebook.coded[1:] for q in quantities_of(variable))]
    raise SlantlabError(f"`what` must be one of: {listed(known)}. A variable's name gives all of its options.")


def quantities_of(variable: Variable, own_voice: bool = False) -> list[Quantity]:
    options = [BIASED] if variable.name == BIAS else variable.rules.options
    shares = [_share(variable, option, own_voice) for option in options]
    return [_mean(variable, variable.rules), *shares] if isinstance(variable.rules, Scale) else shares


def _share(variable: Variable, option: str, own_voice: bool) -> Quantity:
    own_voice = own_voice and variable.by_sentence
    what, title = f"{variable.name}:{option}", f"{variable.name}: {option}"
    if variable.name == BIAS:
        title = f"{option.capitalize()} sentences"
        what = what if option != BIASED else OWN_VOICE if own_voice else BIAS
    elif variable.is_built_in:
        title = f"Articles that lean {option}"
    return Quantity(what, f"{title}, without quotations" if own_voice else title, variable, {option: 1.0}, own_voice)


def _mean(variable: Variable, scale: Scale) -> Quantity:
    numbers = scale.numbers
    lowest, highest = min(numbers.values()), max(numbers.values())
    weights = {option: (number - lowest) / (highest - lowest) for option, number in numbers.items()}
    title = f"{variable.name}: mean, from {lowest:g} to {highest:g}"
    return Quantity(MEAN + variable.name, title, variable, weights, scale=(lowest, highest))
