"""Trains the models that ship in the package."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from safetensors.torch import save_file

from slantlab_ml.bias import before_basil
from slantlab_ml.building.bias import learn_basil
from slantlab_ml.building.encoder import rated_articles, tune_starter
from slantlab_ml.building.events import EventData, first_extractor, first_segmenter, set_thresholds
from slantlab_ml.bundle import Bundle, stored_weights
from slantlab_ml.corpora.model_labelled.bias import read_rated
from slantlab_ml.discourse.settings import SegmenterSettings
from slantlab_ml.encoder.shared import SharedEncoder, shared_encoder
from slantlab_ml.leaning.corpus import ByOutlet, allsides_for_training
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.manifest import STARTER, Component, Manifest, Settings, Tuning, seen_list
from slantlab_ml.presets import QUICK, RATED_BIAS, SEGMENTER_SCHEDULE, STARTER_TUNING
from slantlab_ml.training.loop import Run


def build_starter(root: Path, keep: Collection[str], folder: Path, run: Run) -> None:
    """What `keep` names comes from the starter that ships. Its encoder brings the heads that were tuned with it."""
    shipped = Bundle.load(STARTER, run.progress) if keep else None
    if shipped and "encoder" in keep:
        bundle, first_bias = shipped, before_basil.before_basil(shipped.encoder)
        assert first_bias
    else:
        bundle = _tuned_with_heads(root, run)
        first_bias = bundle.bias
    if "bias" not in keep:
        learn_basil(root, bundle, first_bias, run)
    if shipped and "leaning" in keep:
        bundle.leaning, bundle.manifest.leaning = shipped.leaning, shipped.manifest.leaning
    else:
        _learn_leaning(root, bundle, run)
    bundle.on_encoder(bundle.encoder).save(folder)
    save_file(stored_weights(first_bias), folder / before_basil.FILE)


def _card(encoder: SharedEncoder, settings: Settings, **facts: Any) -> Component[Settings]:
    return Component(encoder=encoder.spec, encoder_fingerprint=encoder.fingerprint, settings=settings, **facts)


def _tuned_with_heads(root: Path, run: Run) -> Bundle:
    """Its bias model has yet to meet BASIL, and its leaning model is untrained."""
    pretrained, data = shared_encoder(QUICK.encoder, run.progress), EventData.read(root)
    extractor, extractor_history = first_extractor(root, data, pretrained, run)
    segmenter, segmenter_history = first_segmenter(root, pretrained, run)
    encoder, bias, history = tune_starter(rated_articles(root), data, pretrained, extractor, segmenter, run)
    scores = set_thresholds(extractor, data, encoder, run.progress)
    manifest = Manifest(
        name="starter",
        extractor=_card(
            encoder,
            QUICK.extractor,
            schedule=QUICK.extractor_schedule,
            data=data.names,
            history=extractor_history,
            scores=scores,
        ),
        bias=_card(encoder, QUICK.bias, schedule=RATED_BIAS, data="model-labelled"),
        segmenter=_card(
            encoder, SegmenterSettings(), schedule=SEGMENTER_SCHEDULE, data="GUM", history=segmenter_history
        ),
        leaning=_card(encoder, QUICK.leaning, schedule=QUICK.leaning_schedule, data=""),
        adapters=Tuning(schedule=STARTER_TUNING, data=data.names, history=history),
    )
    return Bundle(manifest, encoder, extractor, bias, segmenter, LeaningModel(encoder, QUICK.leaning))


def _learn_leaning(root: Path, bundle: Bundle, run: Run) -> None:
    documents = allsides_for_training(root)
    rated = {article.document.id: article for article in read_rated(root, "train")}
    corpus = ByOutlet.of(documents, rated, bundle.encoder, QUICK.leaning, run.progress)
    bundle.leaning, history = corpus.train(QUICK.leaning, QUICK.leaning_schedule, run)
    bundle.manifest.leaning = _card(
        bundle.encoder,
        bundle.leaning.settings,
        schedule=QUICK.leaning_schedule,
        data="AllSides, without the test part of its media split, and model-labelled slants",
        history=history,
        seen=seen_list(documents),
    )
