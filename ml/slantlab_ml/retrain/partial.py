"""A version of only those new heads that passed the gate, so that one without development labels blocks no other."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Document
from slantlab_ml.progress import Progress
from slantlab_ml.retrain.measures import HEAD_OF, LEARNING_HEADS, measure
from slantlab_ml.study.gate import Measure, objections


@dataclass(frozen=True)
class Partial:
    bundle: Bundle
    measures: list[Measure]
    taken: list[str]  # heads of the new version
    kept: list[str]  # heads of the serving one, in place of new ones


def passing_part(
    new: Bundle, serving: Bundle, measures: Sequence[Measure], development: Sequence[Document], progress: Progress
) -> Partial | None:
    """`None` if every head passed, or none did."""
    failed = {HEAD_OF[score.name] for score in measures if score.objection}
    changed = [head for head in LEARNING_HEADS if new.has_other_weights(serving, head)]
    taken, kept = [head for head in changed if head not in failed], [head for head in changed if head in failed]
    if not (taken and kept):
        return None
    mixed = serving.on_encoder(new.encoder)
    mixed.manifest = replace(mixed.manifest, name=new.manifest.name, adapters=new.manifest.adapters)
    for head in (*taken, *(["segmenter"] if "leaning" in taken else [])):  # a leaning model goes with its units
        setattr(mixed, head, getattr(new, head))
        setattr(mixed.manifest, head, getattr(new.manifest, head))
    # The bias head reads the extractor's graph, and all read the new encoder, so the mixture must pass the gate itself.
    scores = measure(mixed, serving, development, [], progress)
    return None if objections(scores) else Partial(mixed, scores, taken, kept)
