"""Relations in political news, labelled by a language model. The labels are here; their texts are in other corpora."""

import lzma
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path
from typing import Literal

import msgspec

from slantlab_ml.corpora.allsides import read_allsides
from slantlab_ml.corpora.event_text import Split, train_or_validation
from slantlab_ml.corpora.events import read_emona
from slantlab_ml.document import Document, Span
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.examples import EventExample
from slantlab_ml.relations import NONE

CORPUS = "model-labelled"
RELATIONS = Path(__file__).with_name("relations.jsonl.xz")
LINKS = {"causal": "causes", "subevent": "contains"}  # each family's field, which is named after its type


class Reading(msgspec.Struct):
    """One line of the file. Its numbers index the article's events."""

    corpus: Literal["emona", "allsides"]
    id: str
    part: Literal["train", "test"]
    same: list[list[int]]
    causes: list[tuple[int, int]]
    contains: list[tuple[int, int]]
    timeline: list[list[int]]
    main: list[int]
    events: list[tuple[int, int]] = []  # for AllSides; EMONA has its own
    event_count: int = 0  # for EMONA


@dataclass(frozen=True)
class Story:
    document: Document
    events: list[Span]
    reading: Reading

    def clusters(self) -> list[int]:
        """For each mention, the first one of its event."""
        first = list(range(len(self.events)))
        for group in self.reading.same:
            for mention in group:
                first[mention] = min(group)
        return first

    def ordered_pairs(self) -> list[tuple[int, int]]:
        """The earlier event first, for every two that the timeline puts in different steps."""
        return [pair for earlier, later in combinations(self.reading.timeline, 2) for pair in product(earlier, later)]

    def example(self) -> EventExample:
        example = EventExample(self.document, CORPUS, set(self.events))
        for group in self.reading.same:
            for first, second in combinations(group, 2):
                example.label(self.events[first], self.events[second], "coreference", "coreference")
        for earlier, later in self.ordered_pairs():
            example.label(self.events[earlier], self.events[later], "temporal", "before")
        for family, kind in LINKS.items():
            self._label_links(example, family, kind)
        example.close("coreference", *LINKS)
        return example

    def _label_links(self, example: EventExample, family: str, kind: str) -> None:
        """A link is named once, so other mentions of its two events may have it too, though never the other way."""
        cluster, links = self.clusters(), getattr(self.reading, kind)
        between = {(cluster[source], cluster[target]) for source, target in links}
        for source, target in product(range(len(self.events)), repeat=2):
            if (cluster[source], cluster[target]) in between:
                example.label(self.events[source], self.events[target], family, kind, NONE)
        for source, target in links:
            example.label(self.events[source], self.events[target], family, kind)


def readings() -> list[Reading]:
    return msgspec.json.Decoder(Reading).decode_lines(lzma.decompress(RELATIONS.read_bytes()))


def read_stories(root: Path) -> Iterator[tuple[Split, Story]]:
    """An eighth of the training part validates, and for EMONA the same eighth as for its triggers."""
    labelled = readings()
    emona = {f"{example.document.id}.json": example for _, example in read_emona(root)}
    wanted = {reading.id for reading in labelled}
    allsides = {document.id: document for document in read_allsides(root, "train") if document.id in wanted}
    for reading in labelled:
        if reading.id in emona and len(emona[reading.id].events) == reading.event_count:
            story = Story(emona[reading.id].document, sorted(emona[reading.id].events), reading)
        elif reading.id in allsides:
            story = Story(allsides[reading.id], [Span(*event) for event in reading.events], reading)
        else:
            raise SlantlabError(f"{root} lacks the article {reading.id} of {reading.corpus}, or has another version.")
        yield "test" if reading.part == "test" else train_or_validation(story.document.id, 8), story
