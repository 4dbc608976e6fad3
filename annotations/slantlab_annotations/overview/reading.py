"""A document laid out for a person to read: each sentence with its score, its label and its edges."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from slantlab_annotations.maps.story import Edge
from slantlab_ml.codebook.answers import not_asked
from slantlab_ml.codebook.fields import Place, answers_to, predicted_answers, tallies_of
from slantlab_ml.codebook.kinds import NONE_OF_THESE
from slantlab_ml.codebook.variables import BIASED, Codebook, Variable
from slantlab_ml.document import Document, Tally
from slantlab_ml.quotations import quoted_sentences

_KINDS = {"lexical": "loaded wording", "informational": "selected information"}
_DIRECTIONS = {"positive": "in favour of", "negative": "against"}


@dataclass
class Found:
    """A flag's reason, in the article's words."""

    kind: str
    direction: str
    target: str
    words: str


@dataclass
class Answered:
    """One of the project's own variables, for a sentence or for the whole article."""

    variable: Variable
    people: str | None
    tally: Tally | None
    votes: str
    model: str | None


@dataclass
class Sentence:
    number: int
    start: int
    text: str
    content: bool
    quoted: bool
    score: float | None
    flagged: bool
    label: bool | None
    tally: Tally | None
    reason: Found | None = None
    edges: list[Edge] = field(default_factory=list)
    answers: list[Answered] = field(default_factory=list)
    machines: list[str] = field(default_factory=list)

    @property
    def votes(self) -> str:
        return _votes(self.tally, str)


def _votes(tally: Tally | None, worded: Callable[[str], str]) -> str:
    """Each count with its answer, the largest first, unless everyone gave the answer that stands."""
    if not tally or (len(tally.votes) < 2 and tally.origin != "adjudicated"):
        return ""
    ranked = sorted(tally.votes.items(), key=lambda vote: (-vote[1], vote[0]))
    return ", ".join(f"{count} {worded(answer)}" for answer, count in ranked)


def answers_in(document: Document, codebook: Codebook) -> dict[Place, list[Answered]]:
    """On a sentence, the model is quoted only where it finds something, and where the question can apply."""
    found, labels = defaultdict(list), document.known
    for variable in codebook.variables:
        people, tallies = answers_to(variable, labels), tallies_of(variable, labels)
        model = predicted_answers(variable, document.prediction) if document.prediction else {}
        model = {place: own for place, own in model.items() if place is None or own != NONE_OF_THESE}
        ruled_out = not_asked(variable, labels, codebook, len(document.sentences))
        worded = partial(variable.rules.worded, quote=document.quote)
        for place in (tallies.keys() | (() if variable.asked_if else model.keys())) - ruled_out:
            said, suggested = (own and worded(own) for own in (people.get(place), model.get(place)))
            votes = _votes(tallies.get(place), worded) if variable.rules.is_coded else ""
            found[place].append(Answered(variable, said, tallies.get(place), votes, suggested))
    return found


def said_by_machines(document: Document, codebook: Codebook) -> dict[Place, list[str]]:
    """For each outside source, its answers in words. On a sentence, only where it finds something."""
    found = defaultdict(list)
    for machine, made in (document.suggestions or {}).items():
        said = defaultdict(list)
        for variable in codebook.answerable:
            for place, answer in predicted_answers(variable, made).items():
                if variable is codebook.bias and answer == BIASED:
                    said[place].append(f"biased, {made.bias[place or 0]:.0%}")
                elif variable is not codebook.bias and (place is None or answer != NONE_OF_THESE):
                    said[place].append(f"{variable.name}: {variable.rules.worded(answer, document.quote)}")
        for place, answers in said.items():
            found[place].append(f"{machine} says {'; '.join(answers)}")
    return found


def sentences_of(
    document: Document, edges: list[Edge], answers: dict[Place, list[Answered]], machines: dict[Place, list[str]]
) -> list[Sentence]:
    prediction, labels = document.prediction, document.known
    content, quoted = set(document.content_sentences), quoted_sentences(document, labels)
    scores: list[float] = prediction.bias if prediction else []
    flags = prediction.flags if prediction and scores else [False] * len(document.sentences)
    rows = [
        Sentence(
            index + 1,
            span.start,
            document.quote(span),
            index in content,
            quoted[index],
            scores[index] if scores and index in content else None,
            flags[index],
            labels.bias[index] if labels.bias else None,
            labels.provenance.bias[index] if labels.provenance else None,
        )
        for index, span in enumerate(document.sentences)
    ]
    for reason in prediction.reasons if prediction else []:
        if (row := rows[document.sentence_at(reason.start)]).flagged:
            target = document.quote(reason.target) if reason.target else ""
            row.reason = Found(_KINDS[reason.type], _DIRECTIONS[reason.polarity], target, document.quote(reason))
    for index, row in enumerate(rows):
        row.answers = answers.get(index, [])
        row.machines = machines.get(index, [])
    for edge in edges:
        rows[edge.source.sentence].edges.append(edge)
    return rows
