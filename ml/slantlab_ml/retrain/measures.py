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
_MOST_COMPARED = 40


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
    kept: str
    heads: tuple[str, ...]  # the first is the one that learns it
    has_labels: Callable[[Labels], object]
    answers: Callable[[Prediction, Labels], Answers]
    fewest: int  # held-out articles
    macro: bool = False


_TASKS = (
    _Task(
        score="Bias F1",
        learnt="Sentence labels learnt",
        kept="Flags as before",
        heads=("bias", "extractor"),
        has_labels=lambda labels: set(labels.bias) - {None},
        answers=_sentences,
        fewest=10,
    ),
    _Task(
        score="Relation F1",
        learnt="Edge labels learnt",
        kept="Key edges as before",
        heads=("extractor",),
        has_labels=lambda labels: labels.relations,
        answers=_edges,
        fewest=10,
    ),
    _Task(
        score="Leaning macro F1",
        learnt="Leaning labels learnt",
        kept="Leanings as before",
        heads=("leaning",),
        has_labels=lambda labels: labels.leaning,
        answers=_leaning,
        fewest=20,
        macro=True,
    ),
)
LEARNING_HEADS = [task.heads[0] for task in _TASKS]
HEAD_OF = {name: task.heads[0] for task in _TASKS for name in (task.score, task.kept)}


@dataclass
class _Analyst:
    """Analyses each article once."""

    bundle: Bundle
    progress: Progress
    made: dict[int, Prediction] = field(default_factory=dict)

    def predictions(self, documents: Sequence[Document]) -> list[Prediction]:
        for document in tracked([d for d in documents if id(d) not in self.made], "Scoring", self.progress):
            self.made[id(document)] = self.bundle.analyze(document)
        return [self.made[id(document)] for document in documents]

    def answers(self, task: _Task, documents: Sequence[Document]) -> list[Answers]:
        pairs = zip(self.predictions(documents), documents, strict=True)
        return [task.answers(prediction, document.known) for prediction, document in pairs]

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
        measures.append(_deciding(task, held_out, ours, rival, serving))
        documents = [d for d in corrected_first if task.has_labels(d.known)][:_MOST_TRAINED_ON]
        if any(learnt := ours.answers(task, documents)):
            before = _matched(rival.answers(task, documents)) if rival else None
            measures.append(Measure(task.learnt, len(documents), False, value=_matched(learnt), before=before))
    return measures


def _deciding(
    task: _Task, held_out: Sequence[Document], ours: _Analyst, rival: _Analyst | None, serving: Bundle | None
) -> Measure:
    labelled = [document for document in held_out if task.has_labels(document.known)]
    unseen = ours.unseen(task, labelled)
    score = _held_out(task, unseen, ours, rival)
    score.changed = not serving or any(ours.bundle.differs(serving, head) for head in task.heads)
    if score.value is not None:
        return score
    if rival and held_out and score.changed and not ours.bundle.has_other_weights(rival.bundle, task.heads[0]):
        return _sameness(task, held_out[:_MOST_COMPARED], ours, rival)
    if seen := len(labelled) - len(unseen):
        score.note = f"{score.note} Left out because the starter was trained on them: {seen}."
    return score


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


def _sameness(task: _Task, documents: Sequence[Document], ours: _Analyst, rival: _Analyst) -> Measure:
    """A head that learnt nothing needs no labels to pass: it only has to answer as it did before."""
    pairs = zip(ours.predictions(documents), rival.predictions(documents), strict=True)
    answers = [task.answers(now, _as_labels(before)) for now, before in pairs]
    return Measure(task.kept, len(documents), True, of_sameness=True, value=_matched(answers) if any(answers) else 1.0)


def _as_labels(prediction: Prediction) -> Labels:
    return Labels(
        bias=list(prediction.flags),
        events=prediction.events,
        relations=[prediction.relations[index] for index in prediction.key_relations],
        leaning=prediction.likeliest_leaning,
    )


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
