"""BiasedSents (Lim et al., 2020) as Lei and Huang score it, titles included: 888 items."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from slantlab_ml.corpora.files import find, reading
from slantlab_ml.document import Annotation, Document, Labels
from slantlab_ml.sentences import join_sentences

_PAPER_FOLDS = (
    (0, 10, 11, 23, 35),
    (1, 12, 21, 24, 36),
    (2, 13, 22, 25, 37),
    (3, 14, 26, 33, 38),
    (4, 15, 27, 34, 39),
    (5, 16, 28, 40, 45),
    (6, 17, 29, 41),
    (7, 18, 30, 42),
    (8, 19, 31, 43),
    (9, 20, 32, 44),
)


RATINGS = "*_biasedsentences.csv"
_Article = tuple[str, str, str, list[tuple[str, bool]]]  # reference headline, URL, story, and items with their labels


def read_biasedsents(root: Path) -> Iterator[Document]:
    """From Lei and Huang's copy if it is there, and otherwise from its makers' ratings."""
    copies = root.parent if root.name == "BiasedSents" else root
    articles = _from_copy(copies) if any(copies.rglob("BiasedSents/*.json")) else _from_ratings(root)
    # One order for both sources, since seeded training depends on it.
    for number, (headline, url, story, items) in sorted(articles, key=lambda row: (len(row[0]), row[0])):
        text, sentences = join_sentences([sentence.strip()] for sentence, _ in items)
        labels = Labels(bias=[label for _, label in items])
        yield Document(id=number, title=headline, text=text, url=url, story=story, sentences=sentences, labels=labels)


def _from_copy(root: Path) -> Iterator[tuple[str, _Article]]:
    for path in find(root, "BiasedSents/*.json", "BiasedSents"):
        with reading(path):
            article = json.loads(path.read_bytes())
            items = [(article["title"], bool(article["ann_title"]))]
            items += [(row["sentence"], bool(row["ann"])) for row in article["body"]]
            yield path.stem, (article["ref_title"], article["url"], article["event"], items)


def read_ratings(file: Path) -> Iterator[Document]:
    """Each rater's view as an annotation, without the titles. Raters have no names from one article to the next."""
    for number, rows in enumerate(_rows_by_article(file)):
        first, texts = rows[0], {column: text for column, text in _texts(rows[0]).items() if column != "t"}
        text, sentences = join_sentences([sentence.strip()] for sentence in texts.values())
        yield Document(
            id=str(number),
            title=first["doctitle"],
            text=text,
            source=first.get("source", "").strip("0123456789_"),
            url=first["url"],
            story=first["event"],
            sentences=sentences,
            annotations=[
                Annotation(annotator=f"rater-{number}-{rater}", bias=[_biased(row[column]) for column in texts])
                for rater, row in enumerate(rows, 1)
            ],
        )


def read_mean_ratings(root: Path) -> Iterator[tuple[Document, list[float]]]:
    """For each sentence, from 1 (neutral) to 4 (very biased)."""
    file = find(root, RATINGS, "BiasedSents")[0]
    for document, rows in zip(read_ratings(file), _rows_by_article(file), strict=True):
        columns = [column for column in _texts(rows[0]) if column != "t"]
        yield document, [fmean(float(row[column]) for row in rows) for column in columns]


def _from_ratings(root: Path) -> Iterator[tuple[str, _Article]]:
    """A tie is biased, as in the paper."""
    for number, rows in enumerate(_rows_by_article(find(root, RATINGS, "BiasedSents")[0])):
        first = rows[0]
        items = [
            (text, 2 * sum(_biased(row[column]) for row in rows) >= len(rows)) for column, text in _texts(first).items()
        ]
        yield str(number), (first["reftitle"], first["url"], first["event"], items)


def _rows_by_article(path: Path) -> Iterator[list[dict[str, str]]]:
    raters: dict[str, list[dict[str, str]]] = {}
    with reading(path), path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            for column in _texts(row):
                _biased(row[column])  # here, a fault is named with its file
            raters.setdefault(row["url"], []).append(row)
    yield from raters.values()


def _texts(row: dict[str, str]) -> dict[str, str]:
    """By the column of their rating."""
    texts = {"t": row["doctitle"]} | {str(n): row[f"s{n}"].partition(": ")[2] for n in range(20)}
    return {column: text for column, text in texts.items() if text.strip()}


def _biased(rating: str) -> bool:
    return float(rating) >= 3


def paper_folds(root: Path, documents: list[Document]) -> list[int]:
    fold_of = {str(number): fold for fold, numbers in enumerate(_PAPER_FOLDS) for number in numbers}
    return [fold_of[document.id] for document in documents]
