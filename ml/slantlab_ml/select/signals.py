"""What the strategies know of an article."""

from functools import cache

import numpy as np
import torch
from scipy.special import entr

from slantlab_ml.bias.inputs import BiasInput
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bundle import Bundle
from slantlab_ml.codebook.fields import probabilities_of
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Document, Prediction
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.events.predict import extract
from slantlab_ml.generic.bundle import BaseBundle
from slantlab_ml.generic.features import Features, stems_in
from slantlab_ml.select.doubt import doubts
from slantlab_ml.select.strategies import Signals

_MEMBERS = 4
_WORD_VECTOR = 1024  # dimensions


def signals_of(model: BiasModel, given: BiasInput) -> Signals:
    """By bias alone."""
    uncertainty, disagreement = _of_bias(model, given)
    sentences = len(given.passage.document.sentences)
    return Signals(sentences * uncertainty, sentences * disagreement, sentences, _vector(model, given.passage))


def signals_of_article(bundle: BaseBundle, document: Document, prediction: Prediction, codebook: Codebook) -> Signals:
    """Every variable that is asked weighs the same. One without a model yet is in doubt everywhere."""
    content, bundle = document.content(), bundle.as_named_now(codebook)
    features = cache(lambda: Features(bundle.encoder.read(content)))  # a version without heads has no encoder yet
    uncertainties, disagreements = [], []
    for variable in codebook.answerable:
        if variable is codebook.bias and isinstance(bundle, Bundle) and prediction.bias:
            passage = features().passage
            given = BiasInput.of(passage, extract(bundle.extractor, passage), bundle.bias.settings)
            uncertainty, disagreement = _of_bias(bundle.bias, given)
            uncertainties.append(uncertainty)
            disagreements.append(disagreement)
            continue
        rows = [list(row.values()) for row in probabilities_of(variable, prediction).values()]
        uncertainties.append(_doubt(np.array(rows), variable.rules.is_exclusive) if rows else 1.0)
        if variable.name in bundle.variables and bundle.suggests(variable.name):
            random, head = np.random.default_rng(0), bundle.variables[variable.name]
            disagreements.append(_spread([head.probabilities(features(), random) for _ in range(_MEMBERS)]))
    sentences = len(content.sentences)
    vector = _vector(bundle.bias, features().passage) if isinstance(bundle, Bundle) else _word_vector(content)
    uncertainty, disagreement = (float(np.mean(own or [1.0])) for own in (uncertainties, disagreements))
    return Signals(sentences * uncertainty, sentences * disagreement, sentences, vector)


def _of_bias(model: BiasModel, given: BiasInput) -> tuple[float, float]:
    """The mean doubt, and how far the model differs from itself under dropout (Gal and Ghahramani, 2016)."""
    scores = model.probabilities([given]).tolist()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model.train()
        try:
            disagreement = _spread([model.probabilities([given]) for _ in range(_MEMBERS)])
        finally:
            model.eval()
    return float(np.mean(doubts(scores, float(model.threshold)))), disagreement


def _doubt(probabilities: np.ndarray, is_exclusive: bool) -> float:
    """The mean entropy, from 0 to 1. Among options that do not exclude each other, the most doubtful one counts."""
    if is_exclusive:
        return float(entr(probabilities).sum(axis=1).mean() / np.log(max(probabilities.shape[1], 2)))
    return float((entr(probabilities) + entr(1 - probabilities)).max(axis=1, initial=0).mean() / np.log(2))


def _spread(members: list[np.ndarray]) -> float:
    return float(np.std(members, axis=0).mean())


def _vector(model: BiasModel, passage: Passage) -> np.ndarray:
    mean = (passage.states().to(model.device).mean(0, dtype=torch.float32) - model.centre) * model.scale
    return torch.nn.functional.normalize(mean, dim=0).cpu().numpy()


def _word_vector(document: Document) -> np.ndarray:
    stems = stems_in([document.text]).indices
    present = np.bincount(stems % _WORD_VECTOR, np.where(stems // _WORD_VECTOR % 2, 1, -1), _WORD_VECTOR)
    return (present / (np.linalg.norm(present) or 1)).astype(np.float32)
