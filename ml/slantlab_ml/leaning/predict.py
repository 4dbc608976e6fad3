"""From an article's units to its leaning and its tree."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import softmax
from torch import Tensor

from slantlab_ml.leaning.calibration import apply_line
from slantlab_ml.leaning.inputs import Units
from slantlab_ml.leaning.model import LeaningModel, Structure
from slantlab_ml.leaning.settings import ROOT
from slantlab_ml.leaning.tree import best_tree

Probabilities = NDArray[np.float64]

# An average over few words is extreme by chance: unshrunk, short texts scored worse than guessing on validation data.
_WORDS_FOR_FULL_CONFIDENCE = 450
_CONTENT_SHARE = 0.5  # of a text's words
LARGEST_TREE = 2000  # units; a longer article is read as several trees, since one costs the cube of its size
ARCS_AT_ONCE = 400_000  # more would leave the processor's cache


def probabilities(model: LeaningModel, articles: Sequence[Units], vectors: Tensor | None = None) -> Probabilities:
    """[articles, labels]. The articles share a lexicon. One article may come with several of its own `vectors`."""
    return np.asarray(softmax(calibrated_logits(model, articles, vectors), axis=1))


def calibrated_logits(model: LeaningModel, articles: Sequence[Units], vectors: Tensor | None = None) -> Probabilities:
    logits = np.stack(np.broadcast_arrays(network_logits(model, articles, vectors), model.linear.scores(articles)))
    return apply_line(model.calibration.double().cpu().numpy(), logits)


@torch.no_grad()
def network_logits(model: LeaningModel, articles: Sequence[Units], vectors: Tensor | None = None) -> Probabilities:
    """[articles, labels] before calibration, from the articles' vectors if those are at hand."""
    logits = model.classifier(article_vectors(model, articles) if vectors is None else vectors).double().cpu().numpy()
    words = np.array([len(article.words.items) for article in articles])
    enough = _WORDS_FOR_FULL_CONFIDENCE * (_CONTENT_SHARE if model.settings.content_only else 1)
    return np.asarray(logits * (words / enough).clip(max=1)[:, None])


@torch.no_grad()
def article_vectors(model: LeaningModel, articles: Sequence[Units]) -> Tensor:
    """[articles, width]. Trees of a like size are worked out together."""
    pieces = [(owner, block) for owner, article in enumerate(articles) for block in blocks(article)]
    pieces.sort(key=lambda piece: -len(piece[1]))
    totals = torch.zeros(len(articles), model.settings.semantic_width, device=model.device)
    while pieces:
        count = max(1, ARCS_AT_ONCE // max(len(pieces[0][1]), 32) ** 2)
        (owners, batch), pieces = zip(*pieces[:count], strict=True), pieces[count:]
        shares = torch.tensor([1 / _block_count(articles[owner]) for owner in owners], device=model.device)
        vectors = model.structure(*model.encode_units(batch)).vector * shares[:, None]
        totals.index_add_(0, torch.tensor(owners, device=model.device), vectors)
    return totals


@torch.no_grad()
def leaning_and_tree(model: LeaningModel, units: Units) -> tuple[dict[str, float], list[int]]:
    """Each label's probability, and each unit's head."""
    structures = [model.structure(*model.encode_units([block])) for block in blocks(units)]
    vector = torch.stack([structure.vector for structure in structures]).mean(0)
    [leaning] = probabilities(model, [units], vector).round(4).tolist()
    heads: list[int] = []
    for structure in structures:
        start = len(heads)
        heads += [head if head == ROOT else start + head for head in heads_of(structure)]
    return dict(zip(model.settings.labels, leaning, strict=True)), heads


def heads_of(structure: Structure) -> list[int]:
    return best_tree(*(part[0].clamp_min(1e-30).log().cpu().numpy() for part in (structure.arcs, structure.roots)))


def blocks(units: Units) -> list[Units]:
    cuts = np.linspace(0, len(units), _block_count(units) + 1, dtype=int)
    return [units.part(start, stop) for start, stop in pairwise(cuts)]


def _block_count(units: Units) -> int:
    return math.ceil(len(units) / LARGEST_TREE)
