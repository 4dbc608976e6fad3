"""A worker's choosing of edge checks, an article at a time."""

from django.db import transaction
from django.db.models import Count, Q

from slantlab_annotations.articles.models import Article, offsets_of
from slantlab_annotations.assigning.drawing import chance
from slantlab_annotations.assigning.edge_checks import unchecked
from slantlab_annotations.jobs.models import Job
from slantlab_annotations.labelling.models import CheckedArticle, EdgeCheck, Round
from slantlab_annotations.projects.models import Project
from slantlab_annotations.versions.store import load_serving
from slantlab_ml.document import HELD_OUT
from slantlab_ml.progress import Progress

_SCORING_SHARE = 1 / 3
_ARTICLES_A_TURN = 3


def choose_checks(job: Job, progress: Progress) -> str | None:
    """For the round that the job's key names, or else a few more for the whole project."""
    project = job.project
    for_round = project.rounds.filter(pk=job.key).first()
    for done in range(_ARTICLES_A_TURN):
        progress("Choosing edge checks", done, _ARTICLES_A_TURN)
        room = for_round.size - for_round.edge_checks.count() if for_round else None
        if for_round and (for_round.closed or not room):
            return "The round has its edge checks."
        if not (article := _next_article(project)):
            if for_round:
                project.rounds.filter(pk=for_round.pk).update(size=for_round.edge_checks.count())
            return "No article is left to check."
        _add_checks(article, for_round, room)
    return None if for_round else "Chose some edge checks."


def _next_article(project: Project) -> Article | None:
    """Held-out articles score the extractor, those for development first. The others teach it."""
    counts = project.edge_checks.aggregate(all=Count("id"), scoring=Count("id", filter=Q(weight__isnull=False)))
    parts = ["dev", "test", "train"] if counts["scoring"] < _SCORING_SHARE * counts["all"] else ["train", "dev", "test"]
    return next(filter(None, (unchecked(project).filter(part=part).order_by("lot").first() for part in parts)), None)


def _add_checks(article: Article, for_round: Round | None, room: int | None) -> None:
    # torch, which the web process must not load
    import numpy as np

    from slantlab_ml.bundle import why_silent, with_papers_heads
    from slantlab_ml.events.predict import extract
    from slantlab_ml.select.edge_questions import candidates, to_score, to_teach

    project, document = article.project, article.document()
    bundle = with_papers_heads(load_serving(project)[1])
    # It is marked first, so that an article that kills its worker is passed over.
    if not CheckedArticle.objects.get_or_create(article=article)[1] or why_silent(document):
        return
    pairs = candidates(bundle.extractor, extract(bundle.extractor, bundle.encoder.read(document.content())))
    questions = to_score(pairs, np.random.default_rng()) if article.part in HELD_OUT else to_teach(pairs)
    settings = project.settings
    people = min(settings.overlap, for_round.members.count()) if for_round else settings.overlap
    with transaction.atomic():
        project.lock()
        is_closed = bool(for_round and project.rounds.get(pk=for_round.pk).closed)
        EdgeCheck.objects.bulk_create(
            EdgeCheck(
                project=project,
                article=article,
                round=None if is_closed else for_round,
                offsets=offsets_of([question.source, question.target]),
                type=question.type,
                weight=question.weight,
                wanted=people if chance.random() < settings.overlap_share else 1,
            )
            for question in questions[:room]
        )
