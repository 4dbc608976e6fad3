"""Where people's annotations of one article differ, and which of those differences a reviewer has yet to see."""

from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Annotation, Document
from slantlab_ml.study.items import Item, answers_of, settled_answers
from slantlab_ml.study.resolution import people_of

Views = dict[str, str]  # by annotator


class Dissent(Struct, frozen=True, array_like=True):
    """Someone's answer that differs from its item's result."""

    item: Item
    annotator: str
    answer: str

    def as_named_now(self, codebook: Codebook) -> "Dissent":
        variable = codebook.find(self.item.variable)
        if not variable or variable.is_built_in:
            return self
        rules = variable.rules
        answer = rules.answer(rules.checked(rules.value(self.answer), variable.spelling, None))
        return Dissent(replace(self.item, variable=variable.name), self.annotator, answer)


def views_of(annotations: list[Annotation], document: Document, codebook: Codebook) -> dict[Item, Views]:
    """People's answers to each item, without the page furniture, which nobody is asked about."""
    furniture = {document.sentences[index] for index in document.furniture}
    views: dict[Item, Views] = defaultdict(dict)
    for made in people_of(annotations):
        for item, answer in answers_of(made, document, codebook).items():
            if item.sentence not in furniture:
                views[item][made.annotator] = answer
    return views


def is_disputed(views: Views) -> bool:
    return len(set(views.values())) > 1


def overruled_answers(
    annotations: list[Annotation], document: Document, codebook: Codebook, but: Collection[Item] = ()
) -> list[Dissent]:
    """The answers that lost. A ruling keeps this list, to tell them from those that are given later."""
    lost = [dissent for dissent, tied in _dissent(annotations, document, codebook) if not tied]
    return sorted((dissent for dissent in lost if dissent.item not in but), key=lambda d: (d.item.order(), d.annotator))


def open_disputes(
    annotations: list[Annotation], document: Document, codebook: Codebook, overruled: Collection[Dissent]
) -> set[Item]:
    """The ties, and the items on which someone differs from the result without a reviewer having seen that."""
    if len(annotations) < 2:
        return set()
    seen, retired = set(overruled), {variable.name for variable in codebook.variables if variable.retired}
    found = _dissent(annotations, document, codebook)
    return {d.item for d, tied in found if (tied or d not in seen) and d.item.variable not in retired}


def _dissent(annotations: list[Annotation], document: Document, codebook: Codebook) -> list[tuple[Dissent, bool]]:
    """Each with whether its item is tied."""
    results = settled_answers(annotations, document, codebook)
    ruled = {item for made in annotations if made.adjudicated for item in answers_of(made, document, codebook)}
    return [
        (Dissent(item, annotator, answer), results[item] is None)
        for item, views in views_of(annotations, document, codebook).items()
        if item in ruled or is_disputed(views)
        for annotator, answer in views.items()
        if answer != results[item]
    ]
