"""Named entities, from a pretrained tagger that is fetched on first use."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from slantlab_ml.document import Span
from slantlab_ml.encoder.module import best_device, pretrained
from slantlab_ml.encoder.spec import PINNED, TAGGER

_PIECE = 1200  # characters of sentences that are tagged together


def find_entities(text: str, sentences: Sequence[Span]) -> list[Span]:
    pieces: list[Span] = []
    for sentence in sentences:
        joins = pieces and sentence.end - pieces[-1].start <= _PIECE
        pieces.append(Span(pieces.pop().start, sentence.end) if joins else sentence)
    tagged = _tagger()([text[piece.start : piece.end] for piece in pieces])
    return [
        Span(piece.start + entity["start"], piece.start + entity["end"])
        for piece, entities in zip(pieces, tagged, strict=True)
        for entity in entities
    ]


@cache
def _tagger() -> Any:
    import transformers  # takes seconds, and only this level needs it

    with pretrained(TAGGER) as source:
        return transformers.pipeline(
            "token-classification",
            source,
            revision=PINNED[TAGGER],
            aggregation_strategy="first",
            stride=64,
            device=best_device(),
        )
