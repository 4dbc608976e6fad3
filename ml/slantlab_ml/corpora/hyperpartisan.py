"""The by-article set of Hyperpartisan News Detection (Kiesel et al., 2019)."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

from defusedxml import ElementTree

from slantlab_ml.corpora.files import find, reading
from slantlab_ml.document import Document, Labels
from slantlab_ml.sentences import split_sentences

ARTICLE_FILES = "articles-*-byarticle-*.xml"
LABELS = ("mainstream", "hyperpartisan")


def read_hyperpartisan(root: Path, split: str = "*") -> Iterator[Document]:
    """`split` is "training" or "test"."""
    for path in find(root, ARTICLE_FILES.replace("*", split, 1), "Hyperpartisan"):
        answers = path.with_name(path.name.replace("articles", "ground-truth", 1))
        with reading(answers):
            truth = {row.attrib["id"]: row.attrib for row in ElementTree.fromstring(answers.read_bytes())}
        with reading(path):
            for article in ElementTree.fromstring(path.read_bytes()):
                for paragraph in article.iter("p"):  # some text lies between paragraphs
                    paragraph.text, paragraph.tail = f"\n{paragraph.text or ''}", f"\n{paragraph.tail or ''}"
                text = re.sub(r"\s*\n\s*", "\n\n", "".join(article.itertext())).strip()
                known, published = truth[article.attrib["id"]], article.get("published-at")
                yield Document(
                    id=article.attrib["id"],
                    title=article.get("title", ""),
                    text=text,
                    source=urlsplit(known.get("url", "")).netloc.removeprefix("www."),
                    url=known.get("url", ""),
                    date=date.fromisoformat(published) if published else None,
                    meta={"split": path.name.split("-")[1]},
                    sentences=split_sentences(text),
                    labels=Labels(leaning=LABELS[known["hyperpartisan"] == "true"]),
                )
