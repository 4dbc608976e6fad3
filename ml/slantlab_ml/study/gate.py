"""A version's scores, and whether they let it serve without an admin's say."""

from collections.abc import Sequence

from msgspec import Struct

LOWEST_BOUND = -0.02
LEAST_KEPT = 0.85


class Measure(Struct, omit_defaults=True):
    name: str
    articles: int
    held_out: bool
    changed: bool = True  # whether the heads behind it differ from the serving version's
    value: float | None = None
    before: float | None = None  # the serving version's
    interval: tuple[float, float] | None = None  # 95%: of the difference if there is a `before`, else of the value
    of_sameness: bool = False  # the value is the share of the serving version's answers that this one gives too
    head: str = ""  # the one that it judges: "extractor", or a variable's name
    baseline: str | None = None  # the commonest answer, where `before` is its score and not a version's
    note: str | None = None  # why there is no value or nothing to compare it with, or the counts behind it

    @property
    def objection(self) -> str | None:
        if not (self.held_out and self.changed):
            return None
        if self.of_sameness and self.value is not None:
            return f"{self.name}: under {LEAST_KEPT:.0%}." if self.value < LEAST_KEPT else None
        if self.value is None or self.before is None or not self.interval:
            return f"{self.name}: {self.note}"
        if self.value < self.before:
            return f"{self.name} is lower than the serving version's."
        return f"{self.name} may be over two points lower." if self.interval[0] <= LOWEST_BOUND else None


def objections(measures: Sequence[Measure]) -> list[str]:
    """None means that the version may be promoted unasked."""
    if not any(measure.held_out and measure.changed for measure in measures):
        return ["It is the same as the serving version."]
    return [objection for measure in measures if (objection := measure.objection)]
