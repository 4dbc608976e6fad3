import msgspec
from django.core.exceptions import PermissionDenied
from django.http import Http404
from msgspec import Struct
from msgspec.structs import replace

from slantlab_annotations.articles.models import Article
from slantlab_annotations.explanations.drawing import drawn
from slantlab_annotations.explanations.models import StoredExplanation
from slantlab_annotations.explanations.requests import Question, ask, look_up
from slantlab_annotations.jobs.workers import unserved_queues
from slantlab_annotations.labelling.exposure import EVERY_ARTICLE, open_article, reveal
from slantlab_annotations.projects.access import ANNOTATE, READ_DATA, Access, allow
from slantlab_annotations.versions.store import serving_version
from slantlab_annotations.workbench.work import for_annotator, own_assignment
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.explain.explanation import Explanation


class Answer(Struct):
    status: str  # as a job's
    message: str = ""  # the stage that it is at, or why it failed
    done: int = 0
    total: int = 0
    explanation: Explanation | None = None
    html: str | None = None


@allow(READ_DATA)
def explain_article(access: Access, key: int, body: Question) -> Answer:
    """Why the serving version says what it does. Repeat the request until its status is succeeded or failed."""
    article = open_article(access, key)
    return _revealed(access, article, look_up(article, serving_version(access.project), body), body)


@allow(READ_DATA)
def stored_explanation(access: Access, key: int, query: Question) -> Answer:
    """An explanation that has been made already."""
    article = open_article(access, key)
    if not (row := look_up(article, serving_version(access.project), query)).answer:
        raise Http404("Nobody has asked for that explanation yet. A POST makes it.")
    return _revealed(access, article, row, query)


@allow(ANNOTATE)
def explain_assignment(access: Access, key: int, body: Question) -> Answer:
    """The same for your own article, by the version that made its suggestions. Blind work has none."""
    assignment = own_assignment(access, key)
    if assignment.blind or not assignment.version:
        raise PermissionDenied("This article comes without suggestions, and so without explanations.")
    if (predicted := assignment.predicted) and predicted.source:
        raise SlantlabError(f"These suggestions come from {predicted.source}, which Slantlab cannot explain.")
    document = assignment.article.document()
    shown = replace(document, text=for_annotator(access.project, document, document.text))
    return _answer(access, look_up(assignment.article, assignment.version, body), shown, body)


def _revealed(access: Access, article: Article, row: StoredExplanation, question: Question) -> Answer:
    if row.answer:  # it has scores even if the article has no stored prediction
        reveal(access, access.project.articles.filter(pk=article.pk), scores=EVERY_ARTICLE)
    return _answer(access, row, article.document(), question)


def _answer(access: Access, row: StoredExplanation, shown: Document, question: Question) -> Answer:
    if row.answer:
        explanation = msgspec.json.decode(row.answer, type=Explanation).quoting(shown.text)
        return Answer("succeeded", explanation=explanation, html=drawn(shown, explanation) if question.html else None)
    job = ask(access, row)
    waiting = "No worker is running" if "interactive" in unserved_queues() else "Waiting for a worker"
    return Answer(job.status, job.outcome or job.stage or waiting, job.done, job.total)
