"""What an annotator is given to work on. Pages and the API both send exactly this."""

from django.shortcuts import get_object_or_404
from msgspec import Struct

from slantlab_annotations.labelling.models import Assignment
from slantlab_annotations.projects.access import Access
from slantlab_ml.document import Annotation, Prediction, Span


class Work(Struct):
    """An assignment. It names neither outlet nor anyone else's labels, which would sway the annotator."""

    id: int
    title: str
    text: str
    sentences: list[Span]
    selected_by: str
    prediction: Prediction | None
    annotation: Annotation | None
    revision: int


def own_assignment(access: Access, key: int) -> Assignment:
    own = access.user.assignments.filter(article__project=access.project)
    return get_object_or_404(own.select_related("article", "prediction__version"), pk=key)


def work_of(assignment: Assignment) -> Work:
    article, shown = assignment.article.document(), assignment.shown
    latest = assignment.annotations.filter(current=True).first()
    return Work(
        assignment.pk,
        article.title,
        article.text,
        article.sentences,
        assignment.selected_by,
        shown.unpacked() if shown else None,
        latest.unpacked() if latest else None,
        latest.revision if latest else 0,
    )
