"""How far a machine agrees with people's blind answers, beside how far people agree with each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.document import Annotation, Document, Suggested
from slantlab_ml.study.agreement import alpha_of_pairs, same_answers
from slantlab_ml.study.blind import blind_annotations
from slantlab_ml.study.compared import Compared
from slantlab_ml.study.figure import Comparison, Match
from slantlab_ml.suggesters.answers import as_annotation


@dataclass(frozen=True)
class Judged:
    """An article's blind answers, and each source's."""

    people: Compared
    sources: dict[str, Annotation]

    @classmethod
    def of(cls, document: Document, sources: dict[str, Suggested], codebook: Codebook) -> "Judged | None":
        """A ruling is nobody's own view, so it stands in only where the article has no other."""
        blind = blind_annotations(document, codebook)
        people = [made for made in blind if not made.adjudicated] or blind
        if not people:
            return None
        compared = Compared(people, document.sentences, frozenset(document.furniture))
        return cls(
            compared, {name: as_annotation(made, len(document.sentences), codebook) for name, made in sources.items()}
        )

    def pairs(self, source: str | None) -> Iterator[Compared]:
        people = self.people.people
        if source is None:
            yield from (self.people.among([one, other]) for n, one in enumerate(people) for other in people[:n])
        elif source in self.sources:
            yield from (self.people.among([self.sources[source], person]) for person in people)


def comparisons(articles: Sequence[Judged], sources: Sequence[str], codebook: Codebook) -> list[Comparison]:
    """A machine is set against each person in turn, as people are against each other."""
    found = []
    for variable in codebook.answerable:
        matches = [_match(variable, source, articles) for source in (None, *sources)]
        if with_labels := [match for match in matches[1:] if match.alpha.articles]:
            found.append(Comparison(variable.name, [matches[0], *with_labels]))
    return found


def _match(variable: Variable, source: str | None, articles: Sequence[Judged]) -> Match:
    pairs = [list(article.pairs(source)) for article in articles]
    return Match(source, alpha_of_pairs(variable, pairs), same_answers(variable, pairs))
