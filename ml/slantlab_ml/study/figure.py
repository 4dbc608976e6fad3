from msgspec import Struct


class Figure(Struct, omit_defaults=True):
    """A value with its 95% interval, or a note on why there is none."""

    name: str
    articles: int
    value: float | None = None
    low: float | None = None
    high: float | None = None
    note: str | None = None


class Agreement(Struct):
    """Of one kind of work."""

    name: str
    alpha: list[Figure]
    edges: list[Figure]


class PairAgreement(Struct):
    annotators: list[str]
    work: str
    kappa: list[Figure]


class Match(Struct):
    """Of one source with people, or of people with each other."""

    source: str | None  # none for people
    alpha: Figure
    same: Figure  # the share of answers that are the same


class Comparison(Struct):
    variable: str
    matches: list[Match]
