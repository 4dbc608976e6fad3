"""What each head asks of the encoder on one article: to fit its labels, or else to give what it gave before."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.reasons.train import ReasonLabels, reason_loss
from slantlab_ml.bias.train import BiasExample, bias_loss
from slantlab_ml.discourse.segmenter import Segmenter
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.events.correct import Anchored, anchored_loss
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import parse
from slantlab_ml.events.prepared import Prepared
from slantlab_ml.events.story.extractor import StoryExtractor
from slantlab_ml.events.train import label_loss, parser_loss
from slantlab_ml.tuning.loop import Objective

# Both losses are means over words, while the others add up over an article's sentences or labels.
_UNITS_WEIGHT = 30.0
_SYNTAX_WEIGHT = 5.0


def learn_bias(model: BiasModel, example: BiasExample) -> Objective:
    return lambda passage, random: bias_loss(model, [example.on(passage)], random)


def learn_reasons(model: BiasModel, labels: ReasonLabels) -> Objective:
    return lambda passage, _: reason_loss(model, passage, labels)


def learn_relations(extractor: Extractor, example: Prepared) -> Objective:
    return lambda passage, random: label_loss(extractor, replace(example, passage=passage), random)


def hold_graph(extractor: Extractor, example: Anchored) -> Objective:
    """Corrections are learnt, and everything else is held."""

    def objective(passage: Passage, _: np.random.Generator) -> Tensor:
        return anchored_loss(extractor, replace(example, labelled=replace(example.labelled, passage=passage)))

    return objective


@torch.no_grad()
def hold_reasons(model: BiasModel, before: Passage) -> Objective:
    logits = model.describer(model.read([before]), model.tensor([before.sentence_ranges]))
    chances = (part.sigmoid().cpu().numpy() for part in (logits.in_span, logits.lexical, logits.positive))
    return learn_reasons(model, ReasonLabels(*chances))


@torch.no_grad()
def hold_syntax(extractor: StoryExtractor, before: Passage) -> Objective:
    trees = parse(extractor, extractor.read([before]), before)
    return lambda passage, _: _SYNTAX_WEIGHT * parser_loss(extractor, passage, trees)


@torch.no_grad()
def hold_units(segmenter: Segmenter, before: Passage) -> Objective:
    starts = segmenter.logits(before).sigmoid()
    return lambda passage, _: _UNITS_WEIGHT * binary_cross_entropy_with_logits(segmenter.logits(passage), starts)
