"""What `import slantlab` offers without a server. Nothing here needs a database."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from slantlab.model_files import load_model
from slantlab_annotations.formats.codebooks import read_codebook
from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.formats.reading import Choices, DateStyle, Reading
from slantlab_annotations.formats.records import storable, with_sentences
from slantlab_annotations.formats.writers import frames
from slantlab_ml.checks import LONGEST_TEXT
from slantlab_ml.codebook.checks import check_codebook
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.network import network_of
from slantlab_ml.explain.explanation import (
    DEFAULT_LEVEL,
    FEWEST_SAMPLES,
    LEVELS,
    MOST_SAMPLES,
    SAMPLES,
    Explanation,
    Level,
)
from slantlab_ml.manifest import MANIFEST, STARTER

if TYPE_CHECKING:
    import networkx
    import pandas

    from slantlab_ml.generic.bundle import BaseBundle

AnyPath = str | PathLike[str]


def read(
    *paths: AnyPath,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    dates: DateStyle | None = None,
    encoding: str = "",
    one_article: bool = False,
    codebook: AnyPath | None = None,
) -> Iterator[Document]:
    """The articles in files, folders or archives, as `slantlab import` reads them. What is left out is warned of."""
    choices = Choices(dict(columns or {}), dict(labels or {}), dates, encoding=encoding, one_article=one_article)
    reading = Reading(choices, listener=lambda note: warnings.warn(note, stacklevel=1))
    if codebook:
        reading.codebook = read_codebook(_existing(codebook))
        check_codebook(reading.codebook)
    return read_documents(list(map(_existing, paths)), reading)


def analyze(documents: Iterable[Document | str] | Document | str, model: AnyPath | None = None) -> Iterator[Document]:
    """Each article, or each text, with a `prediction`. `model` is a version's folder or its downloaded ZIP file."""
    for document in map(_as_document, _several(documents)):
        yield replace(document, prediction=_loaded(model).analyze(document))


def explain(
    document: Document | str,
    level: Level = DEFAULT_LEVEL,
    *,
    sentence: int | None = None,
    model: AnyPath | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
) -> Explanation:
    """What the article's leaning, or else one sentence's bias, owes to each of its parts. The first sentence is 0."""
    if level not in LEVELS or not FEWEST_SAMPLES <= samples <= MOST_SAMPLES:
        raise SlantlabError(f"The levels are {', '.join(LEVELS)}, with {FEWEST_SAMPLES} to {MOST_SAMPLES:,} samples.")
    from slantlab_ml.bundle import with_papers_heads  # torch takes seconds
    from slantlab_ml.explain.bias import explain_bias
    from slantlab_ml.explain.leaning import explain_leaning

    bundle, article = with_papers_heads(_loaded(model)), _as_document(document)
    if sentence is None:
        return explain_leaning(bundle, article, level, samples, seed).quoting(article.text)
    return explain_bias(bundle, article, sentence, article.labels).quoting(article.text)


def to_networkx(document: Document) -> "networkx.MultiDiGraph":
    """The event graph, with people's corrections. An edge leads from the cause, the whole or the earlier event."""
    import networkx

    if not document.prediction and not document.labels:
        raise SlantlabError("This article has no event graph yet. Pass it through `slantlab.analyze` first.")
    nodes, edges = network_of(document)
    graph = networkx.MultiDiGraph(id=document.id, title=document.title, source=document.source)
    graph.add_nodes_from(enumerate(nodes))
    graph.add_edges_from(edges)
    return graph


def to_dataframe(documents: Iterable[Document] | Document, unit: frames.Unit = "sentence") -> "pandas.DataFrame":
    """A row for each sentence, article or edge."""
    import pandas

    if unit not in frames.ROWS:
        raise SlantlabError(f"The units are {', '.join(frames.ROWS)}.")
    rows = [row for document in _several(documents) for row in frames.ROWS[unit](_as_document(document))]
    frame = pandas.DataFrame(rows)
    return frame.assign(date=pandas.to_datetime(frame["date"])) if rows else frame


def _several(given: Iterable[Document | str] | Document | str) -> Iterable[Document | str]:
    return [given] if isinstance(given, Document | str) else given


def _as_document(given: Document | str) -> Document:
    document = replace(given) if isinstance(given, Document) else Document(text=storable(given))
    if not isinstance(document.text, str) or len(document.text) > LONGEST_TEXT:
        raise SlantlabError(f"An article is a text of up to {LONGEST_TEXT:,} characters, not {str(given)[:40]!r}.")
    return document if document.text_sha256 else with_sentences(document)


def _existing(path: AnyPath) -> Path:
    if not (found := Path(path).expanduser()).exists():
        raise SlantlabError(f"There is no file or folder {found}.")
    return found


def _loaded(model: AnyPath | None) -> "BaseBundle":
    path = _existing(model).resolve() if model else STARTER
    telling = path / MANIFEST if (path / MANIFEST).exists() else path
    return _loaded_as_of(path, telling.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _loaded_as_of(model: Path, changed: int) -> "BaseBundle":
    return load_model(model)
