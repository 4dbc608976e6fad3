"""How closely retraining follows a project whose idea of bias is not the starter's."""

import re
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

import numpy as np

from slantlab_ml.bias.before_basil import before_basil
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.train import BiasExample, judged_logits
from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora import allsides
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.document import Document, Labels
from slantlab_ml.evaluation.folds import CrossValidation, resumable, story_folds
from slantlab_ml.evaluation.retraining_edges import edge_curves
from slantlab_ml.evaluation.retraining_leaning import leaning_curves
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.manifest import STARTER
from slantlab_ml.metrics import average_precision
from slantlab_ml.presets import FRESH_BIAS, QUICK
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.retrain.heads import fit_bias
from slantlab_ml.training.loop import Run

Rule = Callable[[Document], list[bool | None]]
SIZES = (10, 30, 100, 198)  # articles; the last is all that BASIL has beside the test stories
SEEDS = 3


def _with_span(kind: str) -> Rule:
    def rule(document: Document) -> list[bool | None]:
        marked = {document.sentence_at(span.start) for span in document.known.biased_spans if span.type == kind}
        return [index in marked for index in range(len(document.sentences))]

    return rule


def _matching(pattern: str) -> Rule:
    return lambda document: [bool(re.search(pattern, document.quote(span))) for span in document.sentences]


RULES: dict[str, Rule] = {
    "All bias": lambda document: document.known.bias,
    "Lexical bias alone": _with_span("lexical"),
    "Informational bias alone": _with_span("informational"),
    "Holds a digit": _matching(r"\d"),
    "Names a party": _matching("Republican|Democrat"),
}


def evaluate_retraining(root: Path, progress: Progress) -> list[Table]:
    starter = Bundle.load(STARTER, progress)
    documents = list(read_basil(root))
    tables = [_bias_curves(documents, starter, progress), edge_curves(documents, starter, progress)]
    if any(root.rglob(allsides.SPLIT_FILES)):
        tables.append(leaning_curves(root, starter, progress))
    return tables


def _bias_curves(documents: list[Document], starter: Bundle, progress: Progress) -> Table:
    corpus = CrossValidation.of(documents, starter, QUICK.encoder, progress)
    rows = []
    for name in RULES:
        runs = [_saved_curve(corpus, name, seed) for seed in tracked(range(SEEDS), name, progress)]
        for size, scores in zip(SIZES, np.mean(runs, axis=0).tolist(), strict=True):
            rows.append(
                Row(f"{name}, {size} articles", dict(zip(("Starter", "Fresh", "Retrained"), scores, strict=True)))
            )
    note = (
        f"Average precision on held-out stories, as the mean of {SEEDS} seeds. The shipped starter has seen all of "
        "BASIL, so it stands here as it was before that."
    )
    return Table("Retraining on BASIL's articles, with other labels", rows, [note], 1)


def _saved_curve(corpus: CrossValidation, rule: str, seed: int) -> list[list[float]]:
    inputs = [corpus.digest, QUICK.bias, FRESH_BIAS, SIZES, rule, seed]
    return resumable(inputs, list[list[float]], lambda: _curve(corpus, RULES[rule], seed))


def _curve(corpus: CrossValidation, rule: Rule, seed: int) -> list[list[float]]:
    """Each seed tests on another third of the stories."""
    tested = np.array(story_folds(corpus.documents, SEEDS)) == seed
    relabelled = [
        BiasExample.of(corpus.encoder.read(document), Labels(bias=rule(document)), extraction, QUICK.bias)
        for document, extraction in zip(corpus.documents, corpus.extractions, strict=True)
    ]
    test = [relabelled[index] for index in np.flatnonzero(tested)]
    pool = [relabelled[index] for index in np.random.default_rng(seed).permutation(np.flatnonzero(~tested))]
    starter = before_basil(corpus.encoder)
    assert starter

    def score(model: BiasModel) -> float:
        logits, truth = judged_logits(model, test)
        return 100 * average_precision(logits, truth, truth.sum())

    def trained(size: int, afresh: bool) -> BiasModel:
        return fit_bias(deepcopy(starter), pool[:size], [], Run(), afresh=afresh, seed=seed)[0]

    return [[score(starter), score(trained(size, True)), score(trained(size, False))] for size in SIZES]
