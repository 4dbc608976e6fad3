"""Who has seen what of an article, and so whose labels on it can still be blind.

Whatever shows scores or others' answers first calls `reveal`, which records them as seen, and then shows only what is
on record. Pages leave out of the record, and so out of sight, what their reader may yet need to be blind to.
"""

from collections.abc import Sequence
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import connection
from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
from msgspec import UNSET
from msgspec.structs import replace

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article, Stage
from slantlab_annotations.labelling.models import COUNTED, Annotation, Assignment, Exposure, Outcome, State, Ticket
from slantlab_annotations.projects.access import Access
from slantlab_annotations.suggestions.models import Suggestion
from slantlab_ml import document

MOST_COUNTED = 1000
EVERY_ARTICLE, NO_ARTICLE = Q(pk__isnull=False), Q(pk__isnull=True)
_ITS_ANNOTATIONS = Annotation.objects.filter(COUNTED, article=OuterRef("pk"))
# An annotation holds the model's flags too, whether or not its author was shown them.
HAS_SCORES = (
    Q(prediction__isnull=False)
    | Q(carried__has_key="prediction")
    | Q(Exists(Suggestion.objects.filter(article=OuterRef("pk"))))
    | Q(Exists(_ITS_ANNOTATIONS.filter(~Q(content__suggested=[]) | Q(content__suggested_answers__gt={}))))
)


def held_by(access: Access) -> QuerySet[Any, int]:
    unfinished = access.project.assignments.filter(user=access.user, state=State.OPEN, article__withdrawn=False)
    return unfinished.values_list("article", flat=True)


def open_article(access: Access, key: int) -> Article:
    """Whoever is labelling an article sees it nowhere else, whatever their role."""
    article = get_object_or_404(access.project.articles, pk=key)
    if held_by(access).filter(article=key).exists():
        raise PermissionDenied("You are labelling this article yourself. Submit or skip it first.")
    return article


def seen_by(user: User, article: str = "pk", **conditions: bool) -> Exists:
    return Exists(Exposure.objects.filter(user=user, article=OuterRef(article), **conditions))


def has_seen(assignment: Assignment) -> bool:
    return Exposure.objects.filter(user=assignment.user_id, article=assignment.article_id).exists()


def has_seen_scores(user: User, article: Article) -> bool:
    suggested = article.assignments.filter(user=user, blind=False)
    return article.exposures.filter(user=user, scores=True).exists() or suggested.exists()


def answered_by_others(access: Access) -> Q:
    return Q(Exists(_ITS_ANNOTATIONS.exclude(author=access.project.pseudonym(access.user.pk))))


def may_label_blind(access: Access) -> Q:
    """The articles that this person has yet to submit blind, or may be given so, and has seen nothing of."""
    if not access.annotates:
        return NO_ARTICLE
    settings = access.project.settings
    own = Assignment.objects.filter(user=access.user, article=OuterRef("pk"))
    unfinished = Exists(own.filter(Q(blind=True) | Q(state=State.OPEN)).exclude(state=State.SUBMITTED, owed=[]))
    open_to_them = Q(round=None) | Q(round__members=access.user)
    awaited = Exists(Ticket.objects.filter(open_to_them, article=OuterRef("pk"), blind=True, done=False))
    # The measuring sample draws from all articles, and needs labels for any that has no blind ones yet.
    undrawn = Q(~Exists(Outcome.objects.filter(pk=OuterRef("pk"), blind=True)))
    if settings.goal == "train":
        undrawn &= ~Q(stage=Stage.DRAWN)
        if not settings.blind_share:
            undrawn &= ~Q(part="train")
    return Q(~seen_by(access.user)) & (Q(unfinished) | Q(~Exists(own)) & (Q(awaited) | undrawn))


def may_correct_blind(access: Access) -> Q:
    """The articles with others' blind labels, which this reviewer could still correct without knowing the scores."""
    if not access.reviews:
        return NO_ARTICLE
    by_members = Exists(_ITS_ANNOTATIONS.exclude(user=None).filter(content__suggestions_shown=False))
    had_it = Exists(Assignment.objects.filter(user=access.user, article=OuterRef("pk")))
    return Q(by_members) & Q(~had_it) & Q(~seen_by(access.user, scores=True))


def blindness_at_stake(access: Access, articles: QuerySet[Article]) -> int:
    """How many of these articles the person could no longer label or correct blind, if shown all that is known."""
    to_label = may_label_blind(access) & (HAS_SCORES | answered_by_others(access))
    return articles.filter(to_label | (may_correct_blind(access) & HAS_SCORES))[:MOST_COUNTED].count()


def reveal(access: Access, articles: QuerySet[Article], *, scores: Q = HAS_SCORES, keep_blind: bool = False) -> None:
    """Record that this person sees others' answers on these articles, and the scores of those that meet `scores`."""
    if keep_blind:
        articles = articles.filter(~may_label_blind(access))
        scores &= ~may_correct_blind(access)
    news = (scores & Q(~seen_by(access.user, scores=True))) | (answered_by_others(access) & Q(~seen_by(access.user)))
    rows = articles.filter(news).annotate(with_scores=ExpressionWrapper(scores, BooleanField()))
    shown = rows.order_by().values_list("pk", "with_scores").query
    query, parameters = shown.get_compiler("default", elide_empty=False).as_sql()  # also where no row can match
    with connection.cursor() as cursor:
        cursor.execute(
            f"""INSERT INTO labelling_exposure (user_id, article_id, scores)
            SELECT %s, id, coalesce(scores, false) FROM ({query}) shown (id, scores) ORDER BY id
            ON CONFLICT (article_id, user_id) DO UPDATE SET scores = labelling_exposure.scores OR excluded.scores""",
            [access.user.pk, *parameters],
        )


def reveal_answers(access: Access, keys: Sequence[int], *, keep_blind: bool) -> set[int]:
    """For what shows no scores. Returns those of the articles whose answers must stay hidden."""
    if not keys:
        return set()
    articles = access.project.articles.filter(pk__in=keys)
    reveal(access, articles, scores=NO_ARTICLE, keep_blind=keep_blind)
    return set(articles.filter(answered_by_others(access), ~seen_by(access.user)).values_list("pk", flat=True))


def withhold_unrevealed(access: Access, documents: dict[int, document.Document]) -> None:
    """Takes out of each article's document the scores and answers that this person is not on record as seeing."""
    saw_scores = dict(access.user.exposures.filter(article__in=documents).values_list("article", "scores"))
    own_name = access.project.pseudonym(access.user.pk)
    for key, shown in documents.items():
        if key not in saw_scores and any(made.annotator != own_name for made in shown.annotations):
            shown.annotations, shown.labels = [], None
        if not saw_scores.get(key):
            shown.prediction, shown.suggestions = None, UNSET
            shown.annotations = list(map(_without_flags, shown.annotations))


def _without_flags(made: document.Annotation) -> document.Annotation:
    earlier = _without_flags(made.blind_submission) if made.blind_submission else UNSET
    return replace(made, suggested=[], suggested_leaning=None, suggested_answers={}, blind_submission=earlier)
