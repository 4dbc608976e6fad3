"""What a version is scored on: the event graph, and each variable that has a head."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from slantlab_ml.codebook.fields import content_answers, predicted_answers, put_answers, untouched_in
from slantlab_ml.codebook.variables import BIAS, BIASED, LEANING, Codebook, Variable
from slantlab_ml.document import Document, Labels, Prediction
from slantlab_ml.events.corrections import edges_by_span
from slantlab_ml.events.key_relations import event_clusters
from slantlab_ml.relations import NONE, inverse

Pairs = list[tuple[str, str]]  # predicted and true, for each item of an article that a person decided


@dataclass(frozen=True)
class Task:
    score: str
    learnt: str
    kept: str
    heads: tuple[str, ...]  # the first is the one that learns it
    has_labels: Callable[[Document], object]
    pairs: Callable[[Prediction, Document], Pairs]
    fewest: int  # held-out articles
    macro: bool = False

    @property
    def head(self) -> str:
        return self.heads[0]


_RELATIONS = Task(
    score="Relation F1",
    learnt="Edge labels learnt",
    kept="Key edges as before",
    heads=("extractor",),
    has_labels=lambda document: document.known.relations,
    pairs=lambda prediction, document: _edges(prediction, document),
    fewest=10,
)
_NAMES = {
    BIAS: ("Bias F1", "Sentence labels learnt", "Flags as before"),
    LEANING: ("Leaning macro F1", "Leaning labels learnt", "Leanings as before"),
}


def tasks_of(codebook: Codebook) -> list[Task]:
    return [_task(codebook.bias), _RELATIONS, *map(_task, (codebook.leaning, *codebook.learnable))]


def as_labels(prediction: Prediction, document: Document, codebook: Codebook) -> Labels:
    """A prediction's answers and key edges, as if people had given them."""
    relations = [prediction.relations[index] for index in prediction.key_relations]
    labels = Labels(events=prediction.events, relations=relations)
    for variable in codebook.coded:
        put_answers(variable, labels, predicted_answers(variable, prediction), len(document.sentences))
    labels.not_content = document.known.not_content
    return labels


def _task(variable: Variable) -> Task:
    name = variable.name
    score, learnt, kept = _NAMES.get(name, (f"“{name}”, macro F1", f"“{name}”, labels learnt", f"“{name}” as before"))
    return Task(
        score=score,
        learnt=learnt,
        kept=kept,
        heads=(name, "extractor") if name == BIAS else (name,),
        has_labels=partial(content_answers, variable),
        pairs=partial(_answers, variable),
        fewest=10 if variable.by_sentence else 20,
        macro=name != BIAS,
    )


def _answers(variable: Variable, prediction: Prediction, document: Document) -> Pairs:
    """Where several options can be chosen, each is an item of its own."""
    rules, said = variable.rules, predicted_answers(variable, prediction)
    untouched, pairs = set(untouched_in(variable, document.known)), list[tuple[str, str]]()

    def class_of(answer: str, option: str) -> str:
        return f"option {option}" if option in rules.options_in(answer) else NONE

    for place, true in content_answers(variable, document).items():
        if place in said and place not in untouched:
            if rules.is_exclusive and variable.name != BIAS:
                pairs.append((class_of(said[place], said[place]), class_of(true, true)))
            else:
                options = [BIASED] if variable.name == BIAS else rules.options
                pairs += [(class_of(said[place], option), class_of(true, option)) for option in options]
    return pairs


def _edges(prediction: Prediction, document: Document) -> Pairs:
    """A link counts whichever mentions carry it. A sampled pair is repeated for those that it stands for."""
    event_of = dict(zip(prediction.events, event_clusters(prediction), strict=True))
    links = {}
    for (first, second, family), (kind, _) in edges_by_span(prediction).items():
        links[event_of[first], event_of[second], family] = kind
        links[event_of[second], event_of[first], family] = inverse(kind)
    times = {(own.first, own.second, own.family): round(2 * own.weight) for own in document.edge_sample or ()}
    pairs = []
    for (first, second, family), (kind, _) in edges_by_span(document.known).items():
        said = links.get((event_of.get(first, -1), event_of.get(second, -1), family), NONE)
        pairs += [(said, kind)] * times.get((first, second, family), 1)
    return pairs
