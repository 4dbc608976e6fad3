"""Which article is labelled next, and under which conditions. The caller holds the project's lock."""

import math
from random import SystemRandom

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from slantlab_annotations.articles.columns import article_count, in_use, sizes_by, value_of
from slantlab_annotations.articles.models import Article, Stage
from slantlab_annotations.assigning.pool import request_selection
from slantlab_annotations.labelling.models import Candidate, Outcome, Selection, Ticket
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import HELD_OUT

chance = SystemRandom()

AMPLE_HELD_OUT = 600  # articles, after which they come a quarter as often
MOST_STRATA, OTHERS = 20, "\tothers"  # the smaller values share one stratum
_RANK_AGAIN_AFTER = 10  # draws


def draw_ticket(project: Project) -> Ticket | None:
    if project.settings.goal == "measure":
        return _draw_for_sample(project)
    drawn = project.tickets.aggregate(all=Count("id"), held_out=Count("id", filter=Q(selected_by=Selection.HELD_OUT)))
    share = project.settings.held_out_share / (4 if drawn["held_out"] >= AMPLE_HELD_OUT else 1)
    if drawn["all"] % _RANK_AGAIN_AFTER == _RANK_AGAIN_AFTER - 1:
        request_selection(project)
    draws = [_draw_held_out, _draw_for_training]
    if drawn["held_out"] + 1 > share * (drawn["all"] + 1) + 1e-9:
        draws.reverse()
    for stage in (Stage.FRESH, Stage.CAME_LABELLED):
        for draw in draws:
            if ticket := draw(project, in_use(project).filter(stage=stage).order_by("lot")):
                return ticket
    return None


def issue_ticket(project: Project, article: int, selected_by: str, *, blind: bool | None, **fields: object) -> Ticket:
    """With `blind` left open, chance decides, now that the article is chosen."""
    settings = project.settings
    conditions: dict[str, object] = {
        "blind": chance.random() < settings.blind_share if blind is None else blind,
        "by_lot": blind is None and 0 < settings.blind_share < 1,
        "wanted": settings.overlap if chance.random() < settings.overlap_share else 1,
    }
    Article.objects.filter(pk=article).update(stage=Stage.DRAWN)
    Candidate.objects.filter(pk=article).delete()
    return project.tickets.create(article_id=article, selected_by=selected_by, **conditions | fields)


def strata_of(project: Project) -> dict[str, int]:
    """Each stratum's number of articles."""
    largest = dict(list(sizes_by(project, project.settings.stratify_by).items())[:MOST_STRATA])
    rest = article_count(project) - sum(largest.values())
    return largest | ({OTHERS: rest} if rest else {})


def in_stratum(project: Project, strata: dict[str, int], stratum: str) -> QuerySet[Article]:
    articles = in_use(project).annotate(value=value_of(project.settings.stratify_by))
    return articles.exclude(value__in=list(strata)) if stratum == OTHERS else articles.filter(value=stratum)


def _draw_held_out(project: Project, articles: QuerySet[Article]) -> Ticket | None:
    if not (article := articles.filter(part__in=HELD_OUT).values_list("pk", flat=True).first()):
        return None
    return issue_ticket(project, article, Selection.HELD_OUT, blind=True, wanted=max(2, project.settings.overlap))


def _draw_for_training(project: Project, articles: QuerySet[Article]) -> Ticket | None:
    articles = articles.exclude(part__in=HELD_OUT)
    ranked = project.candidates.filter(Exists(articles.filter(pk=OuterRef("pk"))), rank__isnull=False).order_by("rank")
    if best := ranked.values_list("pk", "reason").first():
        return issue_ticket(project, *best, blind=None)
    new_story = ~Exists(Article.objects.filter(group=OuterRef("group"), stage=Stage.DRAWN))
    for pool in (articles.filter(new_story), articles):
        if found := pool.values_list("pk", "prediction", "part").first():
            # Until its part is drawn it may yet be held out, and must stay blind.
            return issue_ticket(project, found[0], Selection.RANDOM, blind=None if found[1] and found[2] else True)
    return None


def _draw_for_sample(project: Project) -> Ticket | None:
    """Two from every stratum, then by the root of their sizes, which serves both the total and comparisons."""
    strata, sample = strata_of(project), project.tickets.filter(selected_by=Selection.SAMPLE)
    drawn = dict(sample.values_list("stratum").annotate(Count("id")))

    def need(stratum: str) -> tuple[int, float]:
        return min(drawn.get(stratum, 0), 2), (drawn.get(stratum, 0) + 0.5) / math.sqrt(strata[stratum])

    undrawn = ~Exists(sample.filter(article=OuterRef("pk")))
    for stratum in sorted(strata, key=need):
        # Each stage is in the order of its lots, which the index gives at once.
        firsts = (in_stratum(project, strata, stratum).filter(undrawn, stage=stage).order_by("lot") for stage in Stage)
        if found := [row for first in firsts for row in first.values_list("lot", "pk")[:1]]:
            article = min(found)[1]
            labelled = Outcome.objects.filter(pk=article, blind=True, imported=False).exists()
            ticket = issue_ticket(project, article, Selection.SAMPLE, blind=True, stratum=stratum, done=labelled)
            sample.filter(stratum=stratum).update(probability=min(1, (drawn.get(stratum, 0) + 1) / strata[stratum]))
            return ticket
    return None
