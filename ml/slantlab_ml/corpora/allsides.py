"""AllSides (Baly et al., 2020): articles labelled left, center or right, split by outlet."""

import json
from collections.abc import Container, Iterator
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from slantlab_ml.corpora.files import find, reading
from slantlab_ml.document import Document, Labels
from slantlab_ml.sentences import split_sentences

SPLIT_FILES = "data/splits/media/*.tsv"
LABELS = ("left", "center", "right")


def read_allsides(
    root: Path, split: str = "*", field: str = "content_original", ids: Container[str] | None = None
) -> Iterator[Document]:
    """`content_original` is the article as published; `content` is its makers' tokenised and masked version."""
    for listing in find(root, f"splits/media/{split}.tsv", "AllSides"):
        for line in listing.read_text(encoding="utf-8").splitlines()[1:]:
            name = line.split()[0]
            if ids is not None and name not in ids:
                continue
            path = listing.parents[2] / "jsons" / f"{name}.json"
            with reading(path):
                article = json.loads(path.read_bytes())
                document = Document(
                    id=article["ID"],
                    title=article["title"],
                    text=article[field],
                    source=article["source"],
                    url=article["url"],
                    date=_day(article["date"]),
                    meta={"site": article["source_url"], "topic": article["topic"], "split": listing.stem},
                    sentences=split_sentences(article[field]),
                    labels=Labels(leaning=LABELS[article["bias"]]),
                )
            yield document


def _day(text: str) -> date | None:
    for spelling in ("%Y-%m-%d", "%m/%d/%y"):
        with suppress(ValueError):
            return datetime.strptime(text, spelling).date()  # noqa: DTZ007
    return None
