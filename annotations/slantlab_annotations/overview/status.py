"""How far a project is, and how the site is doing."""

import shutil
from datetime import datetime

from django.db import connection
from django.db.models import Count, Min, Q
from django.http import HttpRequest
from msgspec import Struct

from slantlab_annotations.accounts.authentication import for_site_admins
from slantlab_annotations.articles.columns import article_count, proposed_language
from slantlab_annotations.http import described
from slantlab_annotations.jobs.models import ACTIVE, QUEUES, Job, Kind, Status
from slantlab_annotations.jobs.workers import live_workers, unserved_queues
from slantlab_annotations.labelling.models import FINISHED
from slantlab_annotations.predictions.analysis import seconds_for
from slantlab_annotations.projects.access import ENTER, Access, allow
from slantlab_annotations.projects.models import Project
from slantlab_ml.home import home


class ProjectStatus(Struct):
    slug: str
    name: str
    articles: int
    analysed: int  # by the serving version
    failed: int
    seconds_to_analyse_the_rest: int
    labelled: int
    labelled_by_you: int
    serving_version: int | None
    no_worker_for: list[str]  # queues
    language: str
    proposed_language: str | None  # that of most of its articles, if it is another


class LiveWorker(Struct):
    name: str
    queues: list[str]
    seen_at: datetime


class Queue(Struct):
    name: str
    waiting: int = 0
    running: int = 0
    oldest: datetime | None = None


class SiteStatus(Struct):
    workers: list[LiveWorker]
    queues: list[Queue]
    no_worker_for: list[str]
    database_bytes: int
    disk_bytes: int  # of the web server's SLANTLAB_HOME
    free_bytes: int


def labelled_count(project: Project) -> int:
    withdrawn = project.articles.filter(withdrawn=True, outcome__only_checked=False)
    return project.outcomes.filter(only_checked=False).count() - withdrawn.count()


@allow(ENTER)
def project_status(access: Access) -> ProjectStatus:
    """How far the project's analysis and labelling are."""
    project, version = access.project, access.project.versions.filter(serving=True).first()
    articles, failed = article_count(project), version.attempts.exclude(failure="").count() if version else 0
    analysed = min(articles, version.predictions.count()) if version else 0
    return ProjectStatus(
        project.slug,
        project.name,
        articles,
        analysed,
        failed,
        seconds_for(project, max(0, articles - analysed - failed)),
        labelled_count(project),
        project.assignments.filter(user=access.user, state__in=FINISHED).count(),
        version.number if version else None,
        unserved_queues(),
        project.codebook.language,
        proposed_language(project),
    )


@for_site_admins
def site_status(request: HttpRequest) -> SiteStatus:
    """Workers, queues and disk."""
    queues = {name: Queue(name) for name in QUEUES.values()}
    counts = (Count("id", filter=Q(status=status)) for status in (Status.QUEUED, Status.RUNNING))
    rows = (
        Job.objects.filter(ACTIVE)
        .values_list("kind")
        .annotate(**dict(zip("ab", counts, strict=True)), c=Min("created_at"))
    )
    for kind, waiting, running, oldest in rows:
        queue = queues[QUEUES[Kind(kind)]]
        queue.waiting, queue.running, queue.oldest = (
            queue.waiting + waiting,
            queue.running + running,
            min(oldest, queue.oldest or oldest),
        )
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        [size], disk = cursor.fetchone(), shutil.disk_usage(home() if home().exists() else "/")
    workers = [described(LiveWorker, worker) for worker in live_workers()]
    return SiteStatus(workers, list(queues.values()), unserved_queues(), size, disk.total, disk.free)
