"""The starter's bias model, which goes on from model-labelled articles to BASIL."""

from copy import deepcopy
from pathlib import Path

import numpy as np

from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.reasons.train import train_reasons
from slantlab_ml.bias.train import BiasExample, calibrate, judged_logits, train_bias
from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.evaluation.folds import story_folds
from slantlab_ml.events.predict import extract
from slantlab_ml.manifest import seen_list
from slantlab_ml.metrics import average_precision
from slantlab_ml.presets import BASIL_BIAS, REASONS_SCHEDULE
from slantlab_ml.progress import tracked
from slantlab_ml.training.loop import Run

_CALIBRATION_FOLDS = 5


def learn_basil(root: Path, bundle: Bundle, before_basil: BiasModel, run: Run) -> None:
    """Trained on all of BASIL, and calibrated on the logits of models that each left some stories out."""
    documents = list(read_basil(root))
    examples = [
        BiasExample.of(passage, passage.document.known, extract(bundle.extractor, passage), before_basil.settings)
        for passage in map(bundle.encoder.read, tracked(documents, "Building the event graphs", run.progress))
    ]
    folds, unseen = story_folds(documents, _CALIBRATION_FOLDS), []
    for left_out in tracked(range(_CALIBRATION_FOLDS), "Calibrating the bias model", run.progress):
        train = [example for example, fold in zip(examples, folds, strict=True) if fold != left_out]
        rest = [example for example, fold in zip(examples, folds, strict=True) if fold == left_out]
        model = deepcopy(before_basil)
        train_bias(model, train, [], BASIL_BIAS, Run())
        unseen.append(judged_logits(model, rest))
    logits, gold = map(np.concatenate, zip(*unseen, strict=True))

    bundle.bias = deepcopy(before_basil)
    card = bundle.manifest.bias
    card.history = train_bias(bundle.bias, examples, [], BASIL_BIAS, run)
    calibrate(bundle.bias, logits, gold)
    train_reasons(bundle.bias, [example.input.passage for example in examples], REASONS_SCHEDULE, run)
    card.schedule = BASIL_BIAS
    card.data = "model-labelled, BASIL"
    card.scores = {"out-of-fold average precision": round(average_precision(logits, gold, gold.sum()), 3)}
    # The model-labelled articles are not listed: people's labels on them can still score it.
    card.seen = seen_list(documents)
