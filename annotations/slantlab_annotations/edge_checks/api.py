from django.shortcuts import get_object_or_404
from msgspec import Struct
from msgspec.structs import replace

from slantlab_annotations.articles.models import spans_of
from slantlab_annotations.assigning import edge_checks as queue
from slantlab_annotations.edge_checks import answering
from slantlab_annotations.http import ConflictError, Input
from slantlab_annotations.labelling.checked_edges import ANSWERED, Answer
from slantlab_annotations.labelling.models import CheckAnswer
from slantlab_annotations.projects.access import ANNOTATE, Access, allow
from slantlab_annotations.workbench.work import for_annotator, title_for_annotator
from slantlab_ml.document import Document, Span
from slantlab_ml.languages import is_english
from slantlab_ml.manifest import NO_PAPERS_HEADS
from slantlab_ml.study.masking import for_display


class Passage(Struct):
    """An event's own word within its sentence."""

    lead: str  # the sentence before
    before: str
    word: str
    after: str
    sentence: int


class Check(Struct):
    """It holds no score. `type` is causes, contains or coreference, read from `source` to `target`."""

    id: int
    title: str
    type: str
    source: Passage
    target: Passage
    round: str | None


class NextCheck(Struct):
    check: Check | None
    choosing: bool  # if there is none: a worker is choosing more, so ask again
    answered: int  # by you, in this project


class Answered(Input):
    answer: Answer


@allow(ANNOTATE)
def next_check(access: Access) -> NextCheck:
    """Your open edge check, or a new one."""
    project = access.project
    if not project.codebook.asks("events"):
        raise ConflictError("This project does not review the event graph. An admin can switch that on.")
    if not is_english(project.codebook.language):
        raise ConflictError(NO_PAPERS_HEADS)
    given = queue.next_check(project, access.user)
    answered = access.user.check_answers.filter(ANSWERED, edge_check__project=project).count()
    return NextCheck(_check(access, given) if given else None, not given and queue.is_choosing(project), answered)


@allow(ANNOTATE)
def answer_check(access: Access, key: int, body: Answered) -> None:
    """Answer one of your edge checks, or change your answer. "no" says that neither direction holds."""
    given = get_object_or_404(access.user.check_answers, edge_check=key, edge_check__project=access.project)
    answering.answer_check(access.project, given, body.answer)


def _check(access: Access, given: CheckAnswer) -> Check:
    check = given.edge_check
    document = check.article.document()
    shown = replace(document, text=for_annotator(access.project, document, document.text))
    source, target = (_passage(shown, event) for event in spans_of(check.offsets))
    title = title_for_annotator(access.project, document, document.title)
    return Check(check.pk, title, check.type, source, target, check.round.name if check.round else None)


def _passage(document: Document, event: Span) -> Passage:
    number = document.sentence_at(event.start)
    sentence = document.sentences[number]
    lead = document.sentences[number - 1] if number else Span(0, 0)
    parts = (lead, Span(sentence.start, event.start), event, Span(event.end, max(sentence.end, event.end)))
    first, before, word, after = (for_display(document.quote(part)) for part in parts)
    return Passage(first, before, word, after, number)
