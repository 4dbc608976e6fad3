"""How closely retraining follows a project that draws the line between events elsewhere."""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Document, Labels, Prediction
from slantlab_ml.evaluation.folds import resumable, story_folds
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.events.corrections import EdgeKey, edges_by_span, indexed
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import extract, outlined
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.relations import NONE
from slantlab_ml.retrain.heads import fit_extractor
from slantlab_ml.select.doubt import edges_to_check
from slantlab_ml.training.loop import Run

SIZES = (10, 30, 100)  # articles
_TEST_FOLDS = 5  # one of which is held out
Rule = Callable[[Document, EdgeKey], bool]


@dataclass(frozen=True)
class Annotator:
    """Apart from a kind that they always reject, they find an edge right as often as its score says."""

    always_rejects: Rule = lambda document, edge: False
    only_rejects: bool = False  # they confirm nothing, and skip the edges that are offered for checking

    def review(self, document: Document, shown: Prediction, random: np.random.Generator) -> Document:
        offered = {*shown.key_relations, *([] if self.only_rejects else edges_to_check(document, shown))}
        edges = edges_by_span(replace(shown, relations=[shown.relations[index] for index in sorted(offered)]))
        decided: dict[EdgeKey, tuple[str, float | None]] = {}
        for edge, (kind, score) in edges.items():
            if self.always_rejects(document, edge) or random.random() > (score or 0):
                decided[edge] = NONE, None
            elif not self.only_rejects:
                decided[edge] = kind, None
        graph = indexed({event for first, second, _ in decided for event in (first, second)}, decided)
        return replace(document, labels=Labels(events=graph.events, relations=graph.relations))


def _cause_across_sentences(document: Document, edge: EdgeKey) -> bool:
    first, second, family = edge
    return family == "causal" and document.sentence_at(first.start) != document.sentence_at(second.start)


def _same_event_in_other_words(document: Document, edge: EdgeKey) -> bool:
    first, second, family = edge
    return family == "coreference" and document.quote(first).lower() != document.quote(second).lower()


ANNOTATORS = {
    "Rejects causes across sentences": Annotator(_cause_across_sentences),
    "Rejects the same event in other words": Annotator(_same_event_in_other_words),
    "Agrees with the starter": Annotator(),
    "Agrees, but only ever rejects": Annotator(only_rejects=True),
}


def edge_curves(documents: Sequence[Document], starter: Bundle, progress: Progress) -> Table:
    folds = story_folds(documents, _TEST_FOLDS)
    test = [document for document, fold in zip(documents, folds, strict=True) if fold == 0]
    others = [document for document, fold in zip(documents, folds, strict=True) if fold != 0]
    pool = [others[index] for index in np.random.default_rng(0).permutation(len(others))]
    rows = []
    for name, annotator in ANNOTATORS.items():
        for size in tracked(SIZES, name, progress):
            work = partial(_after_retraining, starter, annotator, pool[:size], test)
            figures = resumable([starter.manifest, name, pool[:size], test], dict[str, float], work)
            rows.append(Row(f"{name}, {size} articles", figures))
    note = (
        f"Per hundred that the starter finds in {len(test)} articles of other stories. The key edges are the "
        "starter's own, without the rejected kind, and count as kept if the new graph has them."
    )
    return Table("Retraining the extractor on BASIL's articles", rows, [note], 1)


def _after_retraining(
    starter: Bundle, annotator: Annotator, train: Sequence[Document], test: Sequence[Document]
) -> dict[str, float]:
    def graph(extractor: Extractor, document: Document) -> Prediction:
        return outlined(document, extract(extractor, starter.encoder.read(document)))

    random = np.random.default_rng(0)
    reviewed = [annotator.review(document, graph(starter.extractor, document), random) for document in train]
    retrained = deepcopy(starter.extractor)
    fit_extractor(retrained, starter.encoder, [document for document in reviewed if document.known.events], Run())

    earlier, later = Counter[str](), Counter[str]()
    for document in test:
        before, after = graph(starter.extractor, document), graph(retrained, document)
        for counts, made in ((earlier, before), (later, after)):
            rejected = [annotator.always_rejects(document, edge) for edge in edges_by_span(made)]
            counts.update("Edges of the rejected kind" if is_rejected else "Other edges" for is_rejected in rejected)
        key_edges = edges_by_span(replace(before, relations=[before.relations[key] for key in before.key_relations]))
        wanted = {edge for edge in key_edges if not annotator.always_rejects(document, edge)}
        earlier["Key edges kept"] += len(wanted)
        later["Key edges kept"] += len(wanted & edges_by_span(after).keys())
    return {name: 100 * later[name] / earlier[name] for name in sorted(earlier)}
