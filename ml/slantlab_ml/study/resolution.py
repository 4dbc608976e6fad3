"""The one rule that turns annotations into the labels that are trained on and exported.

Each sentence, event and edge is settled alone, by the highest rank that has a view on it: an adjudication, then
people's own decisions, then labels that came in a file without an author, then suggestions accepted untouched.
Within the rank a strict majority wins. Without one, the item stays unknown.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from msgspec import UNSET

from slantlab_ml.document import Annotation, Document, Labels, Origin, Provenance, Span, Tally
from slantlab_ml.events.corrections import EdgeKey, edges_by_span, indexed

FROM_FILE, REVIEWER = "imported", "adjudication"  # the authors of labels that are no one person's view
BIASED, NOT_BIASED, NOT_CONTENT = "biased", "not biased", "not content"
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
    return bool(sentence_answers(labels) or event_answers(labels) or labels.leaning or labels.unsure)


def sentence_answers(labels: Labels) -> dict[int, str]:
    decided = {index: BIASED if label else NOT_BIASED for index, label in enumerate(labels.bias) if label is not None}
    return decided | dict.fromkeys(labels.not_content, NOT_CONTENT)


def event_answers(labels: Labels) -> dict[Span, str]:
    return dict.fromkeys(labels.events, EVENT) | dict.fromkeys(labels.rejected_events, NO_EVENT)


def edge_answers(labels: Labels) -> dict[EdgeKey, str]:
    return {key: kind for key, (kind, _) in edges_by_span(labels).items()}


def leaning_answers(labels: Labels) -> dict[None, str]:
    return {None: labels.leaning} if labels.leaning else {}


def resolve(annotations: Sequence[Annotation], document: Document) -> Labels | None:
    if not annotations:
        return None
    count = len(document.sentences)
    sentences = settle(annotations, sentence_answers, lambda made: made.untouched)
    voices = settle(annotations, lambda made: {i: str(q) for i, q in enumerate(made.quoted) if q is not None})
    events = settle(annotations, event_answers)
    edges = settle(annotations, edge_answers)
    leaning = settle(annotations, leaning_answers).get(None)

    graph = indexed(
        {event for event, settled in events.items() if settled.answer == EVENT},
        {key: (settled.answer, None) for key, settled in edges.items() if settled.answer},
    )
    answers = [sentences[index].answer if index in sentences else None for index in range(count)]
    bias = [answer == BIASED if answer in (BIASED, NOT_BIASED) else None for answer in answers]
    quoted = {index: settled.answer == "True" for index, settled in voices.items() if settled.answer}
    spans = {span for made in annotations for span in made.biased_spans if bias[document.sentence_at(span.start)]}
    return Labels(
        bias=bias,
        untouched=[i for i, label in enumerate(bias) if label is not None and sentences[i].tally.origin == "untouched"],
        unsure=sorted({index for made in annotations for index in made.unsure if index not in sentences}),
        not_content=[index for index, answer in enumerate(answers) if answer == NOT_CONTENT],
        quoted=[quoted.get(index) for index in range(count)] if quoted else [],
        biased_spans=sorted(spans),
        events=graph.events,
        relations=graph.relations,
        rejected_events=sorted(event for event, settled in events.items() if settled.answer == NO_EVENT),
        leaning=leaning.answer if leaning else None,
        provenance=Provenance(
            [sentences[index].tally if index in sentences else None for index in range(count)],
            [edges[key].tally for key in edges_by_span(graph)],
            leaning.tally if leaning else None,
            sum(settled.answer is None for settled in edges.values()),
            any(made.suggestions_shown for made in annotations) or UNSET,
        ),
    )


def _origin(annotation: Annotation) -> Origin:
    if annotation.adjudicated:
        return "adjudicated"
    return "imported" if annotation.annotator == FROM_FILE else "assisted" if annotation.suggestions_shown else "blind"


def settle(
    annotations: Sequence[Annotation],
    answers: Callable[[Annotation], dict[Item, str]],
    untouched: Callable[[Annotation], Collection[Item]] = lambda made: (),
) -> dict[Item, Settled]:
    return {item: _winner(cast) for item, cast in votes_on(annotations, answers, untouched).items()}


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


def _winner(votes: list[Vote]) -> Settled:
    """The tally has the votes that decided it or, for an adjudication, those that the reviewer chose among."""
    counted = deciding(votes)
    tally = Counter(vote.answer for vote in counted)
    [(answer, count)] = tally.most_common(1)
    if 2 * count <= len(counted):
        return Settled(None, Tally(dict(tally)))
    origin = min(vote.origin for vote in counted if vote.answer == answer)  # "assisted" sorts before "blind"
    if origin == "adjudicated":
        tally = Counter(vote.answer for vote in votes if vote.origin != "adjudicated")
    return Settled(answer, Tally(dict(tally), origin))
