"""BiasedSents (Lim et al., 2020) in Lei and Huang's copy, which also scores each title: 888 items."""

import json
from collections.abc import Iterator
from pathlib import Path

from slantlab_ml.corpora.files import find, reading
from slantlab_ml.document import Document, Labels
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


def read_biasedsents(root: Path) -> Iterator[Document]:
    for path in find(root.parent if root.name == "BiasedSents" else root, "BiasedSents/*.json", "BiasedSents"):
        with reading(path):
            article = json.loads(path.read_bytes())
            items = [(article["title"], article["ann_title"])]
            items += [(row["sentence"], row["ann"]) for row in article["body"]]
            text, sentences = join_sentences([sentence.strip()] for sentence, _ in items)
            document = Document(
                id=path.stem,
                title=article["ref_title"],
                text=text,
                url=article["url"],
                story=article["event"],
                sentences=sentences,
                labels=Labels(bias=[bool(label) for _, label in items]),
            )
        yield document


def paper_folds(root: Path, documents: list[Document]) -> list[int]:
    fold_of = {str(number): fold for fold, numbers in enumerate(_PAPER_FOLDS) for number in numbers}
    return [fold_of[document.id] for document in documents]
