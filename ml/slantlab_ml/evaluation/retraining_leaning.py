"""How closely retraining follows a project's own leanings."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.metrics import f1_score

from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.allsides import LABELS
from slantlab_ml.corpora.model_labelled.bias import RatedArticle, read_rated
from slantlab_ml.document import Document, Labels
from slantlab_ml.evaluation.folds import resumable
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.leaning.examples import leaning_examples
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.predict import probabilities
from slantlab_ml.leaning.train import gold_of
from slantlab_ml.progress import Progress, silent, tracked
from slantlab_ml.retrain.heads import fit_leaning
from slantlab_ml.retrain.split import Parts
from slantlab_ml.training.loop import Run

SIZES = (10, 30, 100, 300)  # articles
SEEDS = 3


def _by_who_is_named(article: RatedArticle) -> str:
    text = article.document.text
    return LABELS[np.sign(text.count("Republican") - text.count("Democrat")) + 1]


RULES = {
    "Slant, model-labelled": lambda article: article.leaning,
    "The outlet's leaning": lambda article: article.document.known.leaning,
    "The party that it names more": _by_who_is_named,
}


def leaning_curves(root: Path, starter: Bundle, progress: Progress) -> Table:
    articles, rows = list(read_rated(root, "test")), []
    for name, rule in RULES.items():
        documents = [replace(article.document, labels=Labels(leaning=rule(article))) for article in articles]
        runs = [
            resumable([starter.manifest, documents, seed], list[list[float]], partial(_curve, starter, documents, seed))
            for seed in tracked(range(SEEDS), name, progress)
        ]
        for size, scores in zip(SIZES, np.mean(runs, axis=0).tolist(), strict=True):
            figures = dict(zip(("Starter", "Fresh", "Retrained"), scores, strict=True))
            rows.append(Row(f"{name}, {size} articles", figures))
    note = f"Macro F1 on {len(articles) - max(SIZES)} other articles of the same outlets, as the mean of {SEEDS} seeds."
    return Table("Retraining the leaning on AllSides' test part", rows, [note], 1)


def _curve(starter: Bundle, documents: Sequence[Document], seed: int) -> list[list[float]]:
    shuffled = [documents[index] for index in np.random.default_rng(seed).permutation(len(documents))]
    test = shuffled[max(SIZES) :]

    def score(model: LeaningModel) -> float:
        examples = leaning_examples(test, model.lexicon(), model.settings, starter.segment, silent)
        predicted = probabilities(model, [example.units for example in examples]).argmax(axis=1)
        return float(100 * f1_score(gold_of(model, examples), predicted, average="macro"))

    def trained(size: int, labels: tuple[str, ...] | None) -> LeaningModel:
        own_copy = deepcopy(starter.leaning, {id(starter.encoder): starter.encoder})
        return fit_leaning(own_copy, starter.segment, Parts(shuffled[:size], []), labels, Run())[0]

    before = score(starter.leaning)
    return [[before, score(trained(size, LABELS)), score(trained(size, None))] for size in SIZES]
