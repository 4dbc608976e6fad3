"""A tree as rows that a template can nest without recursion."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from slantlab_ml.leaning.settings import ROOT

_DEEPEST = 12  # levels of indentation; deeper units stay at this one


@dataclass
class Row:
    number: int
    unit: object
    dependents: int
    closes: range  # the lists that end after it


def outline(heads: Sequence[int], units: Sequence[object]) -> list[Row]:
    dependents = defaultdict(list)
    for unit, head in enumerate(heads):
        dependents[head].append(unit)
    order, waiting = [], [(root, 0) for root in reversed(dependents[ROOT])]
    while waiting:
        unit, depth = waiting.pop()
        order.append((unit, min(depth, _DEEPEST)))
        waiting += [(dependent, depth + 1) for dependent in reversed(dependents[unit])]
    next_depths = [*(depth for _, depth in order[1:]), 0]
    return [
        Row(unit + 1, units[unit], len(dependents[unit]), range(depth - next_depth + 1))
        for (unit, depth), next_depth in zip(order, next_depths, strict=False)
    ]
