"""Everything that can be asked about an article, as one kind of thing, for code that treats all questions alike."""

from msgspec import Struct

from slantlab_ml.codebook.fields import Place, answers_to, put_answers, untouched_in
from slantlab_ml.codebook.variables import BIAS, LEANING, Codebook, Variable
from slantlab_ml.document import Annotation, Document, Labels, Span
from slantlab_ml.events.corrections import indexed
from slantlab_ml.study import resolution as rule

EVENT, EDGE = "event", "edge"
_FIRST = (BIAS, EVENT, EDGE, LEANING)


class Item(Struct, frozen=True, gc=False):
    """It is named by spans of the text, which stay the same when other sentences are split or merged."""

    variable: str  # its name, or else EVENT or EDGE
    spans: tuple[Span, ...] = ()  # the sentence, the event, or the edge's two events; none for the whole article
    family: str = ""  # of an edge

    @property
    def is_of_the_graph(self) -> bool:
        return self.variable in (EVENT, EDGE)

    @property
    def sentence(self) -> Span | None:
        return self.spans[0] if self.spans and not self.is_of_the_graph else None

    def order(self) -> tuple[int, tuple[Span, ...], str, str]:
        rank = _FIRST.index(self.variable) if self.variable in _FIRST else len(_FIRST)
        return rank, self.spans, self.variable, self.family


Answers = dict[Item, str]


def item_at(variable: Variable, place: Place, document: Document) -> Item:
    return Item(variable.name, () if place is None else (document.sentences[place],))


def answers_of(labels: Labels, document: Document, codebook: Codebook) -> Answers:
    """Without free text, which nobody rules on."""
    answers = {
        item_at(variable, place, document): answer
        for variable in codebook.coded
        for place, answer in answers_to(variable, labels).items()
    }
    return answers | _graph_answers(labels)


def untouched_items(labels: Labels, document: Document, codebook: Codebook) -> list[Item]:
    return [
        item_at(variable, index, document) for variable in codebook.coded for index in untouched_in(variable, labels)
    ]


def settled_answers(annotations: list[Annotation], document: Document, codebook: Codebook) -> dict[Item, str | None]:
    """What each item that anyone answered comes to. `None` is a tie."""
    results = {item: result.answer for item, result in rule.settle(annotations, _graph_answers).items()}
    for variable in codebook.coded:
        for place, result in rule.settle_variable(annotations, variable).items():
            results[item_at(variable, place, document)] = result.answer
    return results


def ruling_of(answers: Answers, document: Document, codebook: Codebook, annotator: str = rule.REVIEWER) -> Annotation:
    """An adjudication that gives these answers. To rule on an edge is to accept its events."""
    ruling = Annotation(annotator=annotator, adjudicated=True)
    for variable in codebook.coded:
        own = {
            document.sentence_at(item.sentence.start) if item.sentence else None: answer
            for item, answer in answers.items()
            if item.variable == variable.name
        }
        put_answers(variable, ruling, own, len(document.sentences))

    of_the_graph = {item: answer for item, answer in answers.items() if item.is_of_the_graph}
    rejected = {item.spans[0] for item, answer in of_the_graph.items() if answer == rule.NO_EVENT}
    events = {event for item in of_the_graph for event in item.spans} - rejected
    edges = [(item, answer) for item, answer in of_the_graph.items() if item.variable == EDGE]
    graph = indexed(events, {(item.spans[0], item.spans[1], item.family): (answer, None) for item, answer in edges})
    ruling.events, ruling.relations, ruling.rejected_events = graph.events, graph.relations, sorted(rejected)
    return ruling


def _graph_answers(labels: Labels) -> Answers:
    answers = {Item(EVENT, (event,)): answer for event, answer in rule.event_answers(labels).items()}
    return answers | {Item(EDGE, key[:2], key[2]): answer for key, answer in rule.edge_answers(labels).items()}
