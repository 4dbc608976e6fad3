"""Trains and calibrates the bias model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from slantlab_ml.bias.inputs import BiasInput, Floats
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.codebook.variables import BIAS
from slantlab_ml.document import Labels
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.corrections import corrected
from slantlab_ml.events.predict import Extraction
from slantlab_ml.metrics import Score, average_precision, best_threshold
from slantlab_ml.relations import CLASSES
from slantlab_ml.training.head import new_head
from slantlab_ml.training.loop import Run, fit, sample
from slantlab_ml.training.schedule import Epoch, Schedule

UNTOUCHED_WEIGHT = 0.3
_KEPT_SOFT_PAIRS = 2048


@dataclass(frozen=True)
class BiasExample:
    input: BiasInput
    biased: Floats  # [sentences]
    weights: Floats  # 0 where the label is unknown
    in_span: Floats  # [tokens]
    span_weights: Floats
    soft_events: Integers  # [events, 2] token ranges of the extractor's own events
    soft_triggers: Floats
    soft_pairs: Integers
    soft_relations: Floats

    @classmethod
    def of(cls, passage: Passage, labels: Labels, extraction: Extraction, settings: BiasSettings) -> "BiasExample":
        known = labels.bias or [None] * len(passage.sentence_ranges)
        biased = np.array([bool(label) for label in known], dtype=np.float32)
        weights = np.array([label is not None for label in known], dtype=np.float32)
        weights[labels.untouched] *= UNTOUCHED_WEIGHT
        weights *= labels.weight_of(BIAS)
        sentence = passage.tokens.sentence
        in_span = np.zeros(len(passage), dtype=np.float32)
        for first, last in passage.token_ranges(labels.biased_spans):
            in_span[first:last] = biased[sentence[first:last]]
        # In a biased sentence without a marked span, no word is known to be innocent.
        spans_known = (np.bincount(sentence, weights=in_span) > 0) == biased
        span_weights = weights * spans_known * bool(labels.biased_spans) / np.bincount(sentence)
        kept = sample(len(extraction.soft.pairs), settings.sampled_pairs and _KEPT_SOFT_PAIRS, np.random.default_rng(0))
        return cls(
            BiasInput.of(passage, extraction, settings, corrected(extraction.graph, labels)),
            biased,
            weights,
            in_span,
            span_weights[sentence].astype(np.float32),
            passage.token_ranges(extraction.graph.events),
            extraction.triggers,
            extraction.soft.pairs[kept],
            extraction.soft.relations[kept],
        )

    def on(self, passage: Passage) -> "BiasExample":
        """With the same article's states from another encoder."""
        return replace(self, input=replace(self.input, passage=passage))


def new_bias_model(settings: BiasSettings, examples: Sequence[BiasExample], schedule: Schedule) -> BiasModel:
    passages = [example.input.passage for example in examples]
    return new_head(lambda: BiasModel(passages[0].encoder, settings), passages, schedule.seed)


def anchored(example: BiasExample, model: BiasModel) -> BiasExample:
    """Give the weight that a label lacks to the present score, so that a few corrections move little else."""
    present = expit(model.logits([example.input]))
    targets = example.weights * example.biased + (1 - example.weights) * present
    return replace(example, biased=targets, weights=np.ones_like(example.weights))


def judged(examples: Sequence[BiasExample], values: Floats) -> tuple[Floats, np.ndarray]:
    """The values and labels of the sentences that a person decided; no other may score a model."""
    decided = np.concatenate([example.weights for example in examples]) == 1
    return values[decided], np.concatenate([example.biased for example in examples])[decided] > 0


def judged_logits(model: BiasModel, examples: Sequence[BiasExample]) -> tuple[Floats, np.ndarray]:
    return judged(examples, model.logits([example.input for example in examples]))


def train_bias(
    model: BiasModel,
    examples: Sequence[BiasExample],
    validation: Sequence[BiasExample],
    schedule: Schedule,
    run: Run,
) -> list[Epoch]:
    """With validation articles, the epoch, the calibration and the threshold are chosen on them."""

    def validate() -> float:
        logits, gold = judged_logits(model, validation)
        return average_precision(logits, gold, gold.sum())

    def loss(batch: list[BiasExample], random: np.random.Generator) -> Tensor:
        return bias_loss(model, batch, random)

    history = fit(model, examples, loss, validate if validation else None, schedule, run, "bias model")
    if validation:
        calibrate(model, *judged_logits(model, validation))
    return history


def platt_line(logits: Floats, targets: np.ndarray, weights: Floats | float = 1.0) -> tuple[np.ndarray, float]:
    """The best slope and intercept, and their cost. A slight pull towards no change steadies them on few sentences."""

    def cost(line: np.ndarray) -> float:
        scaled = line[0] * logits.astype(np.float64) + line[1]
        surprise = weights * (np.logaddexp(0, scaled) - targets * scaled)
        return float(surprise.sum() + 2 * np.square(line - (1, 0)).sum())

    best = minimize(cost, (1, 0), bounds=[(0.1, None), (None, None)])
    return best.x, float(best.fun)


def calibrate(model: BiasModel, logits: Floats, gold: np.ndarray) -> None:
    slope, intercept = platt_line(logits, gold)[0]
    model.calibration.copy_(torch.tensor([slope, intercept]))
    # For calibrated scores the best threshold is half the best F1 (Lipton et al., 2014), a steadier estimate.
    scores = expit(slope * logits + intercept)
    best = Score.of(scores > best_threshold(scores, gold, gold.sum()), gold).f1
    model.threshold.fill_(best / 2 if best else 0.5)


def bias_loss(model: BiasModel, batch: Sequence[BiasExample], random: np.random.Generator) -> Tensor:
    """Per article: the bias loss summed over sentences, the span loss, and the five soft losses as means."""
    biased, weights = model.tensor([e.biased for e in batch]), model.tensor([e.weights for e in batch])
    reading = model.read_articles([example.input for example in batch])
    total = cross_entropy(reading.sentence_logits.float(), biased, weights, reduction="sum") / len(batch)
    if reading.token_logits is not None:
        in_span, weights = model.tensor([e.in_span for e in batch]), model.tensor([e.span_weights for e in batch])
        spans = cross_entropy(reading.token_logits.float(), in_span, weights, reduction="sum")
        total = total + model.settings.span_weight * spans / len(batch)
    return total + _soft_loss(model, reading.words, batch, random) if model.settings.soft_labels else total


def _soft_loss(model: BiasModel, words: Tensor, batch: Sequence[BiasExample], random: np.random.Generator) -> Tensor:
    rows = [(example, sample(len(example.soft_pairs), model.settings.sampled_pairs, random)) for example in batch]
    trigger_logits, logs = model.soft_predictions(
        words,
        model.shifted([e.soft_events for e in batch], [len(e.input.passage) for e in batch]),
        model.shifted([e.soft_pairs[chosen] for e, chosen in rows], [len(e.soft_events) for e in batch]),
    )
    triggers = cross_entropy(trigger_logits, model.tensor([e.soft_triggers for e in batch]), reduction="sum")
    in_use = np.array([family in model.settings.families for family, _ in CLASSES])
    relations = -(model.tensor([e.soft_relations[chosen] * in_use for e, chosen in rows]) * logs).sum()
    return triggers / max(len(trigger_logits), 1) + relations / max(len(logs), 1)
