"""How closely retraining follows a project whose idea of bias is not the starter's."""

import re
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

import msgspec
import numpy as np

from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.train import BiasExample, judged, new_bias_model, train_bias
from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.document import Document, Labels
from slantlab_ml.evaluation.folds import CrossValidation, saved_as, story_folds
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.home import written_aside
from slantlab_ml.manifest import STARTER
from slantlab_ml.metrics import average_precision
from slantlab_ml.presets import FRESH_BIAS, QUICK
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.retrain import fit_bias
from slantlab_ml.training.loop import Run

Rule = Callable[[Document], list[bool | None]]
SIZES = (10, 30, 100)  # articles
SEEDS = 3
_TENTHS_FOR_THE_STARTER, _TENTHS_FOR_THE_TEST = 3, 3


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
    corpus = CrossValidation.of(list(read_basil(root)), Bundle.load(STARTER, progress), QUICK.encoder, progress)
    rows = []
    for name in RULES:
        runs = [_saved_curve(corpus, name, seed) for seed in tracked(range(SEEDS), name, progress)]
        for size, scores in zip(SIZES, np.mean(runs, axis=0).tolist(), strict=True):
            rows.append(
                Row(f"{name}, {size} articles", dict(zip(("Starter", "Fresh", "Retrained"), scores, strict=True)))
            )
    note = (
        f"Average precision on held-out stories, as the mean of {SEEDS} seeds. The shipped starter has seen all of "
        "BASIL, so one that is trained on three tenths of the stories stands in for it."
    )
    return [Table("Retraining on BASIL's articles, with other labels", rows, [note], 1)]


def _saved_curve(corpus: CrossValidation, rule: str, seed: int) -> list[list[float]]:
    saved = saved_as([corpus.digest, QUICK.bias, FRESH_BIAS, SIZES, rule, seed])
    if not saved.exists():
        with written_aside(saved) as draft:
            draft.write_bytes(msgspec.json.encode(_curve(corpus, RULES[rule], seed)))
    return msgspec.json.decode(saved.read_bytes(), type=list[list[float]])


def _curve(corpus: CrossValidation, rule: Rule, seed: int) -> list[list[float]]:
    """Each seed gives the starter, the test and the project other stories."""
    tenths = (np.array(story_folds(corpus.documents)) + 3 * seed) % 10
    role = np.digitize(tenths, np.cumsum([_TENTHS_FOR_THE_STARTER, _TENTHS_FOR_THE_TEST]))
    as_in_basil = corpus.examples(QUICK.bias)
    relabelled = [
        BiasExample.of(example.input.passage, Labels(bias=rule(document)), extraction, QUICK.bias)
        for example, document, extraction in zip(as_in_basil, corpus.documents, corpus.extractions, strict=True)
    ]
    known = [as_in_basil[index] for index in np.flatnonzero(role == 0)]
    test = [relabelled[index] for index in np.flatnonzero(role == 1)]
    pool = [relabelled[index] for index in np.random.default_rng(seed).permutation(np.flatnonzero(role == 2))]
    starter = new_bias_model(QUICK.bias, known, QUICK.bias_schedule)
    train_bias(starter, known, [], QUICK.bias_schedule, Run())

    def score(model: BiasModel) -> float:
        logits, truth = judged(test, model.logits([example.input for example in test]))
        return 100 * average_precision(logits, truth, truth.sum())

    def trained(size: int, afresh: bool) -> BiasModel:
        return fit_bias(deepcopy(starter), pool[:size], [], "quick", Run(), afresh=afresh, seed=seed)[0]

    return [[score(starter), score(trained(size, True)), score(trained(size, False))] for size in SIZES]
