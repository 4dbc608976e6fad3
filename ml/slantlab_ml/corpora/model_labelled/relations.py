"""Model-labelled relations between events."""

import lzma
from collections import defaultdict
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
from slantlab_ml.events.settings import MAIN, ON_TIMELINE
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

    def mentions(self) -> list[list[Span]]:
        """For each mention, all those of its event."""
        clusters, members = self.clusters(), defaultdict(list)
        for event, cluster in zip(self.events, clusters, strict=True):
            members[cluster].append(event)
        return [members[cluster] for cluster in clusters]

    def example(self) -> EventExample:
        example = EventExample(self.document, CORPUS, set(self.events), closed=("coreference", *LINKS))
        mentions = self.mentions()
        for group in self.reading.same:
            for pair in combinations(mentions[group[0]], 2):
                example.label(*pair, "coreference", "coreference")
        for family, kind in LINKS.items():
            self._label_links(example, family, kind)
        steps = [{mention for event in step for mention in mentions[event]} for step in self.reading.timeline]
        for step in steps:
            for pair in combinations(sorted(step), 2):
                example.label(*pair, "temporal", "overlap")
        for earlier, later in combinations(steps, 2):
            for pair in product(sorted(earlier - later), sorted(later - earlier)):
                example.label(*pair, "temporal", "before")
        example.roles[MAIN] = {mention for event in self.reading.main for mention in mentions[event]}
        example.roles[ON_TIMELINE] = set().union(*steps)
        return example

    def _label_links(self, example: EventExample, family: str, kind: str) -> None:
        """A link is named once, so other mentions of its two events may have it too, though never the other way."""
        mentions, links = self.mentions(), getattr(self.reading, kind)
        for source, target in links:
            for pair in product(mentions[source], mentions[target]):
                example.label(*pair, family, kind, NONE)
        for source, target in links:
            example.label(self.events[source], self.events[target], family, kind)


def readings() -> list[Reading]:
    return msgspec.json.Decoder(Reading).decode_lines(lzma.decompress(RELATIONS.read_bytes()))


def read_stories(root: Path) -> Iterator[tuple[Split, Story]]:
    """An eighth of the training part validates, and for EMONA the same eighth as for its triggers."""
    labelled = readings()
    emona = {f"{example.document.id}.json": example for _, example in read_emona(root)}
    wanted = {reading.id for reading in labelled}
    allsides = {document.id: document for document in read_allsides(root, "train", ids=wanted)}
    for reading in labelled:
        if reading.id in emona and len(emona[reading.id].events) == reading.event_count:
            story = Story(emona[reading.id].document, sorted(emona[reading.id].events), reading)
        elif reading.id in allsides:
            story = Story(allsides[reading.id], [Span(*event) for event in reading.events], reading)
        else:
            raise SlantlabError(f"{root} lacks the article {reading.id} of {reading.corpus}, or has another version.")
        yield "test" if reading.part == "test" else train_or_validation(story.document.id, 8), story
