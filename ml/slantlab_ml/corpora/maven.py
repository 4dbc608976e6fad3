"""MAVEN-ERE (Wang et al., 2022): the official files, and two extracts that others published."""

import json
import re
from collections.abc import Iterator
from itertools import combinations, groupby, product
from pathlib import Path
from typing import Any

from slantlab_ml.corpora.event_text import (
    Examples,
    Split,
    covering,
    every_sentence,
    from_tokens,
    train_or_validation,
)
from slantlab_ml.corpora.files import find, json_lines, reading
from slantlab_ml.events.examples import EventExample
from slantlab_ml.relations import FAMILIES, FAMILY_OF, NONE

# Later entries win, so overlap takes precedence over order, as in Lei and Huang's code.
_TYPES = {
    "BEFORE": "before",
    **dict.fromkeys(("OVERLAP", "CONTAINS", "SIMULTANEOUS", "ENDS-ON", "BEGINS-ON"), "overlap"),
    "CAUSE": "causes",
    "PRECONDITION": "causes",
    "SUBEVENT": "contains",
    "COREFERENCE": "coreference",
}


def read_official(path: Path) -> Iterator[EventExample]:
    with reading(path):
        for record in json_lines(path):
            example = official_example(record)
            example.closed = tuple(FAMILIES)
            yield example


def official_example(record: dict[str, Any]) -> EventExample:
    """With the relations that the record lists."""
    document, tokens = from_tokens(record["id"], record["tokens"])
    chains = {
        chain["id"]: [covering(tokens[m["sent_id"]][slice(*m["offset"])]) for m in chain["mention"]]
        for chain in record["events"]
    }
    events = {mention for chain in chains.values() for mention in chain}
    example = EventExample(document, "maven", events, complete_sentences=every_sentence(document))
    links = record["temporal_relations"] | record["causal_relations"] | {"SUBEVENT": record["subevent_relations"]}
    for name, kind in _TYPES.items():
        for source, target in links.get(name, ()):
            # Time expressions are no chain, and drop out here.
            for pair in product(chains.get(source, ()), chains.get(target, ())):
                example.label(*pair, FAMILY_OF[kind], kind)
    for chain in chains.values():
        for pair in combinations(chain, 2):
            example.label(*pair, "coreference", "coreference")
    return example


def read_sample(root: Path) -> Examples:
    for path in find(root, "example_few_shot.jsonl", "the MAVEN-ERE sample"):
        for example in read_official(path):
            yield "train", example


def read_causal(root: Path) -> Examples:
    """The validation documents with causal pairs only, whose direction was lost."""
    for path in find(root, "MAVEN_*.json", "the causal extract of MAVEN-ERE"):
        with reading(path):
            for record in json.loads(path.read_bytes()):
                rows = groupby(zip(record["sentence"], record["tokens"], strict=True), key=lambda row: row[0])
                document, tokens = from_tokens(record["id"], [[word for _, word in row] for _, row in rows])
                flat = [span for sentence in tokens for span in sentence]
                spans = {tuple(event): covering([flat[i] for i in event]) for event in record["events"]}
                example = EventExample(
                    document, "maven", set(spans.values()), complete_sentences=every_sentence(document)
                )
                for first, second in record["causal"]:
                    example.label(spans[tuple(first)], spans[tuple(second)], "causal", *FAMILIES["causal"])
                example.closed = ("causal",)
                yield "test" if path.stem == "MAVEN_test" else train_or_validation(record["id"], 6), example


def read_pairs(root: Path) -> Examples:
    """Single pairs in snippets, with all four labels. Each follows its document's split in `read_causal`."""
    splits: dict[str, Split] = {example.document.id: split for split, example in read_causal(root)}
    for path in find(root, "*_sent_prompts_events.jsonl", "the pair extract of MAVEN-ERE"):
        with reading(path):
            for record in json_lines(path):
                words = record["prompt"].removeprefix("Text:").split()
                opened, closed = ([i for i, word in enumerate(words) if word == mark] for mark in "<>")
                if len(opened) != 2 or len(closed) != 2:
                    continue
                document, [tokens] = from_tokens(record["id"], [[w for w in words if w not in ("<", ">")]])
                first = covering(tokens[opened[0] : closed[0] - 1])
                second = covering(tokens[opened[1] - 2 : closed[1] - 3])
                named = re.findall(r"< (.+?) >", record["pair"])[:2]
                if named[0] != " ".join(words[opened[0] + 1 : closed[0]]):
                    first, second = second, first
                example = EventExample(document, "maven-pairs", {first, second})
                for family, forward, backward in zip(FAMILIES, *record["label"], strict=True):
                    kind = _TYPES.get(forward) or _TYPES.get(backward, NONE)
                    ends = (first, second) if forward in _TYPES else (second, first)
                    # Two mentions of one word cannot be told apart, so their direction is unknown.
                    if named[0] != named[1] or kind in (NONE, "overlap", "coreference"):
                        example.label(*ends, family, kind)
                yield splits.get(record["id"].split("_")[0], "train"), example
