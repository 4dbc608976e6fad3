"""How well the generic head learns a variable from few labels, beside TF-IDF with logistic regression."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from slantlab_ml.bundle import Bundle
from slantlab_ml.codebook.fields import content_answers
from slantlab_ml.codebook.variables import Option, Variable
from slantlab_ml.corpora import allsides
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.document import Document, Labels
from slantlab_ml.evaluation.folds import story_folds
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.generic.features import Features
from slantlab_ml.generic.train import Article, train_generic
from slantlab_ml.manifest import STARTER
from slantlab_ml.progress import Progress, tracked

SEEDS = 3
TOPICS, TOPIC_ARTICLES, TOPIC_TESTS, QUOTED_ARTICLES = 10, 100, 800, 50


def evaluate_variables(root: Path, progress: Progress) -> list[Table]:
    starter = Bundle.load(STARTER, progress)
    tables = [_quoted(root, starter, progress)]
    return tables + _topics(root, starter, progress) if any(root.rglob(allsides.SPLIT_FILES)) else tables


def _topics(root: Path, starter: Bundle, progress: Progress) -> list[Table]:
    train = list(allsides.read_allsides(root, "train"))
    topics = [topic for topic, _ in Counter(document.meta["topic"] for document in train).most_common(TOPICS)]
    variable = Variable(name="topic", unit="article", kind="one", question="?", options=list(map(Option, topics)))

    def read(documents: Iterable[Document]) -> list[Article]:
        labelled = [replace(d, labels=Labels(answers={"topic": d.meta["topic"]})) for d in documents]
        return _read(labelled, variable, starter, progress)

    pool = [document for document in train if document.meta["topic"] in topics]
    order = np.random.default_rng(0).permutation(len(pool))
    draws = [read(pool[index] for index in own) for own in order[: SEEDS * TOPIC_ARTICLES].reshape(SEEDS, -1)]
    # Four in five of the test part's articles on these topics are filed under "politics", unlike any project's own.
    tests = {
        "other articles of the training part": read(pool[index] for index in order[-TOPIC_TESTS:]),
        "the test part": read(d for d in allsides.read_allsides(root, "test") if d.meta["topic"] in topics),
    }
    return [
        _table(
            f"AllSides' {TOPICS} commonest topics, on {name}",
            [_scores(variable, drawn, test) for drawn in draws],
            f"From {TOPIC_ARTICLES} training articles, on {len(test):,}; {SEEDS} draws.",
        )
        for name, test in tests.items()
    ]


def _quoted(root: Path, starter: Bundle, progress: Progress) -> Table:
    variable = Variable(name="quoted", unit="sentence", kind="one", question="?", options=[Option("no"), Option("yes")])
    documents = [
        replace(
            d, labels=Labels(answers={"quoted": [None if q is None else "yes" if q else "no" for q in d.known.quoted]})
        )
        for d in read_basil(root)
    ]
    articles, folds = _read(documents, variable, starter, progress), np.array(story_folds(documents, SEEDS))
    runs = []
    for seed in range(SEEDS):
        drawn = np.random.default_rng(seed).permutation(np.flatnonzero(folds != seed))[:QUOTED_ARTICLES]
        test = [articles[index] for index in np.flatnonzero(folds == seed)]
        runs.append(_scores(variable, [articles[index] for index in drawn], test))
    note = f"BASIL says so of its biased sentences. From {QUOTED_ARTICLES} articles, on each third of the stories."
    return _table("BASIL's quoted or not", runs, note)


def _read(documents: Sequence[Document], variable: Variable, starter: Bundle, progress: Progress) -> list[Article]:
    articles = [(document, Features(starter.encoder.read(document))) for document in documents]
    for _, features in tracked(articles, "Reading the articles", progress):
        features.rows(variable.by_sentence)
    return articles


def _scores(variable: Variable, train: Sequence[Article], test: Sequence[Article]) -> dict[str, dict[str, float]]:
    def examples(articles: Sequence[Article]) -> tuple[list[str], np.ndarray]:
        rows = [
            (
                f"{document.title} {document.text}" if place is None else document.quote(document.sentences[place]),
                answer,
            )
            for document, _ in articles
            for place, answer in content_answers(variable, document).items()
        ]
        return [text for text, _ in rows], np.array([variable.rules.options.index(answer) for _, answer in rows])

    (texts, labels), (test_texts, truth) = examples(train), examples(test)
    # It weighs its options alike, without which it answers little but the commonest.
    regression = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    baseline = make_pipeline(TfidfVectorizer(sublinear_tf=True), regression).fit(texts, labels)
    found = {
        name: np.zeros((len(truth), len(variable.options))) for name in ("TF-IDF, logistic regression", "Commonest")
    }
    found["TF-IDF, logistic regression"][:, regression.classes_] = baseline.predict_proba(test_texts)
    found["Commonest"][:, np.bincount(labels).argmax()] = 1
    head = train_generic(variable, train)
    rows = [
        head.probabilities(features)[[place or 0 for place in content_answers(variable, document)]]
        for document, features in (test if head.weights else ())
    ]
    found["Generic head"] = np.concatenate(rows) if rows else found["Commonest"]
    return {
        name: {"Accuracy": 100 * float(np.mean(own.argmax(axis=1) == truth))}
        | ({"AUC": 100 * float(roc_auc_score(truth, own[:, 1]))} if own.shape[1] == 2 else {})
        for name, own in found.items()
    }


def _table(title: str, runs: list[dict[str, dict[str, float]]], note: str) -> Table:
    rows = [
        Row(name, {figure: float(np.mean([run[name][figure] for run in runs])) for figure in figures})
        for name, figures in runs[0].items()
    ]
    return Table(title, rows, [note], 1)
