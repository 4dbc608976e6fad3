"""What agreement is taken on: each person's own view of an article, blind where there is one."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product

from slantlab_ml.codebook.fields import Place, decided_answers
from slantlab_ml.codebook.kinds import NONE_OF_THESE
from slantlab_ml.codebook.variables import Variable
from slantlab_ml.document import Annotation, Document, Span
from slantlab_ml.study.resolution import people_of


@dataclass(frozen=True)
class Compared:
    people: list[Annotation]
    sentences: list[Span]
    furniture: frozenset[int] = frozenset()

    @classmethod
    def of(cls, document: Document) -> "Compared":
        people = [made.independent for made in people_of(document.annotations)]
        return cls(people, document.sentences, frozenset(document.furniture))

    def among(self, people: list[Annotation]) -> "Compared":
        return replace(self, people=people)

    def shared(self, variable: Variable) -> dict[Place, list[str]]:
        """The answers wherever several people gave one. Those who leave a suggestion untouched agree on nothing."""
        given = defaultdict(list)
        for made in self.people:
            for place, answer in decided_answers(variable, made).items():
                given[place].append(answer)
        return {place: answers for place, answers in given.items() if len(answers) > 1 and place not in self.furniture}

    def confusions(self, variable: Variable) -> Counter[tuple[str, str]]:
        """How often one person chose the first option and another the second. Each pair is in alphabetical order."""
        pairs = (pair for answers in self.shared(variable).values() for pair in combinations(answers, 2))
        return Counter(options for pair in pairs for options in _matched(variable, *pair))


def _matched(variable: Variable, one: str, other: str) -> Iterator[tuple[str, str]]:
    """An option that only one of the two chose is set against whatever only the other did, or against none."""
    first, second = (set(variable.rules.options_in(answer)) for answer in (one, other))
    yield from ((option, option) for option in first & second)
    if first != second or not first:
        for pair in product(first - second or [NONE_OF_THESE], second - first or [NONE_OF_THESE]):
            yield min(pair), max(pair)
