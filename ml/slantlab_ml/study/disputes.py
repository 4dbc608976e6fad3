"""Where people's annotations of one article differ."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from slantlab_ml.document import Annotation, Labels, Span
from slantlab_ml.study.resolution import edge_answers, event_answers, leaning_answers, people_of, sentence_answers

Item = TypeVar("Item", bound=Hashable)


@dataclass(frozen=True)
class Dispute:
    kind: Literal["sentence", "event", "edge", "leaning"]
    answers: dict[str, str]  # by annotator
    sentence: int | None = None
    events: tuple[Span, ...] = ()
    family: str = ""


def disputes(annotations: Sequence[Annotation]) -> list[Dispute]:
    people = people_of(annotations)

    def differing(answers: Callable[[Labels], dict[Item, str]]) -> list[tuple[Item, dict[str, str]]]:
        given: dict[Item, dict[str, str]] = {}
        for made in people:
            for item, answer in answers(made).items():
                given.setdefault(item, {})[made.annotator] = answer
        return [(item, views) for item, views in given.items() if len(set(views.values())) > 1]

    events, edges = differing(event_answers), differing(edge_answers)
    return [
        *(Dispute("sentence", views, sentence=index) for index, views in sorted(differing(sentence_answers))),
        *(Dispute("event", views, events=(event,)) for event, views in sorted(events)),
        *(Dispute("edge", views, events=key[:2], family=key[2]) for key, views in sorted(edges)),
        *(Dispute("leaning", views) for _, views in differing(leaning_answers)),
    ]
