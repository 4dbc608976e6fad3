"""MAVEN-ERE's JSONL, from the resolved labels."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import msgspec

from slantlab_annotations.formats.writers.jsonl import json_line
from slantlab_annotations.formats.writers.losses import Losses
from slantlab_ml.checks import check_document, check_sentences
from slantlab_ml.codebook.variables import NO_VARIABLES, Codebook
from slantlab_ml.document import FIRST_SOURCE, Document, Labels, Span
from slantlab_ml.events.key_relations import event_clusters
from slantlab_ml.relations import FORWARD, NONE, inverse

_EXACT = "slantlab"
_TOKEN = re.compile(r"['’](?:s|re|ve|ll|d|m)\b|\w+|\S")
_TEMPORAL = ("BEFORE", "OVERLAP", "CONTAINS", "SIMULTANEOUS", "ENDS-ON", "BEGINS-ON")
_NAMES = {"before": "BEFORE", "overlap": "OVERLAP", "causes": "CAUSE", "contains": "SUBEVENT"}


def write_maven(documents: Iterable[Document], losses: Losses, codebook: Codebook = NO_VARIABLES) -> Iterator[bytes]:
    for document in documents:
        losses.count(document, "sentence labels", "voice marks", "biased spans", "rejected events", "leaning labels")
        losses.count(document, "annotators' own annotations", "predictions", "machines' suggestions", "metadata values")
        losses.count_answers(document.known, NO_VARIABLES)
        yield json_line(_record(document, losses) | {_EXACT: _exact(document)})


def as_it_was_written(record: dict[str, Any]) -> dict[str, Any] | None:
    """Of one of our own lines, unless someone has changed it since."""
    if not isinstance(exact := record.get(_EXACT), dict):
        return None
    document = msgspec.convert(exact, Document)
    check_sentences(document)
    check_document(document)
    return exact if _record(document, Losses()) | {_EXACT: exact} == record else None


def _exact(document: Document) -> Any:
    """The format joins whole chains and has only tokens, so it cannot give back an edge's mentions or the text."""
    known = document.known
    labels = Labels(events=known.events, relations=known.relations) if known.events else None
    kept = {name: getattr(document, name) for name in ("id", "title", "text", "source", "url", "date", "sentences")}
    first_source = {name: value for name, value in document.meta.items() if name == FIRST_SOURCE}
    return msgspec.to_builtins(kept | {"meta": first_source, "labels": labels})


def _record(document: Document, losses: Losses) -> dict[str, Any]:
    labels = document.known
    edges = {edge for event in labels.events for edge in (event.start, event.end)}
    tokens = [_tokens(document.text, sentence, edges) for sentence in document.sentences]
    chain = event_clusters(labels)
    mentions: dict[int, list[dict[str, Any]]] = {}
    for index, event in enumerate(labels.events):
        sentence = document.sentence_at(event.start)
        if inside := [place for place, token in enumerate(tokens[sentence]) if event.start <= token.start < event.end]:
            mention = {"id": f"{document.id}-{index}", "trigger_word": document.quote(event), "sent_id": sentence}
            mentions.setdefault(chain[index], []).append(mention | {"offset": [inside[0], inside[-1] + 1]})
        losses["events outside any sentence"] += not inside
    links: dict[str, list[list[str]]] = {name: [] for name in (*_TEMPORAL, "CAUSE", "PRECONDITION", "SUBEVENT")}
    for link in labels.relations:
        ends, kind = [chain[link.source], chain[link.target]], link.type
        if kind in FORWARD.values():
            ends, kind = ends[::-1], inverse(kind)
        if kind in _NAMES and ends[0] != ends[1] and all(end in mentions for end in ends):
            if (pair := [f"EVENT_{end}" for end in ends]) not in links[_NAMES[kind]]:
                links[_NAMES[kind]].append(pair)
        elif kind != "coreference":
            losses["rejected relations" if kind == NONE else "relations within one chain"] += 1
    return {
        "id": document.id,
        "title": document.title,
        "tokens": [list(map(document.quote, own)) for own in tokens],
        "sentences": list(map(document.quote, document.sentences)),
        "events": [
            {"id": f"EVENT_{key}", "type": "Event", "type_id": 0, "mention": own} for key, own in mentions.items()
        ],
        "TIMEX": [],
        "temporal_relations": {name: links[name] for name in _TEMPORAL},
        "causal_relations": {name: links[name] for name in ("CAUSE", "PRECONDITION")},
        "subevent_relations": links["SUBEVENT"],
    }


def _tokens(text: str, sentence: Span, edges: set[int]) -> list[Span]:
    """Also cut wherever an event starts or ends."""
    return [
        Span(start, end)
        for token in _TOKEN.finditer(text, sentence.start, sentence.end)
        for start, end in pairwise(sorted({*token.span(), *edges.intersection(range(*token.span()))}))
    ]
