"""A version's scores, beside those of the version that serves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Document, Labels, Prediction
from slantlab_ml.evaluation.bootstrap import with_sample
from slantlab_ml.events.corrections import edges_by_span
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.relations import NONE
from slantlab_ml.study.blind import as_labelled_blind
from slantlab_ml.study.gate import Measure

Answers = list[tuple[str, str]]  # predicted and true, for each item of an article that a person decided
_MOST_TRAINED_ON = 20  # articles


def _sentences(prediction: Prediction, labels: Labels) -> Answers:
    untouched, names = set(labels.untouched), (NONE, "biased")
    pairs = enumerate(zip(prediction.flags, labels.bias, strict=False))
    return [
        (names[flag], names[label]) for index, (flag, label) in pairs if label is not None and index not in untouched
    ]


def _edges(prediction: Prediction, labels: Labels) -> Answers:
    predicted = edges_by_span(prediction)
    return [(predicted.get(key, (NONE,))[0], kind) for key, (kind, _) in edges_by_span(labels).items()]


def _leaning(prediction: Prediction, labels: Labels) -> Answers:
    return [(prediction.likeliest_leaning, labels.leaning)] if prediction.likeliest_leaning and labels.leaning else []


@dataclass(frozen=True)
class _Task:
    score: str
    learnt: str
    heads: tuple[str, ...]  # the first is the one that learns it
    has_labels: Callable[[Labels], object]
    answers: Callable[[Prediction, Labels], Answers]
    fewest: int  # held-out articles
    macro: bool = False


_TASKS = (
    _Task("Bias F1", "Sentence labels learnt", ("bias", "extractor"), lambda x: set(x.bias) - {None}, _sentences, 10),
    _Task("Relation F1", "Edge labels learnt", ("extractor",), lambda x: x.relations, _edges, 10),
    _Task("Leaning macro F1", "Leaning labels learnt", ("leaning",), lambda x: x.leaning, _leaning, 20, macro=True),
)
HEAD_OF = {task.score: task.heads[0] for task in _TASKS}


@dataclass
class _Analyst:
    """Analyses each article once."""

    bundle: Bundle
    progress: Progress
    made: dict[int, Prediction] = field(default_factory=dict)

    def answers(self, task: _Task, documents: Sequence[Document]) -> list[Answers]:
        for document in tracked([d for d in documents if id(d) not in self.made], "Scoring", self.progress):
            self.made[id(document)] = self.bundle.analyze(document)
        return [task.answers(self.made[id(document)], document.known) for document in documents]

    def unseen(self, task: _Task, documents: Sequence[Document]) -> list[Document]:
        seen = getattr(self.bundle.manifest, task.heads[0]).seen_digests
        return [document for document in documents if document.wording_digest not in seen]


def measure(
    new: Bundle,
    serving: Bundle | None,
    held_out: Sequence[Document],
    trained_on: Sequence[Document],
    progress: Progress,
) -> list[Measure]:
    """The held-out scores decide, and rest on blind labels alone. The others only show that corrections arrived."""
    ours, theirs, measures = _Analyst(new, progress), _Analyst(serving, progress) if serving else None, []
    corrected_first = sorted(trained_on, key=lambda d: not any(made.suggestions_shown for made in d.annotations))
    held_out = [as_labelled_blind(document).content() for document in held_out]
    for task in _TASKS:
        other_labels = task.macro and serving and serving.leaning.settings.labels != new.leaning.settings.labels
        rival = None if other_labels else theirs
        unseen = ours.unseen(task, labelled := [d for d in held_out if task.has_labels(d.known)])
        measures.append(_held_out(task, unseen, ours, rival))
        if measures[-1].value is None and (seen := len(labelled) - len(unseen)):
            measures[-1].note = f"{measures[-1].note} Left out because the starter was trained on them: {seen}."
        measures[-1].changed = not serving or any(new.differs(serving, head) for head in task.heads)
        documents = [d for d in corrected_first if task.has_labels(d.known)][:_MOST_TRAINED_ON]
        if any(learnt := ours.answers(task, documents)):
            before = _matched(rival.answers(task, documents)) if rival else None
            measures.append(Measure(task.learnt, len(documents), False, value=_matched(learnt), before=before))
    return measures


def _held_out(task: _Task, documents: Sequence[Document], ours: _Analyst, rival: _Analyst | None) -> Measure:
    note = None if rival else "there is no version to compare it with."
    if rival and len(fair := rival.unseen(task, documents)) >= min(task.fewest, len(documents)):
        documents = fair
    elif rival:
        rival, note = None, "the serving version was trained on these articles, and cannot be compared."
    if len(documents) < task.fewest:
        note = f"too little held-out data, {len(documents)} of the {task.fewest} labelled articles needed."
        return Measure(task.score, len(documents), True, note=note)
    scores = _f1_draws(ours.answers(task, documents), task.macro)
    before = _f1_draws(rival.answers(task, documents), task.macro) if rival else np.zeros_like(scores)
    low, high = np.percentile((scores - before)[1:], [2.5, 97.5]).round(4).tolist()  # the same resamples for both
    value, earlier = round(float(scores[0]), 4), round(float(before[0]), 4) if rival else None
    return Measure(task.score, len(documents), True, value=value, before=earlier, interval=(low, high), note=note)


def _f1_draws(articles: Sequence[Answers], macro: bool) -> NDArray[np.float64]:
    """F1 of every class but "none", for the articles themselves and then for each resample of them."""
    classes = sorted({name for answers in articles for pair in answers for name in pair} - {NONE}) or [""]
    counts = np.array(
        [[(2 * answers.count((c, c)), sum(pair.count(c) for pair in answers)) for c in classes] for answers in articles]
    )
    totals = np.tensordot(with_sample(len(articles)), counts if macro else counts.sum(axis=1, keepdims=True), 1)
    return np.asarray((totals[..., 0] / np.maximum(totals[..., 1], 1)).mean(axis=1))


def _matched(articles: Sequence[Answers]) -> float:
    return round(float(np.mean([predicted == true for answers in articles for predicted, true in answers] or 0)), 4)
