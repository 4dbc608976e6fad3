"""Corpora laid over TimeBank's articles: MATRES, TB-Dense, Causal-TimeBank and NarrativeTime."""

from itertools import accumulate
from pathlib import Path
from typing import Any

from defusedxml import ElementTree

from slantlab_ml.corpora.event_text import (
    Examples,
    Split,
    covering,
    every_sentence,
    from_tokens,
    train_or_validation,
)
from slantlab_ml.corpora.files import find, json_lines, reading
from slantlab_ml.document import Document, Span
from slantlab_ml.events.examples import EventExample
from slantlab_ml.relations import NONE
from slantlab_ml.sentences import split_sentences

_TEMPORAL = {"BEFORE": "before", "AFTER": "after", "VAGUE": NONE} | dict.fromkeys(
    ("EQUAL", "SIMULTANEOUS", "INCLUDES", "IS_INCLUDED", "OVERLAP"), "overlap"
)


def from_lines(record: dict[str, Any], name: str, key: str) -> tuple[Document, dict[Any, Span]]:
    """A record whose events are character offsets into its lines, which may each hold many sentences."""
    text = "\n".join(record["text"])
    starts = [0, *accumulate(len(line) + 1 for line in record["text"])]
    events = {
        event[key]: Span(*(starts[event["sent_id"]] + offset for offset in event["offset"]))
        for event in record["events"]
        if key in event
    }
    return Document(id=name, text=text, sentences=split_sentences(text)), events


def read_matres(root: Path) -> Examples:
    held_out = _held_out(root)
    for path in find(root, "MATRES/*.json", "MATRES"):
        with reading(path):
            for record in json_lines(path):
                name = record["fid"]
                # Its development part is nearly half of the corpus, so most of that trains too.
                own: Split = "test" if path.stem == "test" else "train"
                own = train_or_validation(name, 3) if path.stem == "dev" else own
                yield held_out.get(name, own), _temporal(record, "matres", "eiid")


def read_tbdense(root: Path) -> Examples:
    held_out = _held_out(root)
    for path in find(root, "TB-Dense/*.json", "TB-Dense"):
        with reading(path):
            for record in json_lines(path):
                yield held_out.get(record["fid"], "train"), _temporal(record, "tb-dense", "eid")


def read_causal_timebank(root: Path) -> Examples:
    held_out = _held_out(root)
    for path in find(root, "CausalTimeBank/*.json", "Causal-TimeBank"):
        with reading(path):
            for record in json_lines(path):
                document, tokens = from_tokens(record["fid"], record["text"])
                spans = {e["id"]: covering(tokens[e["sent_id"]][slice(*e["offset"])]) for e in record["events"]}
                example = EventExample(
                    document,
                    "causal-timebank",
                    set(spans.values()),
                    complete_sentences=every_sentence(document),
                )
                # Only causes with an explicit signal are marked, so other pairs stay unknown.
                for cause, effect in record["relations"].get("CAUSE", ()):
                    example.label(spans[cause], spans[effect], "causal", "causes")
                yield held_out.get(record["fid"], "train"), example


def read_narrativetime(root: Path) -> Examples:
    held_out = _held_out(root)
    for path in find(root, "a[12]/*.tml", "NarrativeTime"):
        with reading(path):
            tree = ElementTree.fromstring(path.read_bytes())
            text, spans = _untag(tree.findall("TEXT")[0])
            instances = {i.get("eiid"): spans.get(i.attrib["eventID"]) for i in tree.iter("MAKEINSTANCE")}
            document = Document(id=path.stem, text=text, sentences=split_sentences(text))
            example = EventExample(document, "narrativetime", set(spans.values()))
            for link in tree.iter("TLINK"):
                source = instances.get(link.get("eventInstanceID"))
                target = instances.get(link.get("relatedToEventInstance"))
                if source and target:
                    example.label(source, target, "temporal", _TEMPORAL[link.attrib["relType"]])
        yield held_out.get(path.stem, "train"), example


def _held_out(root: Path) -> dict[str, Split]:
    """TB-Dense's own held-out articles, which are held out of all four corpora since they share them."""
    paths = [path for path in find(root, "TB-Dense/*.json", "TB-Dense") if path.stem != "train"]
    return {record["fid"]: "validation" for path in paths for record in json_lines(path)}


def _temporal(record: dict[str, Any], corpus: str, key: str) -> EventExample:
    document, spans = from_lines(record, record["fid"], key)
    example = EventExample(document, corpus, set(spans.values()))
    for name, pairs in record["relations"].items():
        for source, target in pairs:
            if source in spans and target in spans:
                example.label(spans[source], spans[target], "temporal", _TEMPORAL[name])
    return example


def _untag(body: Any) -> tuple[str, dict[str, Span]]:
    text, spans = body.text or "", {}
    for tag in body:
        inner, tail = tag.text or "", tag.tail or ""
        if tag.tag == "EVENT":
            spans[tag.attrib["eid"]] = Span(len(text), len(text) + len(inner))
        # The files drop the space after a tag, and repeat all but the first word of a time expression.
        repeated = inner.partition(" ")[2]
        tail = tail.removeprefix(repeated) if tag.tag == "TIMEX3" else tail
        text += inner + (" " if tail[:1].isalnum() or not tail else "") + tail
    return text, spans
