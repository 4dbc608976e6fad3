"""Where people's annotations of one article differ, and which of those differences a reviewer has yet to see."""

from collections import defaultdict
from collections.abc import Collection

from slantlab_ml.document import Annotation, Document
from slantlab_ml.study.items import Item, answers_of, sentence_item, settled_answers
from slantlab_ml.study.resolution import people_of

Views = dict[str, str]  # by annotator


def views_of(annotations: list[Annotation], document: Document) -> dict[Item, Views]:
    """People's answers to each item, without the page furniture, which nobody is asked about."""
    views: dict[Item, Views] = defaultdict(dict)
    for made in people_of(annotations):
        for item, answer in answers_of(made, document).items():
            views[item][made.annotator] = answer
    for index in document.furniture:
        views.pop(sentence_item(document, index), None)
    return views


def is_disputed(views: Views) -> bool:
    return len(set(views.values())) > 1


def overruled_answers(annotations: list[Annotation], document: Document, but: Collection[Item] = ()) -> list[str]:
    """The answers that lost. A ruling keeps this list, to tell them from those that are given later."""
    return sorted(name for item, name, tied in _dissent(annotations, document) if not tied and item not in but)


def open_disputes(annotations: list[Annotation], document: Document, overruled: Collection[str]) -> set[Item]:
    """The ties, and the items on which someone differs from the result without a reviewer having seen that."""
    if len(annotations) < 2:
        return set()
    seen = set(overruled)
    return {item for item, name, tied in _dissent(annotations, document) if tied or name not in seen}


def _dissent(annotations: list[Annotation], document: Document) -> list[tuple[Item, str, bool]]:
    """Each answer that differs from its item's result, with a name for it, and whether the item is tied."""
    results = settled_answers(annotations, document)
    ruled = {item for made in annotations if made.adjudicated for item in answers_of(made, document)}
    return [
        (item, f"{item} by {annotator}: {answer}", results[item] is None)
        for item, views in views_of(annotations, document).items()
        if item in ruled or is_disputed(views)
        for annotator, answer in views.items()
        if answer != results[item]
    ]
