"""A new model version from a project's labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from slantlab_ml.bias.departure import depart
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.train import BiasExample, anchored, new_bias_model, train_bias
from slantlab_ml.bundle import Bundle
from slantlab_ml.document import HELD_OUT, Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.correct import correct_extractor
from slantlab_ml.events.predict import extract
from slantlab_ml.leaning.examples import leaning_examples, without_furniture
from slantlab_ml.leaning.train import new_leaning_model, train_leaning
from slantlab_ml.manifest import STARTER, Component, Settings, seen_list
from slantlab_ml.presets import CORRECT_BIAS, CORRECT_EXTRACTOR, CORRECT_LEANING, FRESH_BIAS, QUICK, Mode, in_mode
from slantlab_ml.progress import tracked
from slantlab_ml.retrain.measures import measure
from slantlab_ml.retrain.split import Parts, replaces_starter, split
from slantlab_ml.study.gate import Measure
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Epoch, Schedule


def retrain(
    documents: Sequence[Document],
    serving: Bundle,
    leaning_labels: Sequence[str],
    mode: Mode,
    data: str,
    run: Run,
    base: Path = STARTER,
) -> tuple[Bundle, list[Measure]]:
    """Training begins at the starter in `base`, so a version depends on that and its snapshot alone."""
    development = [document for document in documents if document.part == "dev"]
    documents = [document.content() for document in documents]
    bundle = Bundle.load(base, run.progress)
    starter = bundle.manifest
    starter.name = data
    judged = [d for d in documents if any(label is not None for label in d.known.bias)]
    leaned = [d for d in documents if d.known.leaning in leaning_labels]
    graphs = _trainable([d for d in documents if d.known.events or d.known.rejected_events])

    bias_afresh = replaces_starter(judged, starter.bias.seen_digests)
    bias = split(_trainable(judged), set() if bias_afresh else starter.bias.seen_digests)
    other_labels = set(leaning_labels) != set(starter.leaning.settings.labels)
    leaning_afresh = other_labels or replaces_starter(leaned, starter.leaning.seen_digests)
    leaning = split(_trainable(leaned), set() if leaning_afresh else starter.leaning.seen_digests)
    if not (graphs or bias.train or leaning.train):
        raise SlantlabError(
            "There is nothing to learn from: every label is held out, or the annotators are tied on it."
        )

    if graphs:
        _correct_extractor(bundle, graphs, mode, run)
    if bias.train:
        _train_bias(bundle, bias, mode, bias_afresh, run)
    if leaning.train:
        _train_leaning(bundle, leaning, tuple(leaning_labels) if leaning_afresh else None, mode, run)
    bundle.round_as_stored()
    return bundle, measure(bundle, serving, development, _trainable(documents), run.progress)


def fit_bias(
    starter: BiasModel,
    train: Sequence[BiasExample],
    validation: Sequence[BiasExample],
    mode: Mode,
    run: Run,
    *,
    afresh: bool,
    seed: int = 0,
) -> tuple[BiasModel, Schedule, list[Epoch]]:
    """Goes on training `starter` in place, or else trains a new model of its shape."""
    schedule, model = replace(in_mode(FRESH_BIAS if afresh else CORRECT_BIAS, mode), seed=seed), starter
    if afresh:
        model = new_bias_model(starter.settings, train, schedule)
        model.threshold.copy_(starter.threshold)  # until validation articles give a better one
    else:
        depart(starter, train, replace(FRESH_BIAS, seed=seed), run.progress)
        train = [anchored(example, starter) for example in train]
    return model, schedule, train_bias(model, train, validation, schedule, run)


def _trainable(documents: Sequence[Document]) -> list[Document]:
    return [document for document in documents if document.part not in HELD_OUT]


def _correct_extractor(bundle: Bundle, documents: Sequence[Document], mode: Mode, run: Run) -> None:
    schedule = in_mode(CORRECT_EXTRACTOR, mode)
    history = correct_extractor(bundle.extractor, bundle.encoder, documents, schedule, run)
    manifest = bundle.manifest
    manifest.extractor = _retrained(
        manifest.extractor, documents, False, schedule=schedule, data=manifest.name, history=history
    )


def _train_bias(bundle: Bundle, parts: Parts, mode: Mode, afresh: bool, run: Run) -> None:
    manifest, documents = bundle.manifest, [*parts.train, *parts.validation]
    settings, examples = manifest.bias.settings, []
    for document in tracked(documents, "Building the event graphs", run.progress):
        passage = bundle.encoder.read(document)
        examples.append(BiasExample.of(passage, document.known, extract(bundle.extractor, passage), settings))
    train, validation = examples[: len(parts.train)], examples[len(parts.train) :]
    bundle.bias, schedule, history = fit_bias(bundle.bias, train, validation, mode, run, afresh=afresh)
    manifest.bias = _retrained(manifest.bias, documents, afresh, schedule=schedule, data=manifest.name, history=history)


def _train_leaning(bundle: Bundle, parts: Parts, labels: tuple[str, ...] | None, mode: Mode, run: Run) -> None:
    """With `labels`, a new model is trained for them; without, the starter's goes on learning."""
    manifest, documents = bundle.manifest, [*parts.train, *parts.validation]
    if labels:
        settings, schedule = QUICK.leaning_for(len(documents), labels)
    else:
        # One label an article is little evidence: a handful would otherwise shift every other article too.
        trust = len(parts.train) / (len(parts.train) + 5)
        settings, schedule = manifest.leaning.settings, replace(CORRECT_LEANING, rate=trust * CORRECT_LEANING.rate)
    settings, schedule = replace(settings, contextual=settings.contextual or mode == "full"), in_mode(schedule, mode)
    # With context the encoder reads every article anyway, and then it reads them whole, as it will later.
    read = documents if settings.contextual else without_furniture(documents)
    segment = bundle.segment if settings.contextual else None
    examples = leaning_examples(read, bundle.leaning.lexicon(), settings, segment, run.progress)
    train, validation = examples[: len(parts.train)], examples[len(parts.train) :]
    if labels:
        bundle.leaning = new_leaning_model(settings, train, schedule)
    else:
        bundle.leaning.settings = settings
        bundle.leaning.standardise_on([example.units.passage for example in train if example.units.passage])
    history = train_leaning(bundle.leaning, train, validation, schedule, run)
    changes = {"settings": bundle.leaning.settings, "schedule": schedule, "data": manifest.name, "history": history}
    manifest.leaning = _retrained(manifest.leaning, documents, bool(labels), **changes)


def _retrained(
    component: Component[Settings], documents: Sequence[Document], afresh: bool, **changes: Any
) -> Component[Settings]:
    return replace(component, scores={}, seen=seen_list(documents, "" if afresh else component.seen), **changes)
