from msgspec import Struct

from slantlab_annotations.datasets.snapshots import labelled_articles
from slantlab_annotations.jobs.models import QUEUES
from slantlab_annotations.jobs.workers import served_queues
from slantlab_annotations.projects.models import Project


class ProjectStatus(Struct):
    slug: str
    name: str
    leaning_labels: list[str]
    show_outlet: bool
    articles: int
    analysed: int  # by the serving version
    failed: int
    labelled: int
    serving_version: int | None
    no_worker_for: list[str]  # kinds of job that nobody would run


def status_of(project: Project) -> ProjectStatus:
    version, served = project.versions.filter(serving=True).first(), served_queues()
    return ProjectStatus(
        project.slug,
        project.name,
        project.leaning_labels,
        project.show_outlet,
        project.articles.count(),
        version.predictions.count() if version else 0,
        version.failures.count() if version else 0,
        labelled_articles(project).count(),
        version.number if version else None,
        [kind.value for kind, queue in QUEUES.items() if queue not in served],
    )
