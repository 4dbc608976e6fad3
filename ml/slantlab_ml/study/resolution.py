"""The one rule that turns annotations into the labels that are trained on and exported.

Each answer, event and edge is settled alone, by the highest rank that has a view on it: an adjudication, then
people's own decisions, then labels that came in a file without an author, then suggestions accepted untouched.
Within the rank a strict majority wins. Without one, the item stays unknown.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from msgspec import UNSET

from slantlab_ml.codebook.answers import drop_unasked
from slantlab_ml.codebook.fields import Place, answers_to, put_answers, put_tallies, untouched_in
from slantlab_ml.codebook.kinds import strict_majority
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.document import Annotation, Document, Labels, Origin, Provenance, Span, Tally
from slantlab_ml.events.corrections import EdgeKey, edges_by_span, indexed

FROM_FILE, REVIEWER = "imported", "adjudication"  # the authors of labels that are no one person's view
EVENT, NO_EVENT = "event", "no event"
_RANKS: dict[Origin, int] = {"untouched": 0, "imported": 1, "assisted": 2, "blind": 2, "adjudicated": 3}
_REVIEWERS_RANK = 4  # above an adjudication that came in a file

Item = TypeVar("Item", bound=Hashable)


class Vote(NamedTuple):
    rank: int
    origin: Origin
    answer: str


@dataclass(frozen=True)
class Settled:
    answer: str | None
    tally: Tally


def people_of(annotations: Iterable[Annotation]) -> list[Annotation]:
    """The annotations that are someone's own view, rather than a settling of others'."""
    return [made for made in annotations if not made.adjudicated and made.annotator != FROM_FILE]


def has_labels(labels: Labels) -> bool:
    about_sentences = any(label is not None for label in labels.bias) or labels.not_content or labels.unsure
    return bool(about_sentences or event_answers(labels) or labels.leaning or labels.answers)


def event_answers(labels: Labels) -> dict[Span, str]:
    return dict.fromkeys(labels.events, EVENT) | dict.fromkeys(labels.rejected_events, NO_EVENT)


def edge_answers(labels: Labels) -> dict[EdgeKey, str]:
    return {key: kind for key, (kind, _) in edges_by_span(labels).items()}


def resolve(annotations: Sequence[Annotation], document: Document, codebook: Codebook) -> Labels | None:
    if not annotations:
        return None
    provenance = Provenance([], [], None, assisted=any(made.suggestions_shown for made in annotations) or UNSET)
    labels, count = Labels(provenance=provenance), len(document.sentences)
    for variable in codebook.everything:
        settled = settle_variable(annotations, variable)
        answers = {place: result.answer for place, result in settled.items() if result.answer}
        untouched = [place for place in answers if place is not None and settled[place].tally.origin == "untouched"]
        put_answers(variable, labels, answers, count, untouched)
        put_tallies(variable, provenance, {place: result.tally for place, result in settled.items()}, count)
    drop_unasked(labels, codebook, count)
    _add_details_of_bias(labels, provenance, annotations, document)
    _add_graph(labels, provenance, annotations)
    return labels


def settle_variable(annotations: Sequence[Annotation], variable: Variable) -> dict[Place, Settled]:
    return settle(annotations, partial(answers_to, variable), partial(untouched_in, variable), variable.rules.majority)


def _add_details_of_bias(
    labels: Labels, provenance: Provenance, annotations: Sequence[Annotation], document: Document
) -> None:
    voices = settle(annotations, lambda made: {i: str(q) for i, q in enumerate(made.quoted) if q is not None})
    quoted = {index: settled.answer == "True" for index, settled in voices.items() if settled.answer}
    labels.quoted = [quoted.get(index) for index in range(len(labels.bias))] if quoted else []
    labels.unsure = sorted({index for made in annotations for index in made.unsure if not provenance.bias[index]})
    spans = {span for made in annotations for span in made.biased_spans}
    labels.biased_spans = sorted(span for span in spans if labels.bias[document.sentence_at(span.start)])


def _add_graph(labels: Labels, provenance: Provenance, annotations: Sequence[Annotation]) -> None:
    events, edges = settle(annotations, event_answers), settle(annotations, edge_answers)
    graph = indexed(
        {event for event, settled in events.items() if settled.answer == EVENT},
        {key: (settled.answer, None) for key, settled in edges.items() if settled.answer},
    )
    labels.events, labels.relations = graph.events, graph.relations
    labels.rejected_events = sorted(event for event, settled in events.items() if settled.answer == NO_EVENT)
    provenance.relations = [edges[key].tally for key in edges_by_span(graph)]
    provenance.tied_relations = sum(settled.answer is None for settled in edges.values())


def _origin(annotation: Annotation) -> Origin:
    if annotation.adjudicated:
        return "adjudicated"
    return "imported" if annotation.annotator == FROM_FILE else "assisted" if annotation.suggestions_shown else "blind"


def settle(
    annotations: Sequence[Annotation],
    answers: Callable[[Annotation], dict[Item, str]],
    untouched: Callable[[Annotation], Collection[Item]] = lambda made: (),
    majority: Callable[[Sequence[str]], str | None] = strict_majority,
) -> dict[Item, Settled]:
    return {item: _winner(cast, majority) for item, cast in votes_on(annotations, answers, untouched).items()}


def votes_on(
    annotations: Sequence[Annotation],
    answers: Callable[[Annotation], dict[Item, str]],
    untouched: Callable[[Annotation], Collection[Item]] = lambda made: (),
) -> dict[Item, list[Vote]]:
    votes: dict[Item, list[Vote]] = defaultdict(list)
    for made in annotations:
        origin = _origin(made)
        rank = _REVIEWERS_RANK if made.adjudicated and made.annotator == REVIEWER else _RANKS[origin]
        left_alone = set(untouched(made))
        for item, answer in answers(made).items():
            if item in left_alone:
                votes[item].append(Vote(_RANKS["untouched"], "untouched", answer))
            else:
                votes[item].append(Vote(rank, origin, answer))
    return votes


def deciding(votes: list[Vote]) -> list[Vote]:
    """Those of the highest rank."""
    highest = max(vote.rank for vote in votes)
    return [vote for vote in votes if vote.rank == highest]


def _winner(votes: list[Vote], majority: Callable[[Sequence[str]], str | None]) -> Settled:
    """The tally has the votes that decided it or, for an adjudication, those that the reviewer chose among."""
    counted = deciding(votes)
    tally = Counter(vote.answer for vote in counted)
    answer = counted[0].answer if len(tally) == 1 else majority([vote.answer for vote in counted])
    if answer is None:
        return Settled(None, Tally(dict(tally)))
    # A majority on several options may be put together from answers of which none is the whole of it.
    behind_it = [vote for vote in counted if vote.answer == answer] or counted
    origin = min(vote.origin for vote in behind_it)  # "assisted" sorts before "blind"
    if origin == "adjudicated":
        tally = Counter(vote.answer for vote in votes if vote.origin != "adjudicated")
    return Settled(answer, Tally(dict(tally), origin))
