"""What an annotator is given to work on. Pages and the API both send exactly this."""

import re

from django.shortcuts import get_object_or_404
from msgspec import Struct

from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.models import Assignment
from slantlab_annotations.projects.access import Access
from slantlab_ml.document import Annotation, Prediction, Span
from slantlab_ml.outlets import MASK, hide_outlet


class Work(Struct):
    """An assignment. It holds nobody else's labels and, unless the project shows it, not the outlet's name."""

    id: int
    title: str
    text: str
    source: str | None
    sentences: list[Span]
    leaning_labels: list[str]
    selected_by: str
    prediction: Prediction | None
    annotation: Annotation | None
    revision: int


def own_assignment(access: Access, key: int) -> Assignment:
    own = access.user.assignments.filter(article__project=access.project)
    return get_object_or_404(own.select_related("article__project", "prediction__version"), pk=key)


def for_annotator(article: Article, text: str) -> str:
    return text if article.project.show_outlet else hide_outlet(article.document(), text)


def title_for_annotator(article: Article, title: str) -> str:
    """No offset points into a title, so here the mask need not keep the name's length."""
    return re.sub(f"{MASK}+", 4 * MASK, for_annotator(article, title))


def work_of(assignment: Assignment) -> Work:
    article, shown = assignment.article.document(), assignment.shown
    project = assignment.article.project
    latest = assignment.annotations.filter(current=True).first()
    return Work(
        assignment.pk,
        title_for_annotator(assignment.article, article.title),
        for_annotator(assignment.article, article.text),
        article.source if project.show_outlet else None,
        article.sentences,
        project.leaning_labels,
        assignment.selected_by,
        shown.unpacked() if shown else None,
        latest.unpacked() if latest else None,
        latest.revision if latest else 0,
    )
