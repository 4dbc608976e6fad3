"""BASIL (Fan et al., 2019): 100 stories, each from three outlets, with biased spans."""

import datetime
import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from slantlab_ml.corpora.files import find, reading
from slantlab_ml.document import BiasedSpan, Document, Labels
from slantlab_ml.sentences import join_sentences

ANNOTATION_FILES = "annotations/*/*_ann.json"
OUTLETS = {"fox": "Fox News", "hpo": "HuffPost", "nyt": "The New York Times"}
_TYPES: dict[str, Any] = {"lex": "lexical", "inf": "informational"}
_POLARITIES: dict[str, Any] = {"pos": "positive", "neg": "negative"}
_PAPER_DIGITS = (5, 7, 6, 4, 2, 9, 8, 0, 3, 1)
_PAPER_SHIFT = {OUTLETS["nyt"]: 0, OUTLETS["hpo"]: 1, OUTLETS["fox"]: 2}


def read_basil(root: Path) -> Iterator[Document]:
    for annotation_path in find(root, ANNOTATION_FILES, "BASIL"):
        name = annotation_path.name.removesuffix("_ann.json")  # article UUIDs repeat; file names do not
        article_path = annotation_path.parents[2] / "articles" / annotation_path.parent.name / f"{name}.json"
        with reading(annotation_path):
            annotation = json.loads(annotation_path.read_bytes())
            marks = annotation["phrase-level-annotations"]
            stance = annotation["article-level-annotations"]["relative_stance"]
        with reading(article_path):
            document = _document(name, json.loads(article_path.read_bytes()), marks, stance)
        yield document


def paper_folds(root: Path, documents: list[Document]) -> list[int]:
    """Lei and Huang's fold of each article, which follows from the names of their copies."""
    digits = {}
    for path in find(root, "basil_*_nyt.json", "Lei and Huang's copy of BASIL"):
        with reading(path):
            digits[json.loads(path.read_bytes())["triplet-uuid"]] = int(path.stem.split("_")[1]) % 10
    return [(_PAPER_DIGITS.index(digits[d.story]) - _PAPER_SHIFT[d.source]) % 10 for d in documents]


def _document(name: str, article: dict[str, Any], marks: list[dict[str, Any]], stance: str) -> Document:
    numbers = count()
    numbered = [[(f"p{next(numbers)}", text) for text in paragraph] for paragraph in article["body-paragraphs"]]
    # As in the paper, stray marks of one character are not sentences.
    kept = [[(key, text) for key, text in paragraph if len(text.strip()) > 1] for paragraph in numbered]
    text, sentences = join_sentences([sentence.strip() for _, sentence in paragraph] for paragraph in kept)
    bias: list[bool | None] = []
    quoted: list[bool | None] = []
    spans = set()
    for (key, raw), sentence in zip((pair for paragraph in kept for pair in paragraph), sentences, strict=True):
        origin = sentence.start - (len(raw) - len(raw.lstrip()))
        found = [mark for mark in marks if mark["id"] == key]
        bias.append(bool(found))
        quoted.append(all(mark.get("quote") == "yes" for mark in found) if found else None)
        spans |= {
            BiasedSpan(
                max(origin + mark["start"], sentence.start),
                min(origin + mark["end"], sentence.end),
                _TYPES.get(mark.get("bias", ""), ""),
                mark.get("target", "").replace("_", " "),
                _POLARITIES.get(mark.get("polarity", ""), ""),
            )
            for mark in found
        }
    return Document(
        id=name,
        title=article["title"],
        text=text,
        source=OUTLETS.get(article["source"].lower(), article["source"]),
        url=article["url"],
        date=datetime.date.fromisoformat(article["date"]),
        story=article["triplet-uuid"],
        meta={"main_event": article["main-event"], "relative_stance": stance},
        sentences=sentences,
        labels=Labels(bias=bias, quoted=quoted, biased_spans=sorted(span for span in spans if span.start < span.end)),
    )
