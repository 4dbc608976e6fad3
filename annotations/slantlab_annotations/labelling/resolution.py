"""The one rule that turns annotations into the labels that are trained on and exported.

Each sentence, event and edge is settled alone, by the highest rank that has a view on it: an adjudication, then
people's own decisions, then labels that came in a file without an author, then suggestions accepted untouched.
Within the rank a strict majority wins. Without one, the item stays unknown.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from enum import IntEnum
from typing import TypeVar

from slantlab_ml.document import Annotation, Document, Labels
from slantlab_ml.events.corrections import edges_by_span, indexed

FROM_FILE = "imported"

Item = TypeVar("Item", bound=Hashable)
Answer = TypeVar("Answer", bound=Hashable)


class Rank(IntEnum):
    UNTOUCHED = 0
    FILE = 1
    PERSON = 2
    ADJUDICATED = 3


def resolve(annotations: Sequence[Annotation], document: Document) -> Labels | None:
    if not annotations:
        return None
    ranked = [(made, _rank(made)) for made in annotations]
    sentences = _settle(
        (index, Rank.UNTOUCHED if index in untouched else rank, label)
        for made, rank in ranked
        for untouched in [set(made.untouched)]
        for index, label in enumerate(made.bias)
        if label is not None
    )
    events = _settle(
        (event, rank, accepted)
        for made, rank in ranked
        for accepted, spans in ((True, made.events), (False, made.rejected_events))
        for event in spans
    )
    edges = _settle((key, rank, kind) for made, rank in ranked for key, (kind, _) in edges_by_span(made).items())
    leaning = _settle((None, rank, made.leaning) for made, rank in ranked if made.leaning)

    graph = indexed(
        {event for event, (_, accepted) in events.items() if accepted},
        {key: (kind, None) for key, (_, kind) in edges.items()},
    )
    bias = [sentences[index][1] if index in sentences else None for index in range(len(document.sentences))]
    return Labels(
        bias=bias,
        untouched=sorted(index for index, (rank, _) in sentences.items() if rank == Rank.UNTOUCHED),
        biased_spans=sorted(
            {span for made in annotations for span in made.biased_spans if bias[document.sentence_at(span.start)]}
        ),
        events=graph.events,
        relations=graph.relations,
        rejected_events=sorted(event for event, (_, accepted) in events.items() if not accepted),
        leaning=leaning[None][1] if leaning else None,
    )


def _rank(annotation: Annotation) -> Rank:
    if annotation.adjudicated:
        return Rank.ADJUDICATED
    return Rank.FILE if annotation.annotator == FROM_FILE else Rank.PERSON


def _settle(votes: Iterable[tuple[Item, Rank, Answer]]) -> dict[Item, tuple[Rank, Answer]]:
    tallies: dict[Item, dict[Rank, Counter[Answer]]] = defaultdict(lambda: defaultdict(Counter))
    for item, rank, answer in votes:
        tallies[item][rank][answer] += 1
    settled = {}
    for item, by_rank in tallies.items():
        rank = max(by_rank)
        [(answer, count)] = by_rank[rank].most_common(1)
        if 2 * count > by_rank[rank].total():
            settled[item] = (rank, answer)
    return settled
