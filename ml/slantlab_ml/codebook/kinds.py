"""All that differs between kinds of variable: an answer's shape, the majority, and the distance between two.

A *value* is what JSON holds for one article or sentence. An *answer* is the same as one string, so that votes can be
counted and compared without knowing their kind.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, ClassVar, NamedTuple

from slantlab_ml.document import Span
from slantlab_ml.errors import SlantlabError

NONE_OF_THESE = "none of these"  # the answer whose value is an empty list
SEPARATOR = "; "  # between the options of one answer
LONGEST_TEXT = 2000
MOST_MARKS = 100  # in a sentence

Spelling = Callable[[Any], str]  # gives the option that a file or a request means, or raises


def strict_majority(answers: Sequence[str]) -> str | None:
    [(answer, count)] = Counter(answers).most_common(1)
    return answer if 2 * count > len(answers) else None


class Kind:
    """One of several options. The other kinds change what they must."""

    is_coded: ClassVar = True  # its answers can be compared, counted and learnt
    is_exclusive: ClassVar = True  # an answer has exactly one option
    is_ordered: ClassVar = False

    def __init__(self, options: Sequence[str]) -> None:
        self.options = list(options)

    def checked(self, value: Any, spelling: Spelling, sentence: Span | None) -> Any:
        """The value in the codebook's own spelling and order. `None` if it says nothing."""
        return spelling(value)

    def answer(self, value: Any) -> str:
        return str(value)

    def value(self, answer: str) -> Any:
        return answer

    def named_in(self, value: Any) -> list[str]:
        return [value]

    def options_in(self, answer: str) -> list[str]:
        return self.named_in(self.value(answer))

    def likeliest(self, probabilities: Mapping[str, float]) -> list[str]:
        return [max(probabilities, key=probabilities.__getitem__)]

    def worded(self, answer: str, quote: Callable[[Span], str]) -> str:
        """For a person to read."""
        return answer

    def majority(self, answers: Sequence[str]) -> str | None:
        """`None` is a tie."""
        return strict_majority(answers)

    def ratings(self, answers: Sequence[str], sentence: Span | None) -> Iterator[tuple[int, Sequence[str]]]:
        """Several people's answers to one item as units of Krippendorff's alpha, each with how often it occurs."""
        yield 1, answers

    def distance(self, first: str, second: str, frequencies: Mapping[str, float]) -> float:
        """Krippendorff's squared difference."""
        return float(first != second)

    def merged(self, answers: Sequence[str]) -> str | None:
        """What the answers on neighbouring sentences say of the sentence that they make together."""
        return answers[0] if len(set(answers)) == 1 else None

    def within(self, answer: str, part: Span) -> str | None:
        """What an answer on a sentence says of a part of it. `None` if that is open."""
        return None


class Scale(Kind):
    is_ordered = True

    @cached_property
    def _own_numbers(self) -> dict[str, float]:
        try:
            return {option: float(option.replace("−", "-")) for option in self.options}
        except ValueError:
            return {}

    @property
    def has_own_numbers(self) -> bool:
        """Whether each option is named by a number."""
        numbers = set(self._own_numbers.values())
        return len(numbers) == len(self.options) and all(abs(number) < 1e9 for number in numbers)

    @property
    def numbers(self) -> dict[str, float]:
        """The options' own, or else counting from 1."""
        counted = {option: float(place) for place, option in enumerate(self.options, 1)}
        return self._own_numbers if self.has_own_numbers else counted

    def distance(self, first: str, second: str, frequencies: Mapping[str, float]) -> float:
        """The ordinal one: by how many ratings lie between the two."""
        low, high = sorted(map(self.options.index, (first, second)))
        between = sum(frequencies.get(option, 0) for option in self.options[low : high + 1])
        return (between - (frequencies[first] + frequencies[second]) / 2) ** 2


class Many(Kind):
    is_exclusive = False

    def checked(self, value: Any, spelling: Spelling, sentence: Span | None) -> Any:
        chosen = set(map(spelling, value if isinstance(value, list) else [value]))
        return [option for option in self.options if option in chosen]

    def answer(self, value: Any) -> str:
        return SEPARATOR.join(value) or NONE_OF_THESE

    def value(self, answer: str) -> Any:
        return [] if answer == NONE_OF_THESE else answer.split(SEPARATOR)

    def named_in(self, value: Any) -> list[str]:
        return list(value)

    def likeliest(self, probabilities: Mapping[str, float]) -> list[str]:
        return [option for option in self.options if probabilities.get(option, 0) > 0.5]

    def majority(self, answers: Sequence[str]) -> str | None:
        """Each option is voted on alone."""
        votes = Counter(option for answer in answers for option in self.options_in(answer))
        if any(2 * count == len(answers) for count in votes.values()):
            return None
        return self.answer([option for option in self.options if 2 * votes[option] > len(answers)])

    def distance(self, first: str, second: str, frequencies: Mapping[str, float]) -> float:
        return masi_distance(set(first.split(SEPARATOR)), set(second.split(SEPARATOR)))

    def merged(self, answers: Sequence[str]) -> str | None:
        chosen = {option for answer in answers for option in self.options_in(answer)}
        return self.answer([option for option in self.options if option in chosen])


def masi_distance(first: set[str], second: set[str]) -> float:
    """Jaccard's overlap, counted for less where neither set holds the other (Passonneau, 2006)."""
    if first == second:
        return 0.0
    monotonicity = 2 / 3 if first < second or second < first else 1 / 3
    return 1 - monotonicity * len(first & second) / len(first | second)


class Text(Kind):
    is_coded = False

    def checked(self, value: Any, spelling: Spelling, sentence: Span | None) -> Any:
        if isinstance(value, list | dict) or len(str(value)) > LONGEST_TEXT:
            raise SlantlabError(f"it takes a text of up to {LONGEST_TEXT:,} characters")
        return str(value).strip() or None

    def named_in(self, value: Any) -> list[str]:
        return []

    def majority(self, answers: Sequence[str]) -> str | None:
        """Nobody's words are outvoted."""
        return "\n".join(sorted(set(answers)))[:LONGEST_TEXT]

    def merged(self, answers: Sequence[str]) -> str | None:
        return self.majority(answers)


class Mark(NamedTuple):
    start: int
    end: int
    value: str


class Marks(Many):
    """A span variable. Its value for a sentence lists the words that are marked in it, each with an option."""

    def checked(self, value: Any, spelling: Spelling, sentence: Span | None) -> Any:
        if not isinstance(value, list) or len(value) > MOST_MARKS or not all(map(_looks_like_a_mark, value)):
            raise SlantlabError(f"a sentence takes a list of up to {MOST_MARKS} marks, each with start, end and value")
        marks = {Mark(mark["start"], mark["end"], spelling(mark["value"])) for mark in value}
        for mark in marks if sentence else ():
            if sentence and not sentence.start <= mark.start < mark.end <= sentence.end:
                raise SlantlabError(f"the mark from {mark.start} to {mark.end} is empty or outside its sentence")
        return [mark._asdict() for mark in sorted(marks)]

    def answer(self, value: Any) -> str:
        return self._of([Mark(**mark) for mark in value])

    def value(self, answer: str) -> Any:
        return [mark._asdict() for mark in self.marks_in(answer)]

    def marks_in(self, answer: str) -> list[Mark]:
        return [] if answer == NONE_OF_THESE else [Mark(*mark) for mark in json.loads(answer)]

    def named_in(self, value: Any) -> list[str]:
        return list(dict.fromkeys(mark["value"] for mark in value))

    def worded(self, answer: str, quote: Callable[[Span], str]) -> str:
        marks = [f"{mark.value}: “{quote(Span(mark.start, mark.end))}”" for mark in self.marks_in(answer)]
        return SEPARATOR.join(marks) or NONE_OF_THESE

    def majority(self, answers: Sequence[str]) -> str | None:
        """Overlapping marks of one option are voted on together, and keep the characters that most people marked."""
        voters = len(answers)
        placed = sorted((mark.value, mark, voter) for voter, own in enumerate(answers) for mark in self.marks_in(own))
        kept = []
        for option, marks in groupby(placed, lambda row: row[0]):
            for cluster in _overlapping([(mark, voter) for _, mark, voter in marks]):
                support = len({voter for _, voter in cluster})
                if 2 * support == voters:
                    return None
                if 2 * support > voters:
                    kept.append(Mark(*_most_marked(cluster, voters), option))
        return self._of(kept)

    def ratings(self, answers: Sequence[str], sentence: Span | None) -> Iterator[tuple[int, Sequence[str]]]:
        """Each character is a unit, so that two marks agree as far as they overlap."""
        assert sentence
        people = list(map(self.marks_in, answers))
        cuts = {sentence.start, sentence.end, *(edge for marks in people for mark in marks for edge in mark[:2])}
        for start, end in pairwise(sorted(cuts)):
            covering = ({mark.value for mark in marks if mark.start <= start < mark.end} for marks in people)
            yield end - start, [SEPARATOR.join(sorted(options)) or NONE_OF_THESE for options in covering]

    def merged(self, answers: Sequence[str]) -> str | None:
        return self._of([mark for answer in answers for mark in self.marks_in(answer)])

    def within(self, answer: str, part: Span) -> str | None:
        cut = (Mark(max(m.start, part.start), min(m.end, part.end), m.value) for m in self.marks_in(answer))
        return self._of([mark for mark in cut if mark.start < mark.end])

    def _of(self, marks: Sequence[Mark]) -> str:
        return json.dumps(sorted(set(marks)), ensure_ascii=False) if marks else NONE_OF_THESE


class NotedMarks(Marks):
    """Marked words, each with free text in place of an option."""

    is_coded = False

    def checked(self, value: Any, spelling: Spelling, sentence: Span | None) -> Any:
        return super().checked(value, lambda note: Text(()).checked(note, spelling, sentence) or "", sentence)

    def named_in(self, value: Any) -> list[str]:
        return []

    def majority(self, answers: Sequence[str]) -> str | None:
        return self.merged(answers)


def _looks_like_a_mark(mark: Any) -> bool:
    is_whole = isinstance(mark, dict) and mark.keys() == set(Mark._fields)
    return is_whole and type(mark["start"]) is int and type(mark["end"]) is int


def _overlapping(marks: list[tuple[Mark, int]]) -> list[list[tuple[Mark, int]]]:
    """The marks, which are in text order, in runs that overlap."""
    clusters: list[list[tuple[Mark, int]]] = []
    reached = -1
    for mark, voter in marks:
        if mark.start >= reached:
            clusters.append([])
        clusters[-1].append((mark, voter))
        reached = max(reached, mark.end)
    return clusters


def _most_marked(cluster: list[tuple[Mark, int]], voters: int) -> tuple[int, int]:
    """From the first to the last character that a majority marked, or else all that anyone did."""
    pieces = list(pairwise(sorted({edge for mark, _ in cluster for edge in mark[:2]})))
    agreed = [
        (start, end)
        for start, end in pieces
        if 2 * len({voter for mark, voter in cluster if mark.start <= start < mark.end}) > voters
    ] or pieces
    return agreed[0][0], agreed[-1][1]


def kind_for(unit: str, kind: str, options: Sequence[str]) -> Kind:
    if unit == "span":
        return NotedMarks(options) if kind == "text" else Marks(options)
    return {"one": Kind, "many": Many, "scale": Scale, "text": Text}[kind](options)
