"""Trains the models that ship in the package."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.bias.train import BiasExample, calibrate, judged, new_bias_model, train_bias
from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.corpora.events import read_event_corpora
from slantlab_ml.corpora.gum import read_gum
from slantlab_ml.corpora.model_labelled import read_stories
from slantlab_ml.discourse.segmenter import SegmentedPassage, Segmenter, train_segmenter
from slantlab_ml.discourse.settings import SegmenterSettings
from slantlab_ml.encoder.shared import SharedEncoder, shared_encoder
from slantlab_ml.evaluation.folds import story_folds
from slantlab_ml.evaluation.thresholds import choose_thresholds
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import extract
from slantlab_ml.events.prepared import prepare_all
from slantlab_ml.events.settings import ExtractorSettings
from slantlab_ml.events.story.extractor import StoryExtractor
from slantlab_ml.events.train import train_extractor, train_parser
from slantlab_ml.leaning.corpus import ByOutlet, allsides_for_training
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.settings import LeaningSettings
from slantlab_ml.manifest import STARTER, Component, Manifest, Settings, seen_list
from slantlab_ml.metrics import average_precision
from slantlab_ml.presets import PARSER_SCHEDULE, QUICK, SEGMENTER_SCHEDULE
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.training.loop import Run

_SMALL_CORPORA = ("hieve", "meci")  # seen twice an epoch
_CALIBRATION_FOLDS = 5

Trained = TypeVar("Trained")  # a head and its card


def build_starter(root: Path, keep: Collection[str], progress: Progress) -> Bundle:
    """The heads in `keep` are taken from the starter that ships."""
    encoder = shared_encoder(QUICK.encoder, progress)
    shipped = Bundle.load(STARTER, progress) if keep else None

    def head(name: str, train: Callable[[], Trained]) -> Trained:
        if name not in keep or not shipped:
            return train()
        return cast(Trained, (getattr(shipped, name), getattr(shipped.manifest, name)))

    extractor, extractor_card = head("extractor", lambda: _extractor(root, encoder, progress))
    bias, bias_card = head("bias", lambda: _bias(root, encoder, extractor, progress))
    segmenter, segmenter_card = head("segmenter", lambda: _segmenter(root, encoder, progress))
    leaning, leaning_card = head("leaning", lambda: _leaning(root, encoder, progress))
    manifest = Manifest(
        name="starter", extractor=extractor_card, bias=bias_card, segmenter=segmenter_card, leaning=leaning_card
    )
    return Bundle(manifest, encoder, extractor, bias, segmenter, leaning)


def _card(encoder: SharedEncoder, settings: Settings, **facts: Any) -> Component[Settings]:
    return Component(encoder=encoder.spec, encoder_fingerprint=encoder.fingerprint, settings=settings, **facts)


def _extractor(
    root: Path, encoder: SharedEncoder, progress: Progress
) -> tuple[Extractor, Component[ExtractorSettings]]:
    corpora, stories = read_event_corpora(root), list(read_stories(root))
    train = prepare_all(encoder, corpora["train"], progress, implied=True)
    train += [example for example in train if example.corpus in _SMALL_CORPORA]
    train += prepare_all(encoder, [story.example() for part, story in stories if part == "train"], progress)
    # These two list positive pairs only, or mostly, and so cannot rank epochs.
    scorable = [
        example for example in corpora["validation"] if example.corpus not in ("maven-pairs", "causal-timebank")
    ]
    held_out = [story for part, story in stories if part == "validation"]
    validation = prepare_all(encoder, [*scorable, *(story.example() for story in held_out)], progress)
    extractor, history = train_extractor(QUICK.extractor, train, validation, QUICK.extractor_schedule, Run(progress))
    assert isinstance(extractor, StoryExtractor)
    trees = [(encoder.read(text.document), text.trees) for text in read_gum(root, "train")]
    train_parser(extractor, trees, PARSER_SCHEDULE, Run(progress))
    scores = choose_thresholds(extractor, encoder, validation, held_out, progress)
    return extractor, _card(
        encoder,
        QUICK.extractor,
        schedule=QUICK.extractor_schedule,
        data=", ".join(sorted({"gum", *(example.corpus for example in train)})),
        history=history,
        scores=scores,
    )


def _bias(
    root: Path, encoder: SharedEncoder, extractor: Extractor, progress: Progress
) -> tuple[BiasModel, Component[BiasSettings]]:
    """Trained on all of BASIL, and calibrated on the logits of models that each left some stories out."""
    documents = list(read_basil(root))
    examples = [
        BiasExample.of(passage, passage.document.known, extract(extractor, passage), QUICK.bias)
        for passage in map(encoder.read, tracked(documents, "Building the event graphs", progress))
    ]
    folds, unseen = story_folds(documents, _CALIBRATION_FOLDS), []
    for left_out in tracked(range(_CALIBRATION_FOLDS), "Calibrating the bias model", progress):
        train = [example for example, fold in zip(examples, folds, strict=True) if fold != left_out]
        rest = [example for example, fold in zip(examples, folds, strict=True) if fold == left_out]
        model = new_bias_model(QUICK.bias, train, QUICK.bias_schedule)
        train_bias(model, train, [], QUICK.bias_schedule, Run())
        unseen.append(judged(rest, model.logits([example.input for example in rest])))
    logits, gold = map(np.concatenate, zip(*unseen, strict=True))
    model = new_bias_model(QUICK.bias, examples, QUICK.bias_schedule)
    history = train_bias(model, examples, [], QUICK.bias_schedule, Run(progress))
    calibrate(model, logits, gold)
    return model, _card(
        encoder,
        QUICK.bias,
        schedule=QUICK.bias_schedule,
        data="BASIL",
        history=history,
        scores={"out-of-fold average precision": round(average_precision(logits, gold, gold.sum()), 3)},
        seen=seen_list(documents),
    )


def _segmenter(
    root: Path, encoder: SharedEncoder, progress: Progress
) -> tuple[Segmenter, Component[SegmenterSettings]]:
    train, validation = (
        [SegmentedPassage.of(encoder.read(text.document), text.starts) for text in read_gum(root, split)]
        for split in ("train", "dev")
    )
    model, history = train_segmenter(SegmenterSettings(), train, validation, SEGMENTER_SCHEDULE, Run(progress))
    return model, _card(encoder, SegmenterSettings(), schedule=SEGMENTER_SCHEDULE, data="GUM", history=history)


def _leaning(root: Path, encoder: SharedEncoder, progress: Progress) -> tuple[LeaningModel, Component[LeaningSettings]]:
    documents, schedule = allsides_for_training(root), QUICK.leaning_schedule
    model, history = ByOutlet.of(documents, encoder, QUICK.leaning, progress).train(
        QUICK.leaning, schedule, Run(progress)
    )
    data = "AllSides, without the test part of its media split"
    return model, _card(
        encoder, model.settings, schedule=schedule, data=data, history=history, seen=seen_list(documents)
    )
