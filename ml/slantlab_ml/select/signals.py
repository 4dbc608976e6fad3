"""What the strategies know of an article."""

import numpy as np
import torch

from slantlab_ml.bias.inputs import BiasInput
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Document
from slantlab_ml.events.predict import extract
from slantlab_ml.select.doubt import doubts
from slantlab_ml.select.strategies import Signals

_MEMBERS = 4


def signals_of(model: BiasModel, given: BiasInput) -> Signals:
    """The ensemble is the model under several dropout masks (Gal and Ghahramani, 2016)."""
    scores = model.probabilities([given]).tolist()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model.train()
        try:
            disagreement = float(np.std([model.probabilities([given]) for _ in range(_MEMBERS)], axis=0).sum())
        finally:
            model.eval()
    mean = (given.passage.states().to(model.device).mean(0, dtype=torch.float32) - model.centre) * model.scale
    vector = torch.nn.functional.normalize(mean, dim=0).cpu().numpy()
    return Signals(sum(doubts(scores, float(model.threshold))), disagreement, len(scores), vector)


def signals_of_article(bundle: Bundle, document: Document) -> Signals:
    passage = bundle.encoder.read(document.content())
    given = BiasInput.of(passage, extract(bundle.extractor, passage), bundle.bias.settings)
    return signals_of(bundle.bias, given)
