"""A prediction as one compact value. Its graph alone can have thousands of edges."""

import msgspec
from msgspec import Struct

from slantlab_ml.document import Prediction, Relation, Span
from slantlab_ml.relations import FAMILY_OF, TYPES


class _Packed(Struct, array_like=True):
    model: str
    bias: list[float]
    threshold: float
    events: list[tuple[int, int]]
    edges: list[tuple[int, int, int, int]]  # source, target, index into TYPES, and score in thousandths
    units: list[tuple[int, int, int]]  # start, end and head
    leaning: dict[str, float] | None
    leaning_note: str | None


def pack(made: Prediction) -> bytes:
    events = [(event.start, event.end) for event in made.events]
    edges = [(e.source, e.target, TYPES.index(e.type), round((e.score or 0) * 1000)) for e in made.relations]
    units = [(edu.start, edu.end, head) for edu, head in zip(made.edus, made.tree, strict=True)]
    packed = _Packed(made.model, made.bias, made.threshold, events, edges, units, made.leaning, made.leaning_note)
    return msgspec.msgpack.encode(packed)


def unpack(value: bytes | memoryview) -> Prediction:
    packed = msgspec.msgpack.decode(value, type=_Packed)
    return Prediction(
        model=packed.model,
        bias=packed.bias,
        threshold=packed.threshold,
        events=[Span(*event) for event in packed.events],
        relations=[
            Relation(a, b, FAMILY_OF[TYPES[kind]], TYPES[kind], score / 1000) for a, b, kind, score in packed.edges
        ],
        edus=[Span(start, end) for start, end, _ in packed.units],
        tree=[head for _, _, head in packed.units],
        leaning=packed.leaning,
        leaning_note=packed.leaning_note,
    )
