"""A new model version from a project's labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from slantlab_ml.bias.before_basil import before_basil
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.train import BiasExample, calibrate, judged_logits
from slantlab_ml.bundle import Bundle, load_any, why_silent, with_papers_heads
from slantlab_ml.codebook.fields import answers_to
from slantlab_ml.codebook.variables import BIAS, LEANING, Codebook, Variable
from slantlab_ml.document import HELD_OUT, Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.predict import extract
from slantlab_ml.generic.bundle import BaseBundle, GenericBundle
from slantlab_ml.generic.features import Features
from slantlab_ml.generic.train import train_generic
from slantlab_ml.manifest import STARTER, Component, Settings, seen_list
from slantlab_ml.presets import Mode
from slantlab_ml.progress import tracked
from slantlab_ml.retrain.heads import fit_bias, fit_extractor, fit_leaning
from slantlab_ml.retrain.measures import measure
from slantlab_ml.retrain.split import Parts, replaces_starter, split
from slantlab_ml.retrain.teaching import with_taught_answers
from slantlab_ml.retrain.tuning import tuned
from slantlab_ml.study.gate import Measure
from slantlab_ml.training.loop import Run

_NOTHING_TO_LEARN = "There is nothing to learn from: every label is held out, or the annotators are tied on it."
_NOT_IN_ENGLISH = "The labelled articles are not in English. Choose their language in the codebook, and train again."


def retrain(
    documents: Sequence[Document],
    serving: BaseBundle,
    codebook: Codebook,
    mode: Mode,
    data: str,
    run: Run,
    base: Path = STARTER,
) -> tuple[BaseBundle, list[Measure]]:
    """Training begins at the starter in `base`, so a version depends on that and its snapshot alone."""
    development = [document for document in documents if document.part == "dev"]
    labelled_by_people = [document for document in _trainable(documents) if document.labels]
    documents = [with_taught_answers(document, codebook) for document in documents]
    bundle = load_any(base, run.progress)
    bundle.manifest.name = data
    if isinstance(bundle, GenericBundle):
        _train_generic_bundle(bundle, _trainable(documents), codebook, run)
    else:
        bundle = _train_papers_bundle(with_papers_heads(bundle), documents, codebook, mode, run)
    return bundle, measure(bundle, serving, development, labelled_by_people, codebook, run.progress)


def _train_generic_bundle(bundle: GenericBundle, documents: Sequence[Document], codebook: Codebook, run: Run) -> None:
    if not (answered := _with_answers(documents, codebook.answerable)):
        raise SlantlabError(_NOTHING_TO_LEARN)
    bundle.load_encoder(run.progress)
    bundle.manifest.encoder_fingerprint = bundle.encoder.fingerprint
    _train_variables(bundle, codebook.answerable, answered, run)


def _train_papers_bundle(
    bundle: Bundle, documents: Sequence[Document], codebook: Codebook, mode: Mode, run: Run
) -> Bundle:
    answered = _with_answers(_trainable(documents), codebook.learnable)
    documents = [document.content() for document in documents if not why_silent(document)]
    leaning_labels = codebook.leaning.rules.options
    starter = bundle.manifest

    judged = [d for d in documents if any(label is not None for label in d.known.bias)]
    leaned = [d for d in documents if d.known.leaning in leaning_labels]
    graphs = _trainable([d for d in documents if d.known.events or d.known.rejected_events])
    bias_afresh = replaces_starter(judged, starter.bias.seen_digests)
    bias = split(_trainable(judged), set() if bias_afresh else starter.bias.seen_digests, BIAS)
    other_labels = set(leaning_labels) != set(starter.leaning.settings.labels)
    leaning_afresh = other_labels or replaces_starter(leaned, starter.leaning.seen_digests)
    leaning = split(_trainable(leaned), set() if leaning_afresh else starter.leaning.seen_digests, LEANING)
    if not (graphs or bias.train or leaning.train or answered):
        raise SlantlabError(_NOTHING_TO_LEARN if documents else _NOT_IN_ENGLISH)

    if graphs:
        _correct_extractor(bundle, graphs, run)
    if bias.train:
        _train_bias(bundle, bias, bias_afresh, run)
    if mode == "full" and (graphs or bias.train):
        bundle = tuned(bundle, bias.train, graphs, run)
        if bias.validation:
            validation = _bias_examples(bundle, bias.validation, run)
            calibrate(bundle.bias, *judged_logits(bundle.bias, validation))
    if leaning.train:
        _train_leaning(bundle, leaning, tuple(leaning_labels) if leaning_afresh else None, run)
    _train_variables(bundle, codebook.learnable, answered, run)
    bundle.round_as_stored()
    return bundle


def _with_answers(documents: Sequence[Document], variables: Sequence[Variable]) -> list[Document]:
    return [document for document in documents if any(answers_to(own, document.known) for own in variables)]


def _trainable(documents: Sequence[Document]) -> list[Document]:
    return [document for document in documents if document.part not in HELD_OUT]


def _correct_extractor(bundle: Bundle, documents: Sequence[Document], run: Run) -> None:
    schedule, history = fit_extractor(bundle.extractor, bundle.encoder, documents, run)
    manifest = bundle.manifest
    manifest.extractor = _retrained(
        manifest.extractor, documents, False, schedule=schedule, data=manifest.name, history=history
    )


def _bias_examples(bundle: Bundle, documents: Sequence[Document], run: Run) -> list[BiasExample]:
    examples = []
    for document in tracked(documents, "Building the event graphs", run.progress):
        passage = bundle.encoder.read(document)
        extraction = extract(bundle.extractor, passage)
        examples.append(BiasExample.of(passage, document.known, extraction, bundle.bias.settings))
    return examples


def _train_bias(bundle: Bundle, parts: Parts, afresh: bool, run: Run) -> None:
    manifest, documents = bundle.manifest, [*parts.train, *parts.validation]
    train = _bias_examples(bundle, parts.train, run)
    validation = _bias_examples(bundle, parts.validation, run)
    start = _without_basil(bundle) if afresh else bundle.bias
    bundle.bias, schedule, history = fit_bias(start or bundle.bias, train, validation, run, afresh=not start)
    changes = {"settings": bundle.bias.settings, "schedule": schedule, "data": manifest.name, "history": history}
    manifest.bias = _retrained(manifest.bias, _by_people(documents, BIAS), afresh, **changes)


def _without_basil(bundle: Bundle) -> BiasModel | None:
    """The reasons stay the starter's, since no project's labels train them."""
    if model := before_basil(bundle.encoder):
        model.describer, model.target_finder = bundle.bias.describer, bundle.bias.target_finder
    return model


def _train_leaning(bundle: Bundle, parts: Parts, labels: tuple[str, ...] | None, run: Run) -> None:
    manifest, documents = bundle.manifest, [*parts.train, *parts.validation]
    bundle.leaning, schedule, history = fit_leaning(bundle.leaning, bundle.segment, parts, labels, run)
    changes = {"settings": bundle.leaning.settings, "schedule": schedule, "data": manifest.name, "history": history}
    manifest.leaning = _retrained(manifest.leaning, _by_people(documents, LEANING), bool(labels), **changes)


def _train_variables(
    bundle: BaseBundle, variables: Sequence[Variable], documents: Sequence[Document], run: Run
) -> None:
    articles = []
    for document in tracked(documents, "Reading the articles", run.progress):
        features = Features(bundle.encoder.read(document.content()))
        for variable in variables:
            if answers_to(variable, document.known):
                features.rows(variable.by_sentence)  # now, while the article's states are at hand
        articles.append((document, features))
    for variable in tracked(variables, "Learning the codebook's variables", run.progress):
        bundle.variables[variable.name] = train_generic(variable, articles)


def _by_people(documents: Sequence[Document], variable: str) -> list[Document]:
    """A model that knows an article only by a machine's answers can still be scored on people's."""
    return [document for document in documents if not document.known.is_taught(variable)]


def _retrained(
    component: Component[Settings], documents: Sequence[Document], afresh: bool, **changes: Any
) -> Component[Settings]:
    return replace(component, scores={}, seen=seen_list(documents, "" if afresh else component.seen), **changes)
