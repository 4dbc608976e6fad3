"""Settling what annotators disagree on."""

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from msgspec import Struct

from slantlab_annotations.articles.models import Article
from slantlab_annotations.http import ConflictError, Id, Input
from slantlab_annotations.labelling.models import CHECKS, COUNTED, Assignment, Outcome, State
from slantlab_annotations.labelling.queue import HOLDS_A_PLACE
from slantlab_annotations.labelling.revisions import lock_article, revise
from slantlab_annotations.labelling.visibility import held_by, open_article
from slantlab_annotations.labelling.work import for_annotator, title_for_annotator
from slantlab_annotations.projects.access import REVIEW, Access, allow
from slantlab_ml.document import Annotation, Document, Labels, Span
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.corrections import EdgeKey, indexed
from slantlab_ml.relations import FAMILIES, NONE
from slantlab_ml.study import resolution as rule
from slantlab_ml.study.disputes import Dispute, disputes

ADJUDICATION = "adjudication"


class Question(Struct):
    kind: str
    subject: str
    before: str  # the sentences around it
    after: str
    views: dict[str, str]  # by annotator
    options: list[str]
    answer: str | None  # of an earlier adjudication


class Case(Struct):
    article: int
    title: str
    text: str
    seen: int  # the last annotation that it takes in
    questions: list[Question]
    gold: bool


class Ruling(Input):
    seen: Id
    answers: dict[int, str] = {}  # by the question's place, from 0; one that is left out goes to the majority
    gold: bool = False  # give the article to others as a hidden check


class Gold(Input):
    gold: bool = True


def waiting(access: Access) -> QuerySet[Outcome]:
    """Disputed articles that nobody is still labelling."""
    busy = (
        Assignment.objects.filter(HOLDS_A_PLACE, article=OuterRef("pk"))
        .exclude(state=State.SUBMITTED)
        .exclude(selected_by__in=CHECKS)
    )
    disputed = access.project.outcomes.filter(
        ~Exists(busy), disputes__gt=0, adjudicated=False, article__withdrawn=False
    )
    return disputed.exclude(article__in=held_by(access)).order_by("article")


@allow(REVIEW)
def get_case(access: Access, key: int) -> Case:
    """An article's disagreements. The model's view is left out, so that blind work stays blind."""
    article = open_article(access, key)
    (annotations, seen), document = _annotations(article), article.document()
    names = dict(article.annotations.filter(COUNTED).exclude(user=None).values_list("author", "user__username"))
    title = title_for_annotator(access.project, document, str(article))
    document.text = for_annotator(access.project, document, document.text)
    earlier = next((made for made in annotations if made.annotator == ADJUDICATION), Labels())
    questions = [_question(access, dispute, document, names, earlier) for dispute in disputes(annotations)]
    return Case(key, title, document.text, seen, questions, Outcome.objects.filter(pk=key, gold=True).exists())


@allow(REVIEW)
@transaction.atomic
def adjudicate(access: Access, key: int, body: Ruling) -> None:
    """Settle an article. 409 if someone has annotated it since you saw it."""
    article = lock_article(open_article(access, key).pk)
    annotations, seen = _annotations(article)
    if not annotations or seen != body.seen:
        raise ConflictError("The article's annotations have changed since you opened it. Look at it again.")
    found = disputes(annotations)
    if any(not 0 <= n < len(found) or answer not in _options(access, found[n]) for n, answer in body.answers.items()):
        raise SlantlabError("An answer is not among its question's options.")
    revise(
        [(article, _ruling([(found[n], answer) for n, answer in body.answers.items()], article.document()))],
        access.user,
    )
    article.tickets.exclude(selected_by__in=CHECKS).update(done=True)
    Outcome.objects.filter(pk=key).update(gold=body.gold)


@allow(REVIEW)
def mark_gold(access: Access, key: int, body: Gold) -> None:
    """Use an adjudicated article as a hidden check of annotators who have not had it, or stop doing so."""
    if not Outcome.objects.filter(article=open_article(access, key), adjudicated=True).update(gold=body.gold):
        raise SlantlabError("Only an adjudicated article can be a gold check.")


def _annotations(article: Article) -> tuple[list[Annotation], int]:
    rows = article.annotations.filter(COUNTED).order_by("author")
    return [row.unpacked() for row in rows], rows.exclude(author=ADJUDICATION).aggregate(last=Max("id"))["last"] or 0


def _options(access: Access, dispute: Dispute) -> list[str]:
    return {
        "sentence": [rule.BIASED, rule.NOT_BIASED, rule.NOT_CONTENT],
        "event": [rule.EVENT, rule.NO_EVENT],
        "edge": [*FAMILIES.get(dispute.family, ()), NONE],
        "leaning": access.project.settings.leaning_labels,
    }[dispute.kind]


def _question(access: Access, dispute: Dispute, document: Document, names: dict[str, str], earlier: Labels) -> Question:
    def sentence(index: int) -> str:
        return document.quote(document.sentences[index]) if 0 <= index < len(document.sentences) else ""

    subject, around, answer = "The article's leaning", ["", ""], earlier.leaning
    if (index := dispute.sentence) is not None:
        subject, around, answer = (
            sentence(index),
            [sentence(index - 1), sentence(index + 1)],
            rule.sentence_answers(earlier).get(index),
        )
    elif events := dispute.events:
        subject = " … ".join(map(document.quote, events)) + (f" ({dispute.family})" if dispute.family else "")
        around = [*dict.fromkeys(sentence(document.sentence_at(event.start)) for event in events), ""]
        answer = (
            rule.edge_answers(earlier).get((events[0], events[-1], dispute.family))
            if dispute.family
            else rule.event_answers(earlier).get(events[0])
        )
    views = {names.get(author, author): view for author, view in dispute.answers.items()}
    return Question(dispute.kind, subject, around[0], around[1], views, _options(access, dispute), answer)


def _ruling(answers: list[tuple[Dispute, str]], document: Document) -> Annotation:
    made = Annotation(annotator=ADJUDICATION, adjudicated=True, bias=[None] * len(document.sentences))
    events, edges = set[Span](), dict[EdgeKey, tuple[str, float | None]]()
    for dispute, answer in answers:
        if dispute.sentence is not None:
            made.bias[dispute.sentence] = None if answer == rule.NOT_CONTENT else answer == rule.BIASED
            made.not_content += [dispute.sentence] * (answer == rule.NOT_CONTENT)
        elif dispute.kind == "leaning":
            made.leaning = answer
        elif answer == rule.NO_EVENT:
            made.rejected_events += dispute.events
        else:
            events.update(dispute.events)
            edges |= {(dispute.events[0], dispute.events[-1], dispute.family): (answer, None)} if dispute.family else {}
    graph = indexed(events - set(made.rejected_events), edges)
    made.events, made.relations, made.not_content = graph.events, graph.relations, sorted(made.not_content)
    return made
