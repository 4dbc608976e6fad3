"""What an answer to an edge check changes."""

from msgspec.structs import replace

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.changes import changing
from slantlab_annotations.labelling.checked_edges import ANSWERED, Answer, annotation_by, edge_of, with_edges
from slantlab_annotations.labelling.models import (
    Assignment,
    CheckAnswer,
    EdgeCheck,
    Exposure,
)
from slantlab_annotations.labelling.revisions import revise
from slantlab_annotations.projects.models import Project
from slantlab_ml import document
from slantlab_ml.events.corrections import edges_by_span


def answer_check(project: Project, given: CheckAnswer, answer: Answer) -> None:
    """A later answer replaces the earlier one. Sending the same again changes nothing."""
    check, user = given.edge_check, given.user
    with changing(project, [check.article_id]):
        given.refresh_from_db(fields=["answer"])
        if given.answer == answer:
            return
        made = annotation_by(project, user, check.article_id) or _first_annotation(project, user, check)
        withdrawn, given.answer = edge_of(given), answer
        given.save(update_fields=["answer"])
        edges = {key: edge for key, edge in edges_by_span(made).items() if withdrawn.get(key) != edge} | edge_of(given)
        if edges != edges_by_span(made):
            revised = _as_blind_as_they_are(made, with_edges(made, edges), user, check.article_id)
            revise([(Article.objects.get(pk=check.article_id), revised)], user, project.codebook)
        is_done = check.answers.filter(ANSWERED).count() >= check.wanted
        EdgeCheck.objects.filter(pk=check.pk).update(done=is_done)


def _first_annotation(project: Project, user: User, check: EdgeCheck) -> document.Annotation:
    return document.Annotation(
        annotator=project.pseudonym(user.pk),
        selected_by=document.EDGE_CHECK,
        round=check.round.name if check.round else None,
        guidelines=project.guidelines_version,
    )


def _as_blind_as_they_are(
    before: document.Annotation, after: document.Annotation, user: User, article: int
) -> document.Annotation:
    """Whatever they gave before they saw the model's edges or others' answers stays what findings and scores read."""
    saw_suggestions = Assignment.objects.filter(user=user, article=article, blind=False).exists()
    if before.suggestions_shown or not (
        saw_suggestions or Exposure.objects.filter(user=user, article=article).exists()
    ):
        return after
    return replace(after, suggestions_shown=True, blind_by_lot=False, blind_submission=before)
