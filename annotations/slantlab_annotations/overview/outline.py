"""A document's leaning, and its tree as rows that a template can nest without recursion."""

from collections import defaultdict
from dataclasses import dataclass

from slantlab_ml.document import Document

_DEEPEST = 12  # levels of indentation; deeper units stay at this one


@dataclass
class Row:
    number: int
    text: str
    dependents: int
    closes: range  # the lists that end after it


@dataclass
class Outline:
    leaning: list[tuple[str, float]]
    rows: list[Row]


def outline_of(document: Document) -> Outline | None:
    if not (prediction := document.prediction):
        return None
    dependents = defaultdict(list)
    for unit, head in enumerate(prediction.tree):
        dependents[head].append(unit)
    order, waiting = [], [(root, 0) for root in reversed(dependents[-1])]
    while waiting:
        unit, depth = waiting.pop()
        order.append((unit, min(depth, _DEEPEST)))
        waiting += [(dependent, depth + 1) for dependent in reversed(dependents[unit])]
    next_depths = [*(depth for _, depth in order[1:]), 0]
    rows = [
        Row(unit + 1, document.quote(prediction.edus[unit]), len(dependents[unit]), range(depth - next_depth + 1))
        for (unit, depth), next_depth in zip(order, next_depths, strict=False)
    ]
    return Outline(list((prediction.leaning or {}).items()), rows)
