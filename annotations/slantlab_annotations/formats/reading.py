"""What a user chose about how files are read, and what reading them has to report."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.errors import SlantlabError

Record = dict[str, Any]
Records = Iterator[tuple[str, Record]]  # each with its place in the file
Kind = Literal[
    "already there",
    "near-duplicate",
    "empty",
    "cut off",
    "not English",
    "refused",
    "summary only",
    "date not understood",
    "unknown label",
    "another language",
    "taken for a machine",
    "no such article",
    "encoding guessed",
    "HTML made text",
    "day numbers",
    "labels not read",
]
DateStyle = Literal["day-first", "month-first", "excel", "r", "stata"]  # the last three count days from their own epoch
NOTES = "\0notes"  # in a record: what its reader has to report, as a tuple of kinds and details
MOST_EXAMPLES = 1000  # of a kind


class Choices(Struct, forbid_unknown_fields=True, omit_defaults=True):
    columns: dict[str, str] = {}  # a field or a variable, and the column that holds it; "" leaves the field empty
    labels: dict[str, str] = {}  # another tool's label, and what it means here
    dates: DateStyle | None = None
    annotators: dict[str, Literal["person", "machine"]] = {}  # where their names do not tell
    machine: str = ""  # the files hold this machine's answers for articles that are there already
    encoding: str = ""  # of every text file; by default each one's is found
    one_article: bool = False  # a text file or a page is one article, even if it looks like many


class Notes(Struct):
    counts: dict[str, int] = {}
    examples: dict[str, list[str]] = {}
    unknown_labels: dict[str, int] = {}

    def add(self, kind: Kind, message: str) -> None:
        self.counts[kind] = self.counts.get(kind, 0) + 1
        if self.counts[kind] <= MOST_EXAMPLES:
            self.examples.setdefault(kind, []).append(message)


@dataclass
class Reading:
    choices: Choices = field(default_factory=Choices)
    notes: Notes = field(default_factory=Notes)
    listener: Callable[[str], None] | None = None  # told of each note at once
    columns: Counter[str] = field(default_factory=Counter)  # those met so far
    annotators: dict[str, bool] = field(default_factory=dict)  # those met so far, and whether each is a machine
    machines: set[str] = field(default_factory=set)  # the annotators that the project knows as machines
    codebook: Codebook | None = None  # without one, `answers` pass as they are
    rebuilt: set[str] = field(default_factory=set)  # the ids of articles that were put together from their sentences
    root: str = ""  # the name of the file or folder that is being read, as the user gave it
    _said: set[tuple[Kind, str, str]] = field(default_factory=set)

    def note_once(self, kind: Kind, file: str, detail: str) -> None:
        """For what holds of a whole file."""
        if (kind, file, detail) not in self._said:
            self._said.add((kind, file, detail))
            self.note(kind, file, detail)

    def note(self, kind: Kind, place: str, detail: object) -> None:
        self.notes.add(kind, f"{place}: {detail}")
        if self.listener:
            self.listener(f"{place}: {detail}")

    def unknown_label(self, place: str, label: str) -> None:
        counts, label = self.notes.unknown_labels, label[:100]
        if label not in counts and len(counts) < MOST_EXAMPLES:
            self.note("unknown label", place, f"the label {label!r} means nothing here until you map it")
            counts[label] = 0
        if label in counts:
            counts[label] += 1


class PlacedError(SlantlabError):
    def __init__(self, place: str, problem: object) -> None:
        super().__init__(f"{place}: {problem}")


class NoArticleError(SlantlabError):
    """The record is sound, but holds no article. It is reported and the rest go on."""

    def __init__(self, kind: Kind, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


LEFT_OUT = "\0left out"  # in a record that stands for no article: the kind of note and the reason


def left_out(reason: str) -> Record:
    return {LEFT_OUT: ("refused", reason)}
