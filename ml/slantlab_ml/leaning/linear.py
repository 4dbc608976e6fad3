"""The part of the leaning model that weighs an article's vocabulary as a whole, by ridge regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import Ridge
from torch import Tensor, nn

from slantlab_ml.encoder.windows import Integers
from slantlab_ml.leaning.calibration import apply_line, fit_line
from slantlab_ml.leaning.examples import LeaningExample, balanced
from slantlab_ml.leaning.inputs import Units

Scores = NDArray[np.float64]

_PENALTY = 2.0
_TITLE_SCALE, _LENGTH_SCALE = 0.35, 0.3  # beside the text's terms, whose vector has length one
_ARTICLES_PER_TERM, _RAREST = 1000, 3
_OUTLET_WEIGHT, _LEAST_FOR_AN_OUTLET = 5, 10
_HEARSAY_WEIGHT = 0.3
_FOLDS = 4
LEAST_FOR_FOLDS = 8  # articles


class LinearPart(nn.Module):
    """Reads TF-IDF of words, word pairs and the title's words; with context, also the mean state and the length."""

    terms: Tensor  # sorted keys; the title's are negative
    idf: Tensor
    centre: Tensor  # of the dense features; empty without context
    scale: Tensor
    weights: Tensor  # [terms + dense features, labels]
    offsets: Tensor

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.register_buffer("terms", torch.zeros(0, dtype=torch.long))
        for name in ("idf", "centre", "scale"):
            self.register_buffer(name, torch.zeros(0))
        self.register_buffer("weights", torch.zeros(0, labels))
        self.register_buffer("offsets", torch.zeros(labels))
        self.own: LinearPart | None = None  # what a project's labels add
        self.register_load_state_dict_pre_hook(_take_sizes)  # type: ignore[no-untyped-call]

    def scores(self, articles: Sequence[Units]) -> Scores:
        """[articles, labels] logits."""
        scores = np.asarray(self._features(articles) @ _array(self.weights) + _array(self.offsets), dtype=np.float64)
        return scores + self.own.scores(articles) if self.own else scores

    def rescale(self, factor: float) -> None:
        self.weights *= factor
        self.offsets *= factor

    def fit(self, examples: Sequence[LeaningExample], gold: Integers) -> Scores:
        """Learn from nothing. Returns each article's logits from a fit that left its outlet out, where one can."""
        articles = [example.units for example in examples]
        terms, counts = np.unique(np.concatenate([np.unique(_keys(a)) for a in articles]), return_counts=True)
        common = counts >= min(max(_RAREST, len(articles) // _ARTICLES_PER_TERM), len(articles) // 4)
        self._set(terms=terms[common], idf=1 + np.log(len(articles) / counts[common]))
        if articles[0].passage:
            dense = _dense(articles)
            shares = np.append(np.full(dense.shape[1] - 1, (dense.shape[1] - 1) ** -0.5), _LENGTH_SCALE)
            self._set(centre=dense.mean(0), scale=shares / dense.std(0).clip(min=1e-3))
        features = self._features(articles)
        targets = np.eye(len(self.offsets))[gold] * [[example.strength] for example in examples]

        def solve(rows: Integers) -> tuple[Scores, Scores]:
            return _ridge(features[rows], targets[rows], [examples[row] for row in rows], intercept=True)

        weights, offsets = solve(np.arange(len(gold)))
        unseen = features @ weights + offsets
        if len(gold) >= LEAST_FOR_FOLDS:
            folds = _folds(examples)
            for fold in range(_FOLDS):
                other_weights, other_offsets = solve(np.flatnonzero(folds != fold))
                unseen[folds == fold] = features[folds == fold] @ other_weights + other_offsets
        read = np.flatnonzero([not example.hearsay for example in examples])
        line, _ = fit_line(
            unseen[None, read], gold[read], balanced([examples[row] for row in read.tolist()]), np.array([2.0])
        )
        self._set(weights=line[0] * weights, offsets=line[0] * offsets + line[1:])
        return apply_line(line, unseen[None])

    def correct(self, examples: Sequence[LeaningExample], gold: Integers) -> None:
        """Go on from the present weights: fit what they get wrong, which moves only the terms of these articles."""
        articles = [example.units for example in examples]
        errors = np.eye(len(self.offsets))[gold] - torch.from_numpy(self.scores(articles)).softmax(1).numpy()
        change, _ = _ridge(self._features(articles), errors, examples, intercept=False)
        self._set(weights=_array(self.weights) + change)

    def _features(self, articles: Sequence[Units]) -> "sparse.csr_array[np.float32]":
        terms, idf = np.append(_array(self.terms), np.iinfo(np.int64).max), _array(self.idf)
        columns, values = [], []
        for article in articles:
            keys, counts = np.unique(_keys(article), return_counts=True)
            known = terms[places := np.searchsorted(terms, keys)] == keys
            weights, in_title = (1 + np.log(counts[known], dtype=np.float32)) * idf[places[known]], keys[known] < 0
            for part, length in ((in_title, _TITLE_SCALE), (~in_title, 1)):
                weights[part] *= length / (np.linalg.norm(weights[part]) or 1)
            columns.append(places[known].astype(np.int32))
            values.append(weights)
        rows = np.cumsum([0, *map(len, columns)])
        table = sparse.csr_array((np.concatenate(values), np.concatenate(columns), rows), (len(articles), len(idf)))
        if len(self.centre):
            dense = sparse.csr_array((_dense(articles) - _array(self.centre)) * _array(self.scale))
            table = sparse.hstack([table, dense], format="csr")
        return table

    def _set(self, **values: np.ndarray) -> None:
        for name, value in values.items():
            setattr(self, name, torch.from_numpy(value).to(getattr(self, name)).contiguous())


def _take_sizes(part: LinearPart, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """The vocabulary's size is known only from the weights."""
    for name, buffer in list(part.named_buffers(recurse=False)):
        setattr(part, name, buffer.new_zeros(state.get(prefix + name, buffer).shape))


def _array(buffer: Tensor) -> np.ndarray:
    return buffer.cpu().numpy()


def _keys(article: Units) -> Integers:
    words, title = (article.lexicon.hashes(numbers) for numbers in (article.words.items, article.title))
    return np.concatenate([words, words[1:] + 1_000_003_007 * (words[:-1] + 5), -1 - title])


def _dense(articles: Sequence[Units]) -> NDArray[np.float32]:
    rows = []
    for article in articles:
        assert article.passage
        assert article.tokens
        states = article.passage.states()[article.tokens.items]
        mean = states.sum(0, dtype=torch.float32) / max(len(states), 1)
        rows.append(np.append(mean.numpy(), np.float32(np.log(max(len(states), 100)))))
    return np.stack(rows)


def _ridge(
    features: "sparse.csr_array[np.float32]", targets: Scores, examples: Sequence[LeaningExample], *, intercept: bool
) -> tuple[Scores, Scores]:
    """Each outlet's mean article joins as a heavy example, which turns the weights away from what outlets differ in."""
    weights, hearsay = np.ones(len(examples)), np.array([example.hearsay for example in examples])
    for rows, weight in ((np.flatnonzero(~hearsay), 1), (np.flatnonzero(hearsay), _HEARSAY_WEIGHT)):
        if len(rows):
            weights[rows] = weight * balanced([examples[row] for row in rows.tolist()])
    _, group, sizes = np.unique([f"{e.label} {e.outlet}" for e in examples], return_inverse=True, return_counts=True)
    totals = np.bincount(group, weights)
    large = np.flatnonzero(sizes >= _LEAST_FOR_AN_OUTLET)
    members: Any = sparse.csr_array((weights / totals[group], (group, np.arange(len(group)))))
    means = members[large].astype(np.float32)
    ridge = Ridge(_PENALTY, fit_intercept=intercept, solver="sparse_cg", tol=1e-3).fit(
        sparse.vstack([features, means @ features], format="csr"),
        np.vstack([targets, means @ targets]),
        np.append(weights, _OUTLET_WEIGHT * totals[large]),
    )
    return ridge.coef_.T.astype(np.float64), ridge.intercept_ + np.zeros(targets.shape[1])


def _folds(examples: Sequence[LeaningExample]) -> Integers:
    """By outlet, each label's outlets dealt in turn from the largest; by article where outlets are too few."""
    _, first, outlet, sizes = np.unique([e.outlet for e in examples], True, True, True)
    if len(sizes) < 4 * _FOLDS:
        return np.random.default_rng(0).permutation(len(examples)) % _FOLDS
    order = np.lexsort((-sizes, [examples[index].label for index in first]))
    return np.asarray(np.argsort(order)[outlet] % _FOLDS)
