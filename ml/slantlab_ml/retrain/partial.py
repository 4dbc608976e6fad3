"""A version of only those new heads that passed the gate, so that one without development labels blocks no other."""

from collections.abc import Sequence
from dataclasses import dataclass

from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Document
from slantlab_ml.generic.bundle import BaseBundle
from slantlab_ml.progress import Progress
from slantlab_ml.retrain.measures import measure
from slantlab_ml.retrain.tasks import tasks_of
from slantlab_ml.study.gate import Measure, objections


@dataclass(frozen=True)
class Partial:
    bundle: BaseBundle
    measures: list[Measure]
    taken: list[str]  # heads of the new version
    kept: list[str]  # heads of the serving one, in place of new ones


def passing_part(
    new: BaseBundle,
    serving: BaseBundle,
    measures: Sequence[Measure],
    development: Sequence[Document],
    codebook: Codebook,
    progress: Progress,
) -> Partial | None:
    """`None` if every head passed, or none did."""
    serving = serving.as_named_now(codebook)
    failed = {score.head for score in measures if score.objection}
    changed = [task.head for task in tasks_of(codebook) if new.has_other_weights(serving, task.head)]
    taken, kept = [head for head in changed if head not in failed], [head for head in changed if head in failed]
    if not (taken and kept):
        return None
    mixed = serving.beside(new)
    still_silent = [name for name in new.variables if not new.suggests(name) and not serving.suggests(name)]
    for head in (*taken, *still_silent):
        mixed.take(head, new)
    # The bias head reads the extractor's graph, and all read the new encoder, so the mixture must pass the gate itself.
    scores = measure(mixed, serving, development, [], codebook, progress)
    return None if objections(scores) else Partial(mixed, scores, taken, kept)
