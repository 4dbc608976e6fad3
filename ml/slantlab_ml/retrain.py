"""A new model version from a project's labels."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from slantlab_ml.bias.train import BiasExample, new_bias_model, train_bias
from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Document, Labels, Prediction
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.corrections import edges_by_span
from slantlab_ml.events.examples import EventExample
from slantlab_ml.events.predict import extract
from slantlab_ml.events.prepared import Prepared
from slantlab_ml.events.train import correct_extractor
from slantlab_ml.manifest import STARTER
from slantlab_ml.metrics import Score
from slantlab_ml.presets import CORRECT_BIAS, CORRECT_EXTRACTOR, Mode, in_mode
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.relations import NONE
from slantlab_ml.training.loop import Run

LEAST_FOR_HOLDING_OUT = 40  # articles labelled without suggestions
_MOST_FOR_MEASURING_FIT = 50


class Measure(Struct):
    name: str
    value: float
    items: int
    before: float | None  # the serving version's, unless it learnt from these very articles and so cannot be tested
    held_out: bool


@dataclass
class Parts:
    train: list[Document]
    validation: list[Document]
    test: list[Document]


def retrain(
    documents: Sequence[Document], serving: Bundle, mode: Mode, data: str, run: Run
) -> tuple[Bundle, list[Measure]]:
    """Training always begins at the starter, so a version depends on its snapshot alone."""
    bundle = Bundle.load(STARTER, run.progress)
    bundle.manifest.name = data
    judged = [d for d in documents if any(label is not None for label in _labels(d).bias)]
    graphs = [d for d in documents if _labels(d).events or _labels(d).rejected_events]
    if not judged and not graphs:
        raise SlantlabError("There is nothing to learn from: the annotators disagree on every label.")

    # A project that holds most of the starter's own data gains nothing from it, and could not be scored with it.
    seen = set(bundle.manifest.bias.seen)
    afresh = 2 * len(seen & {d.wording_digest for d in judged}) > len(seen)
    parts = split(judged, set() if afresh else seen)
    held_out = {id(d) for d in (*parts.validation, *parts.test)}
    graphs = [d for d in graphs if id(d) not in held_out]
    if graphs:
        _correct_extractor(bundle, graphs, mode, run)
    if parts.train:
        _train_bias(bundle, parts, mode, afresh, run)
    return bundle, _measures(bundle, serving, parts, graphs, run.progress)


def split(documents: Sequence[Document], seen: set[str]) -> Parts:
    """Hold out a tenth of the stories to choose on and a tenth to score on, once there are enough.

    A story is eligible only if nobody saw a suggestion for any of its articles, since people lean towards them.
    """
    stories = [document.story or document.wording_digest for document in documents]
    swayed = {
        story
        for story, document in zip(stories, documents, strict=True)
        if document.wording_digest in seen or any(made.suggestions_shown for made in document.annotations)
    }
    parts = Parts([], [], [])
    for story, document in zip(stories, documents, strict=True):
        tenth = None if story in swayed else int.from_bytes(hashlib.sha256(story.encode()).digest()) % 10
        (parts.validation if tenth == 0 else parts.test if tenth == 1 else parts.train).append(document)
    enough = sum(story not in swayed for story in stories) >= LEAST_FOR_HOLDING_OUT
    if enough and parts.train and all(_has_biased(part) for part in (parts.validation, parts.test)):
        # The same text may be filed under two stories.
        texts = {document.wording_digest for document in (*parts.validation, *parts.test)}
        parts.train = [document for document in parts.train if document.wording_digest not in texts]
        return parts
    return Parts(list(documents), [], [])


def _correct_extractor(bundle: Bundle, documents: Sequence[Document], mode: Mode, run: Run) -> None:
    schedule = in_mode(CORRECT_EXTRACTOR, mode)
    examples = [Prepared.of(bundle.encoder, EventExample.from_labels(d, _labels(d))) for d in documents]
    history = correct_extractor(bundle.extractor, examples, schedule, run)
    bundle.manifest.extractor = replace(
        bundle.manifest.extractor, schedule=schedule, data=bundle.manifest.name, history=history, scores={}
    )


def _train_bias(bundle: Bundle, parts: Parts, mode: Mode, afresh: bool, run: Run) -> None:
    component, documents = bundle.manifest.bias, [*parts.train, *parts.validation]
    schedule = in_mode(component.schedule if afresh else CORRECT_BIAS, mode)
    examples = []
    for document in tracked(documents, "Building the event graphs", run.progress):
        passage = bundle.encoder.read(document)
        extraction = extract(bundle.extractor, passage)
        examples.append(BiasExample.of(passage, _labels(document), extraction, component.settings))
    train, validation = examples[: len(parts.train)], examples[len(parts.train) :]
    if afresh:
        bundle.bias = new_bias_model(component.settings, train, schedule)
    history = train_bias(bundle.bias, train, validation, schedule, run)
    seen = sorted({*([] if afresh else component.seen), *(document.wording_digest for document in documents)})
    bundle.manifest.bias = replace(
        component, schedule=schedule, data=bundle.manifest.name, history=history, scores={}, seen=seen
    )


def _measures(
    bundle: Bundle, serving: Bundle, parts: Parts, graphs: Sequence[Document], progress: Progress
) -> list[Measure]:
    untainted = set(serving.manifest.bias.seen).isdisjoint(document.wording_digest for document in parts.test)
    corrected_first = sorted(parts.train, key=lambda d: not any(a.suggestions_shown for a in d.annotations))
    measures = []
    for name, compare, documents, held_out in (
        ("Bias F1 on held-out sentences", _f1, parts.test, True),
        ("Sentence labels learnt", _sentences_matched, corrected_first[:_MOST_FOR_MEASURING_FIT], False),
        ("Edge labels learnt", _edges_matched, graphs[:_MOST_FOR_MEASURING_FIT], False),
    ):
        labels = list(map(_labels, documents))
        value, items = compare([bundle.analyze(d) for d in tracked(documents, "Scoring", progress)], labels)
        if items:
            before = compare(list(map(serving.analyze, documents)), labels)[0] if untainted or not held_out else None
            measures.append(Measure(name, value, items, before, held_out))
    return measures


def _decided(predictions: Sequence[Prediction], labels: Sequence[Labels]) -> np.ndarray:
    """[2, sentences] flags and labels, for the sentences that a person decided."""
    rows = [
        (prediction.bias[index] > prediction.threshold, label)
        for prediction, own in zip(predictions, labels, strict=True)
        for untouched in [set(own.untouched)]
        for index, label in enumerate(own.bias)
        if label is not None and index not in untouched
    ]
    return np.array(rows, dtype=np.bool_).reshape(-1, 2).T


def _f1(predictions: Sequence[Prediction], labels: Sequence[Labels]) -> tuple[float, int]:
    flagged, gold = _decided(predictions, labels)
    return round(Score.of(flagged, gold).f1, 4), len(gold)


def _sentences_matched(predictions: Sequence[Prediction], labels: Sequence[Labels]) -> tuple[float, int]:
    flagged, gold = _decided(predictions, labels)
    return _share((flagged == gold).tolist())


def _edges_matched(predictions: Sequence[Prediction], labels: Sequence[Labels]) -> tuple[float, int]:
    return _share(
        [
            predicted.get(key, (NONE,))[0] == kind
            for predicted, own in zip(map(edges_by_span, predictions), labels, strict=True)
            for key, (kind, _) in edges_by_span(own).items()
        ]
    )


def _share(matches: list[bool]) -> tuple[float, int]:
    return round(sum(matches) / max(len(matches), 1), 4), len(matches)


def _has_biased(documents: Sequence[Document]) -> bool:
    return any(any(_labels(document).bias) for document in documents)


def _labels(document: Document) -> Labels:
    return document.labels or Labels()
