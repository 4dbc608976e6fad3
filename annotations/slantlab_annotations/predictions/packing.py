"""A prediction as one compact value. Its graph alone can have thousands of edges."""

from typing import Any

import msgspec
from msgspec import UNSET, Struct

from slantlab_ml.document import Prediction, Reason, Relation, Span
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
    # The first release stored none of these.
    main: list[int] = []  # in thousandths
    phrases: list[list[int]] = []  # the starts and ends of its stretches, counted from the event's start
    timeline: list[int] = []
    key_relations: list[int] = []
    reasons: list[Reason] = []
    answers: dict[str, Any] = {}
    marks: dict[str, Any] = {}
    note: str = ""
    source: str = ""


def pack(made: Prediction) -> bytes:
    events = [(event.start, event.end) for event in made.events]
    edges = [(e.source, e.target, TYPES.index(e.type), round((e.score or 0) * 1000)) for e in made.relations]
    units = [(edu.start, edu.end, head) for edu, head in zip(made.edus, made.tree, strict=True)]
    packed = _Packed(made.model, made.bias, made.threshold, events, edges, units, made.leaning, made.leaning_note)
    packed.main = [round(score * 1000) for score in made.main]
    packed.phrases = [
        [edge - event.start for stretch in phrase for edge in (stretch.start, stretch.end)]
        for event, phrase in zip(made.events, made.phrases, strict=False)
    ]
    packed.timeline = made.timeline
    packed.key_relations = made.key_relations
    packed.reasons = made.reasons
    packed.answers = made.answers
    packed.marks = made.marks
    packed.note = made.note or ""
    packed.source = made.source or ""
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
        main=[score / 1000 for score in packed.main],
        phrases=[
            [Span(start + phrase[place], start + phrase[place + 1]) for place in range(0, len(phrase), 2)]
            for (start, _), phrase in zip(packed.events, packed.phrases, strict=False)
        ],
        timeline=packed.timeline,
        key_relations=packed.key_relations,
        reasons=packed.reasons,
        edus=[Span(start, end) for start, end, _ in packed.units],
        tree=[head for _, _, head in packed.units],
        leaning=packed.leaning,
        leaning_note=packed.leaning_note,
        answers=packed.answers,
        marks=packed.marks,
        note=packed.note or UNSET,
        source=packed.source or UNSET,
    )
