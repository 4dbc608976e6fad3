"""Storing people's labels, whether made here or imported."""

from collections.abc import Iterable
from typing import Annotated

import msgspec
from django.db import transaction
from django.utils.crypto import salted_hmac

from slantlab_annotations.articles.models import Article
from slantlab_annotations.http import ConflictError
from slantlab_annotations.labelling.models import Annotation, Assignment, State
from slantlab_annotations.labelling.resolution import FROM_FILE, resolve
from slantlab_ml import document
from slantlab_ml.checks import check_labels
from slantlab_ml.errors import SlantlabError


class Submission(document.Graph, kw_only=True, forbid_unknown_fields=True):
    """What a person decided about an article. `bias` is null for a sentence that they left alone."""

    bias: list[bool | None] = []
    rejected_events: list[document.Span] = []
    leaning: str | None = None
    accept_suggestions: bool = False
    seconds: Annotated[float, msgspec.Meta(ge=0)] | None = None
    revision: int = 0  # the one that this replaces


@transaction.atomic
def submit(assignment: Assignment, submission: Submission) -> Annotation:
    """Sending the same submission again changes nothing; a different one from a stale page is refused."""
    Assignment.objects.select_for_update(no_key=True).get(pk=assignment.pk)
    made = _as_annotation(assignment, submission)
    latest = assignment.annotations.filter(current=True).first()
    if latest and msgspec.structs.replace(latest.unpacked(), seconds=made.seconds) == made:
        return latest
    if submission.revision != (latest.revision if latest else 0):
        raise ConflictError("This article was saved from somewhere else in the meantime. Reload to see it.")
    assignment.state = State.SUBMITTED
    assignment.save(update_fields=["state"])
    return _revise([(assignment.article, made)], assignment)[0]


def store_imported(pairs: Iterable[tuple[Article, document.Document]]) -> int:
    """Store the labels that came with documents, and count those that are new."""
    return len(_revise([(article, made) for article, given in pairs for made in _imported(given)], None))


def _as_annotation(assignment: Assignment, submission: Submission) -> document.Annotation:
    shown = assignment.shown
    # Exports never name a member, and two sites' members must not be taken for one another.
    pseudonym = salted_hmac("annotator", f"{assignment.article.project_id} {assignment.user_id}").hexdigest()
    earlier = assignment.annotations.first()
    made = document.Annotation(
        annotator=earlier.author if earlier else f"annotator-{pseudonym[:8]}",
        bias=list(submission.bias) or [None] * (len(assignment.article.sentence_offsets) // 2),
        events=submission.events,
        relations=[msgspec.structs.replace(edge, score=None) for edge in submission.relations],
        rejected_events=submission.rejected_events,
        leaning=submission.leaning,
        suggestions_shown=shown is not None,
        suggested_by=str(assignment.prediction.version) if assignment.prediction else None,
        selected_by=assignment.selected_by,
        seconds=submission.seconds,
    )
    check_labels(made, assignment.article.document())
    if made.leaning is not None and made.leaning not in (labels := assignment.article.project.leaning_labels):
        raise SlantlabError(f"The leaning must be one of {', '.join(labels)}.")
    if shown and submission.accept_suggestions:
        made.untouched = [index for index, label in enumerate(made.bias) if label is None]
        made.bias = [s if label is None else label for label, s in zip(made.bias, shown.suggestions, strict=True)]
    if all(label is None for label in made.bias) and not (made.events or made.rejected_events or made.leaning):
        raise SlantlabError("Nothing is labelled yet. Label a sentence, or skip the article.")
    return made


def _imported(given: document.Document) -> list[document.Annotation]:
    annotations = [
        msgspec.structs.replace(made, annotator=made.annotator or f"unnamed-{number}")
        for number, made in enumerate(given.annotations, 1)
    ]
    if len({made.annotator for made in annotations}) < len(annotations):
        raise SlantlabError(f"Article {given.id} has two annotations by one annotator.")
    if given.labels and given.labels != document.Labels() and given.labels != resolve(annotations, given):
        # Labels that differ from the votes beside them were settled by someone.
        others = [made for made in annotations if made.annotator != FROM_FILE]
        fields = msgspec.structs.asdict(given.labels)
        return [*others, document.Annotation(annotator=FROM_FILE, adjudicated=bool(others), **fields)]
    return annotations


def _revise(made: list[tuple[Article, document.Annotation]], assignment: Assignment | None) -> list[Annotation]:
    current = Annotation.objects.filter(current=True, article__in=[article for article, _ in made])
    latest = {(row.article_id, row.author): row for row in current}
    stored, rows = list(latest.values()), []
    for article, annotation in made:
        before = latest.get((article.pk, annotation.annotator))
        if before and (before.unpacked() == annotation or (before.assignment_id and not assignment)):
            continue  # an old export, imported again, must not undo a member's later work
        if before:
            before.current = False
        row = Annotation(
            article=article,
            assignment=assignment,
            author=annotation.annotator,
            revision=before.revision + 1 if before else 1,
            content=msgspec.to_builtins(annotation),
        )
        latest[article.pk, annotation.annotator] = row
        rows.append(row)
    Annotation.objects.filter(pk__in=[row.pk for row in stored if not row.current]).update(current=False)
    return Annotation.objects.bulk_create(rows)
