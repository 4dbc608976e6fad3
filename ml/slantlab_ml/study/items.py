"""Everything that can be asked about an article, as one kind of thing, for code that treats all questions alike."""

from typing import Literal

from msgspec import Struct

from slantlab_ml.document import Annotation, Document, Labels, Span
from slantlab_ml.events.corrections import indexed
from slantlab_ml.study import resolution as rule

Kind = Literal["sentence", "event", "edge", "leaning"]
_KINDS: tuple[Kind, ...] = ("sentence", "event", "edge", "leaning")


class Item(Struct, frozen=True, gc=False):
    """It is named by spans of the text, which stay the same when other sentences are split or merged."""

    kind: Kind
    spans: tuple[Span, ...] = ()  # the sentence, the event, or the edge's two events
    family: str = ""  # of an edge

    def order(self) -> tuple[int, tuple[Span, ...], str]:
        return _KINDS.index(self.kind), self.spans, self.family

    def __str__(self) -> str:
        return " ".join([self.kind, *(f"{span.start}-{span.end}" for span in self.spans), self.family]).strip()


LEANING = Item("leaning")
Answers = dict[Item, str]


def sentence_item(document: Document, index: int) -> Item:
    return Item("sentence", (document.sentences[index],))


def answers_of(labels: Labels, document: Document) -> Answers:
    answers = {sentence_item(document, index): answer for index, answer in rule.sentence_answers(labels).items()}
    answers |= {Item("event", (event,)): answer for event, answer in rule.event_answers(labels).items()}
    answers |= {Item("edge", key[:2], key[2]): answer for key, answer in rule.edge_answers(labels).items()}
    return answers | ({LEANING: labels.leaning} if labels.leaning else {})


def settled_answers(annotations: list[Annotation], document: Document) -> dict[Item, str | None]:
    """What each item that anyone answered comes to. `None` is a tie."""
    settled = rule.settle(
        annotations,
        lambda made: answers_of(made, document),
        lambda made: [sentence_item(document, index) for index in made.untouched],
    )
    return {item: result.answer for item, result in settled.items()}


def ruling_of(answers: Answers, document: Document, annotator: str = rule.REVIEWER) -> Annotation:
    """An adjudication that gives these answers. To rule on an edge is to accept its events."""
    ruling = Annotation(annotator=annotator, adjudicated=True, bias=[None] * len(document.sentences))
    for item, answer in answers.items():
        if item.kind == "sentence":
            index = document.sentence_at(item.spans[0].start)
            if answer == rule.NOT_CONTENT:
                ruling.not_content.append(index)
            else:
                ruling.bias[index] = answer == rule.BIASED
    ruling.not_content.sort()
    ruling.leaning = answers.get(LEANING)

    of_the_graph = {item: answer for item, answer in answers.items() if item.kind in ("event", "edge")}
    rejected = {item.spans[0] for item, answer in of_the_graph.items() if answer == rule.NO_EVENT}
    events = {event for item in of_the_graph for event in item.spans} - rejected
    edges = [(item, answer) for item, answer in of_the_graph.items() if item.kind == "edge"]
    graph = indexed(events, {(item.spans[0], item.spans[1], item.family): (answer, None) for item, answer in edges})
    ruling.events, ruling.relations, ruling.rejected_events = graph.events, graph.relations, sorted(rejected)
    return ruling
