"""A version's scores, beside those of the version that serves."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from slantlab_ml.codebook.answers import prediction_as_named_now
from slantlab_ml.codebook.variables import LEANING, Codebook
from slantlab_ml.document import Document, Prediction
from slantlab_ml.evaluation.bootstrap import with_sample
from slantlab_ml.events.corrections import edges_by_span
from slantlab_ml.generic.bundle import BaseBundle
from slantlab_ml.generic.card import Check
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.relations import NONE
from slantlab_ml.retrain.tasks import Pairs, Task, as_labels, tasks_of
from slantlab_ml.study.blind import as_labelled_blind
from slantlab_ml.study.gate import Measure

_MOST_TRAINED_ON = 20  # articles
_MOST_COMPARED = 40


@dataclass
class _Analyst:
    """Analyses each article once."""

    bundle: BaseBundle
    codebook: Codebook
    progress: Progress
    made: dict[int, Prediction] = field(default_factory=dict)

    def predictions(self, documents: Sequence[Document]) -> list[Prediction]:
        for document in tracked([d for d in documents if id(d) not in self.made], "Scoring", self.progress):
            self.made[id(document)] = prediction_as_named_now(self.bundle.analyze(document), self.codebook)
        return [self.made[id(document)] for document in documents]

    def pairs(self, task: Task, documents: Sequence[Document]) -> list[Pairs]:
        return list(map(task.pairs, self.predictions(documents), documents))

    def unseen(self, task: Task, documents: Sequence[Document]) -> list[Document]:
        seen = self.bundle.seen_by(task.head)
        return [document for document in documents if document.wording_digest not in seen]


def measure(
    new: BaseBundle,
    serving: BaseBundle | None,
    held_out: Sequence[Document],
    trained_on: Sequence[Document],
    codebook: Codebook,
    progress: Progress,
) -> list[Measure]:
    """The held-out scores decide, and rest on blind labels alone. The others only show that corrections arrived."""
    ours = _Analyst(new.as_named_now(codebook), codebook, progress)
    theirs = _Analyst(serving.as_named_now(codebook), codebook, progress) if serving else None
    corrected_first = sorted(trained_on, key=lambda d: not any(made.suggestions_shown for made in d.annotations))
    held_out = [as_labelled_blind(document, codebook) for document in held_out]
    measures = []
    for task in tasks_of(codebook):
        if task.head == "extractor" and not new.suggests(task.head):
            continue
        rival = theirs if theirs and _are_comparable(task, ours.bundle, theirs.bundle) else None
        deciding = _deciding(task, held_out, ours, rival)
        deciding.head = task.head
        deciding.changed = not theirs or any(ours.bundle.differs(theirs.bundle, head) for head in task.heads)
        is_first_head = task.head in ours.bundle.variables and not rival
        if deciding.changed and (deciding.value is None or is_first_head):
            deciding = _without_a_rivals_score(deciding, task, held_out, ours, theirs)
        measures.append(deciding)
        documents = [d for d in corrected_first if task.has_labels(d)][:_MOST_TRAINED_ON]
        if ours.bundle.suggests(task.head) and any(learnt := ours.pairs(task, documents)):
            before = _matched(rival.pairs(task, documents)) if rival else None
            measures.append(Measure(task.learnt, len(documents), False, value=_matched(learnt), before=before))
        elif deciding.value is None and (head := ours.bundle.variables.get(task.head)) and not head.weights:
            deciding.note = f"no suggestions yet. {head.card.check}"
    compared = (held_out or corrected_first)[:_MOST_TRAINED_ON]
    if theirs and compared and ours.bundle.differs(theirs.bundle, "extractor"):
        measures.append(_changed_edges(compared, ours, theirs))
    return measures


def _changed_edges(documents: Sequence[Document], ours: _Analyst, theirs: _Analyst) -> Measure:
    """A correction also moves edges that nobody looked at."""

    def edges(analyst: _Analyst) -> set[object]:
        graphs = enumerate(map(edges_by_span, analyst.predictions(documents)))
        return {(article, key, kind) for article, graph in graphs for key, (kind, _) in graph.items()}

    now, before = edges(ours), edges(theirs)
    note = f"Of {len(before):,} edges, {len(before - now):,} are gone, and {len(now - before):,} are new."
    kept = round(len(before & now) / len(before), 4) if before else 1.0
    return Measure("Edges as before", len(documents), False, of_sameness=True, value=kept, note=note)


def _are_comparable(task: Task, new: BaseBundle, serving: BaseBundle) -> bool:
    if task.head == LEANING and serving.leaning_labels != new.leaning_labels:
        return False
    return serving.suggests(task.head)


def _deciding(task: Task, held_out: Sequence[Document], ours: _Analyst, rival: _Analyst | None) -> Measure:
    if not ours.bundle.suggests(task.head):
        return Measure(task.score, 0, True, note="this version suggests nothing for it.")
    labelled = [document for document in held_out if task.has_labels(document)]
    unseen = ours.unseen(task, labelled)
    score = _held_out(task, unseen, ours, rival)
    if score.value is None and task.head == "extractor":
        score.note = f"{score.note} Edge checks supply them."
    if score.value is None and (seen := len(labelled) - len(unseen)):
        score.note = f"{score.note} Left out because the starter was trained on them: {seen}."
    return score


def _without_a_rivals_score(
    lacking: Measure, task: Task, held_out: Sequence[Document], ours: _Analyst, theirs: _Analyst | None
) -> Measure:
    """What can stand in for a comparison on the development set, if anything."""
    if not theirs or not ours.bundle.suggests(task.head):
        return lacking
    if not ours.bundle.has_other_weights(theirs.bundle, task.head):
        return _sameness(task, held_out[:_MOST_COMPARED], ours, theirs) if held_out else lacking
    head = ours.bundle.variables.get(task.head)
    return _beside_the_commonest(task, head.card.check) if head else lacking


def _beside_the_commonest(task: Task, check: Check) -> Measure:
    return Measure(
        f"“{task.head}”, right answers",
        check.articles,
        True,
        value=check.right,
        before=check.commonest_right,
        interval=check.lead,
        head=task.head,
        baseline=check.commonest,
    )


def _held_out(task: Task, documents: Sequence[Document], ours: _Analyst, rival: _Analyst | None) -> Measure:
    note = None if rival else "there is no version to compare it with."
    if rival and len(fair := rival.unseen(task, documents)) >= min(task.fewest, len(documents)):
        documents = fair
    elif rival:
        rival, note = None, "the serving version was trained on these articles, and cannot be compared."
    if len(documents) < task.fewest:
        note = f"too little held-out data, {len(documents)} of the {task.fewest} labelled articles needed."
        return Measure(task.score, len(documents), True, note=note)
    scores = _f1_draws(ours.pairs(task, documents), task.macro)
    before = _f1_draws(rival.pairs(task, documents), task.macro) if rival else np.zeros_like(scores)
    low, high = np.percentile((scores - before)[1:], [2.5, 97.5]).round(4).tolist()  # the same resamples for both
    value, earlier = round(float(scores[0]), 4), round(float(before[0]), 4) if rival else None
    return Measure(task.score, len(documents), True, value=value, before=earlier, interval=(low, high), note=note)


def _sameness(task: Task, documents: Sequence[Document], ours: _Analyst, rival: _Analyst) -> Measure:
    """A head that learnt nothing needs no labels to pass: it only has to answer as it did before."""
    as_before = [
        replace(document, labels=as_labels(before, document, ours.codebook))
        for document, before in zip(documents, rival.predictions(documents), strict=True)
    ]
    pairs = list(map(task.pairs, ours.predictions(documents), as_before))
    value = _matched(pairs) if any(pairs) else 1.0
    return Measure(task.kept, len(documents), True, of_sameness=True, value=value, head=task.head)


def _f1_draws(articles: Sequence[Pairs], macro: bool) -> NDArray[np.float64]:
    """F1 of every class but "none", for the articles themselves and then for each resample of them."""
    classes = sorted({name for answers in articles for pair in answers for name in pair} - {NONE}) or [""]
    counts = np.array(
        [[(2 * answers.count((c, c)), sum(pair.count(c) for pair in answers)) for c in classes] for answers in articles]
    )
    totals = np.tensordot(with_sample(len(articles)), counts if macro else counts.sum(axis=1, keepdims=True), 1)
    return np.asarray((totals[..., 0] / np.maximum(totals[..., 1], 1)).mean(axis=1))


def _matched(articles: Sequence[Pairs]) -> float:
    return round(float(np.mean([predicted == true for answers in articles for predicted, true in answers] or 0)), 4)
