"""Settling what annotators disagree on, and correcting what they all got wrong."""

from django.db.models import Exists, OuterRef, QuerySet
from msgspec import Struct

from slantlab_annotations.articles.models import Article
from slantlab_annotations.assigning.queue import HOLDS_A_PLACE
from slantlab_annotations.assigning.rounds import annotators_of, still_due
from slantlab_annotations.http import ConflictError, Id, Input
from slantlab_annotations.labelling.changes import changing
from slantlab_annotations.labelling.exposure import has_seen_scores, held_by, open_article, reveal_answers
from slantlab_annotations.labelling.models import CHECKS, COUNTED, Annotation, Assignment, Outcome, State
from slantlab_annotations.labelling.outcomes import document_of
from slantlab_annotations.labelling.revisions import after_seeing, revise
from slantlab_annotations.projects.access import REVIEW, Access, allow
from slantlab_annotations.projects.models import Project
from slantlab_annotations.review.questions import Question, checked_answer, earlier_answers, items_of, questions_of
from slantlab_annotations.workbench.work import for_annotator, title_for_annotator
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study import resolution as rule
from slantlab_ml.study.disputes import is_disputed, overruled_answers
from slantlab_ml.study.items import Answers, ruling_of
from slantlab_ml.study.masking import for_display


class Case(Struct):
    article: int
    title: str
    text: str
    seen: int  # the last annotation that it takes in
    guidelines: int  # the version of the codebook that its questions come from
    questions: list[Question]  # on which the annotators differ
    others: list[Question]  # everything else that can be corrected
    gold: bool
    saw_scores: bool  # you or an earlier reviewer did, so that findings ignore a correction of what all agree on


class Ruling(Input):
    seen: Id
    guidelines: Id | None = None
    answers: dict[int, str] = {}  # by `place`; one left out keeps its earlier answer, and "" leaves it to the majority
    gold: bool = False  # give the article to others as a hidden check


class Gold(Input):
    gold: bool = True


def disputed(project: Project) -> QuerySet[Outcome]:
    return project.outcomes.filter(disputes__gt=0, adjudicated=False, article__withdrawn=False)


def waiting(access: Access) -> QuerySet[Outcome]:
    """Disputed articles that nobody is labelling, or has yet to."""
    project = access.project
    at_work = Assignment.objects.filter(HOLDS_A_PLACE, article=OuterRef("pk"), user__in=annotators_of(project))
    busy = at_work.exclude(state=State.SUBMITTED).exclude(selected_by__in=CHECKS)
    due = still_due(project).filter(article=OuterRef("pk"))
    return disputed(project).filter(~Exists(busy), ~Exists(due)).exclude(article__in=held_by(access)).order_by("pk")


def open_case(access: Access, key: int) -> Article:
    article = open_article(access, key)
    if ticket := still_due(access.project).filter(article=key, round__isnull=False).first():
        raise ConflictError(
            f"Not everyone in the round “{ticket.round}” has labelled this article yet. Wait, or close the round."
        )
    return article


@allow(REVIEW)
def get_case(access: Access, key: int) -> Case:
    """An article's disagreements, without the model's view. 409 while people in its round have yet to label it."""
    article = open_case(access, key)
    rows = _rows(article)
    reveal_answers(access, [key], keep_blind=False)
    document = document_of(article, rows, access.project.codebook)
    title = title_for_annotator(access.project, document, str(article))
    document.text = for_annotator(access.project, document, document.text)
    questions = questions_of(rows, document, access.project.codebook)
    return Case(
        article=key,
        title=title,
        text=for_display(document.text),
        seen=max((row.pk for row in rows), default=0),
        guidelines=access.project.guidelines_version,
        questions=[question for question in questions if is_disputed(question.views)],
        others=[question for question in questions if not is_disputed(question.views)],
        gold=Outcome.objects.filter(pk=key, gold=True).exists(),
        saw_scores=_knows_the_scores(access, article, document),
    )


@allow(REVIEW)
def adjudicate(access: Access, key: int, body: Ruling) -> None:
    """Rule on an article. A tie without an answer stays in Review. 409 if others have changed it since you saw it."""
    with changing(access.project, [open_case(access, key).pk]):
        article = access.project.articles.get(pk=key)
        rows = _rows(article)
        changed = any(row.pk > body.seen and not _is_own_ruling(row, access) for row in rows)
        if changed or all(row.pk < body.seen for row in rows):
            raise ConflictError("The article's annotations have changed since you opened it. Look at it again.")
        _check_codebook(access.project, body.guidelines)
        codebook = access.project.codebook
        document = document_of(article, rows, codebook)
        ruling = ruling_of(_answers_after(body, document, codebook), document, codebook)
        ruling.guidelines = access.project.guidelines_version
        if _knows_the_scores(access, article, document):
            ruling = after_seeing(ruling, article, codebook)
        others = [made for made in document.annotations if made.annotator != rule.REVIEWER]
        overruled = overruled_answers([*others, ruling], document, codebook)
        revise([(article, ruling)], access.user, codebook, overruled=overruled)
        Outcome.objects.filter(pk=key).update(gold=body.gold)


@allow(REVIEW)
def mark_gold(access: Access, key: int, body: Gold) -> None:
    """Use an adjudicated article as a hidden check of annotators who have not had it, or stop doing so."""
    outcome = Outcome.objects.filter(article=open_article(access, key))
    if not (outcome.filter(adjudicated=True) if body.gold else outcome).update(gold=body.gold):
        raise SlantlabError("Only an adjudicated article can be a gold check.")


def _rows(article: Article) -> list[Annotation]:
    return list(article.annotations.filter(COUNTED).select_related("user").order_by("author"))


def _knows_the_scores(access: Access, article: Article, document: Document) -> bool:
    """A ruling keeps the answers of the one before it, and with them whatever that one's reviewer had seen."""
    inherited = any(made.annotator == rule.REVIEWER and made.suggestions_shown for made in document.annotations)
    return inherited or has_seen_scores(access.user, article)


def _is_own_ruling(row: Annotation, access: Access) -> bool:
    return row.author == rule.REVIEWER and row.user_id == access.user.pk and not row.carried_over


def _check_codebook(project: Project, seen: int | None) -> None:
    """Another codebook gives the questions other places."""
    then = project.guidelines.filter(version=seen).first() if seen else None
    if then and then.codebook.variables != project.codebook.variables:
        raise ConflictError("The codebook has changed since you opened the article. Look at it again.")


def _answers_after(body: Ruling, document: Document, codebook: Codebook) -> Answers:
    items, answers = items_of(document, codebook), earlier_answers(document, codebook)
    for place, answer in body.answers.items():
        if not 0 <= place < len(items):
            raise SlantlabError("An answer is not among its question's options.")
        answers[items[place]] = answer and checked_answer(answer, items[place], codebook)
    return {item: answer for item, answer in answers.items() if answer}
