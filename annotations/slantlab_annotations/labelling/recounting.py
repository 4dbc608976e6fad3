"""Working out all of a project's outcomes again, after an upgrade or a change to its codebook."""

from django.db import transaction

from slantlab_annotations.http import ConflictError
from slantlab_annotations.jobs.models import ACTIVE, Job, Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.labelling.changes import changing
from slantlab_annotations.projects.models import Project
from slantlab_ml.codebook.revising import counts_differently
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.progress import Progress, silent

RECOUNTED_AT_ONCE = 300  # labelled articles; a larger project leaves it to a worker


def follow_codebook(project: Project, old: Codebook) -> None:
    """In the transaction that changed it from `old`, which holds the project's lock."""
    if not counts_differently(old, project.codebook):
        return
    project.candidates.all().delete()  # their doubt was about other questions
    request_job(project, Kind.SELECTION)
    if project.outcomes.count() <= RECOUNTED_AT_ONCE:
        _recount(project, silent)
    else:
        Project.objects.filter(pk=project.pk).update(outcomes_stale=True)
        request_job(project, Kind.RECOUNT)


def check_counted(project: Project) -> None:
    """Outcomes under two codebooks must not be added up."""
    if project.outcomes_stale:
        if not project.jobs.filter(ACTIVE, kind=Kind.RECOUNT).exists():  # someone cancelled it
            request_job(project, Kind.RECOUNT)
        raise ConflictError("The codebook has changed, and a worker is counting the answers again. Try again shortly.")


def recount(job: Job, progress: Progress) -> str | None:
    return "Counted the answers under the new codebook." if _recount(job.project, progress) else None


def refresh_stale_projects() -> None:
    """A project stays marked until it is done, so that this can be stopped."""
    for project in Project.objects.filter(outcomes_stale=True):
        _recount(project, silent)


def _recount(project: Project, progress: Progress) -> bool:
    """False if the codebook changed again meanwhile."""
    codebook = project.codebook
    keys = list(project.outcomes.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(keys), RECOUNTED_AT_ONCE):
        progress("Counting the answers", start, len(keys))
        with changing(project, keys[start : start + RECOUNTED_AT_ONCE]):
            pass
    with transaction.atomic():
        project.lock()
        project.reload_settings()
        if counts_differently(codebook, project.codebook):
            return False
        Project.objects.filter(pk=project.pk).update(outcomes_stale=False)
        project.articles_changed()
    return True
