"""ECB+ (Cybulska and Vossen, 2014), and EventStoryLine (Caselli and Vossen, 2017) on the same articles."""

import csv
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from defusedxml import ElementTree

from slantlab_ml.corpora.event_text import Examples, Split, covering, from_tokens
from slantlab_ml.corpora.files import find, json_lines, reading
from slantlab_ml.events.examples import EventExample
from slantlab_ml.relations import FAMILIES

_VALIDATION_TOPICS = {2, 5, 12, 18, 21, 23, 34, 35}
_FIRST_TEST_TOPIC = 36


def read_ecb(root: Path) -> Examples:
    [listing, *_] = find(root, "ECBplus_coreference_sentences.csv", "ECB+")
    labelled = defaultdict(set)  # only these sentences have all their events marked
    for row in csv.DictReader(listing.read_text(encoding="utf-8").splitlines()):
        labelled[f"{row['Topic']}_{row['File']}"].add(int(row["Sentence Number"]))
    for path in find(listing.parent, "*_*.xml", "ECB+"):
        if path.stem in labelled:
            with reading(path):
                yield _split(path.stem), _coreference(path, labelled[path.stem])


def read_storyline(root: Path) -> Examples:
    for path in find(root, "EventStoryLine/*.json", "EventStoryLine"):
        with reading(path):
            for record in json_lines(path):
                document, tokens = from_tokens(record["fid"], record["text"])
                spans = {e["m_id"]: covering(tokens[e["sent_id"]][slice(*e["offset"])]) for e in record["events"]}
                example = EventExample(document, "storyline", set(spans.values()))
                # Its two link types do not say reliably which end is the cause.
                for first, second in (pair for pairs in record["relations"].values() for pair in pairs):
                    example.label(spans[first], spans[second], "causal", *FAMILIES["causal"])
                example.closed = ("causal",)
                yield _split(record["fid"]), example


def _split(name: str) -> Split:
    topic = int(name.split("_")[0])
    return "test" if topic >= _FIRST_TEST_TOPIC else "validation" if topic in _VALIDATION_TOPICS else "train"


def _coreference(path: Path, labelled: set[int]) -> EventExample:
    tree = ElementTree.fromstring(path.read_bytes())
    sentences = defaultdict(list)
    for token in tree.iter("token"):
        # Unlabelled text after the last labelled sentence would only cost time.
        if (number := int(token.attrib["sentence"])) <= max(labelled) + 1:
            sentences[number].append(token)
    document, spans = from_tokens(path.stem, [[t.text or "-" for t in tokens] for tokens in sentences.values()])
    span_of = {
        token.attrib["t_id"]: span
        for (number, tokens), row in zip(sentences.items(), spans, strict=True)
        for token, span in zip(tokens, row, strict=True)
        if number in labelled
    }
    events = {
        mark.attrib["m_id"]: covering([span_of[anchor.attrib["t_id"]] for anchor in mark])
        for mark in tree.iterfind("Markables/*")
        if "ACTION" in mark.tag and len(mark) and all(anchor.attrib["t_id"] in span_of for anchor in mark)
    }
    complete = [position for position, number in enumerate(sentences) if number in labelled]
    example = EventExample(document, "ecb", set(events.values()), complete_sentences=complete)
    for chain in tree.iterfind("Relations/*"):
        mentions = [events[key] for end in chain.iter("source") if (key := end.attrib["m_id"]) in events]
        for pair in combinations(mentions, 2):
            example.label(*pair, "coreference", "coreference")
    example.closed = ("coreference",)
    return example
