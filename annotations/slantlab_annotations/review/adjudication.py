"""Settling what annotators disagree on, and correcting what they all got wrong."""

from django.db.models import Exists, OuterRef, QuerySet
from msgspec import Struct
from msgspec.structs import replace

from slantlab_annotations.articles.models import Article
from slantlab_annotations.http import ConflictError, Id, Input
from slantlab_annotations.labelling.changes import changing
from slantlab_annotations.labelling.exposure import has_seen_scores, held_by, open_article, reveal_answers
from slantlab_annotations.labelling.models import CHECKS, COUNTED, Annotation, Assignment, Outcome, State
from slantlab_annotations.labelling.outcomes import disputes_in, document_of
from slantlab_annotations.labelling.queue import HOLDS_A_PLACE
from slantlab_annotations.labelling.revisions import after_seeing, revise
from slantlab_annotations.labelling.rounds import annotators_of, still_due
from slantlab_annotations.labelling.work import for_annotator, title_for_annotator
from slantlab_annotations.projects.access import REVIEW, Access, allow
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import Document, Span
from slantlab_ml.errors import SlantlabError
from slantlab_ml.relations import FAMILIES, NONE
from slantlab_ml.study import resolution as rule
from slantlab_ml.study.disputes import Views, is_disputed, overruled_answers, views_of
from slantlab_ml.study.items import LEANING, Answers, Item, answers_of, ruling_of, sentence_item, settled_answers
from slantlab_ml.study.masking import for_display


class Question(Struct):
    place: int  # which a ruling names it by
    kind: str
    subject: str
    before: str  # the sentences around it
    after: str
    views: dict[str, str]  # by annotator
    untouched: list[str]  # those whose view is a suggestion that they left alone
    options: list[str]
    majority: str | None  # what it comes to without a reviewer's answer; none for a tie
    answer: str | None  # of an earlier adjudication
    open: bool  # a tie, or an answer that no reviewer has seen differs from the result


class Case(Struct):
    article: int
    title: str
    text: str
    seen: int  # the last annotation that it takes in
    questions: list[Question]  # on which the annotators differ
    others: list[Question]  # everything else that can be corrected
    gold: bool
    saw_scores: bool  # you or an earlier reviewer did, so that findings ignore a correction of what all agree on


class Ruling(Input):
    seen: Id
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
    document = document_of(article, rows)
    title = title_for_annotator(access.project, document, str(article))
    document.text = for_annotator(access.project, document, document.text)
    questions = _questions(access.project, rows, document)
    return Case(
        article=key,
        title=title,
        text=for_display(document.text),
        seen=max((row.pk for row in rows), default=0),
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
        document = document_of(article, rows)
        ruling = ruling_of(_answers_after(body, access.project, document), document)
        if _knows_the_scores(access, article, document):
            ruling = after_seeing(ruling, article)
        others = [made for made in document.annotations if made.annotator != rule.REVIEWER]
        revise([(article, ruling)], access.user, overruled=overruled_answers([*others, ruling], document))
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


def _earlier_answers(document: Document) -> Answers:
    ruling = next((made for made in document.annotations if made.annotator == rule.REVIEWER), None)
    return answers_of(ruling, document) if ruling else {}


def _all_views(document: Document) -> dict[Item, Views]:
    return views_of(document.annotations, replace(document, not_content=[]))


def _items(document: Document) -> list[Item]:
    """Disagreements first. Neither a new ruling nor a change in the page furniture moves any item's place."""
    views = _all_views(document)
    others = [made for made in document.annotations if made.annotator != rule.REVIEWER]
    asked = {sentence_item(document, index) for index in range(len(document.sentences))} | {LEANING}
    asked |= {item for made in others for item in answers_of(made, document)}
    items = sorted(asked, key=lambda item: (not is_disputed(views.get(item, {})), item.order()))
    return items + sorted(set(_earlier_answers(document)) - asked, key=Item.order)


def _answers_after(body: Ruling, project: Project, document: Document) -> Answers:
    items, answers = _items(document), _earlier_answers(document)
    for place, answer in body.answers.items():
        if not 0 <= place < len(items) or answer not in ("", *_options(project, items[place])):
            raise SlantlabError("An answer is not among its question's options.")
        answers[items[place]] = answer
    return {item: answer for item, answer in answers.items() if answer}


def _options(project: Project, item: Item) -> list[str]:
    return {
        "sentence": [rule.BIASED, rule.NOT_BIASED, rule.NOT_CONTENT],
        "event": [rule.EVENT, rule.NO_EVENT],
        "edge": [*FAMILIES.get(item.family, ()), NONE],
        "leaning": project.settings.leaning_labels,
    }[item.kind]


def _questions(project: Project, rows: list[Annotation], document: Document) -> list[Question]:
    names = {row.author: row.user.username if row.user else row.author for row in rows}
    views = _all_views(document)
    furniture = {sentence_item(document, index) for index in document.furniture}
    majorities = settled_answers([made for made in document.annotations if made.annotator != rule.REVIEWER], document)
    earlier, still_open = _earlier_answers(document), disputes_in(rows, document)
    untouched = {
        (made.annotator, sentence_item(document, index)) for made in document.annotations for index in made.untouched
    }
    questions = []
    for place, item in enumerate(_items(document)):
        subject, before, after = _wording(item, document)
        given = views.get(item, {})
        if item in furniture and not is_disputed(given):
            continue
        questions.append(
            Question(
                place=place,
                kind=item.kind,
                subject=subject,
                before=before,
                after=after,
                views={names[author]: view for author, view in given.items()},
                untouched=[names[author] for author in given if (author, item) in untouched],
                options=_options(project, item),
                majority=majorities.get(item),
                answer=earlier.get(item),
                open=item in still_open,
            )
        )
    return questions


def _wording(item: Item, document: Document) -> tuple[str, str, str]:
    """What is asked about, and two sentences that give its context."""

    def words(span: Span) -> str:
        return for_display(document.quote(span))

    def sentence(index: int) -> str:
        return words(document.sentences[index]) if 0 <= index < len(document.sentences) else ""

    if item == LEANING:
        return "The article's leaning", "", ""
    first, last = (document.sentence_at(span.start) for span in (item.spans[0], item.spans[-1]))
    if item.kind == "sentence":
        return sentence(first), sentence(first - 1), sentence(first + 1)
    subject = " … ".join(map(words, item.spans)) + (f" ({item.family})" if item.family else "")
    return subject, sentence(first), sentence(last) if last != first else ""
