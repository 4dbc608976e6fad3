"""Putting jobs on the queue, and putting them back."""

import logging
from datetime import timedelta
from typing import Any

from celery import current_app
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from slantlab_annotations.accounts.models import User
from slantlab_annotations.http import BusyError, ConflictError
from slantlab_annotations.jobs.models import ACTIVE, BEHIND_THE_SCENES, QUEUES, Job, Kind, Status
from slantlab_annotations.projects.models import Project

logger = logging.getLogger(__name__)

SILENCE_OF_THE_DEAD = timedelta(seconds=20)
REPUBLISH_AFTER = timedelta(seconds=30)
KEPT_FOR = timedelta(days=1)  # a finished job that nobody is shown
MOST_DEATHS = 5
MOST_WAITING = 50  # jobs of one kind in one project


@transaction.atomic
def open_job(project: Project, kind: Kind, user: User | None = None, key: int = 0, **options: Any) -> tuple[Job, bool]:
    """The project's active job of this kind and key, locked, and whether it is new. Nothing is published."""
    active = project.jobs.filter(ACTIVE, kind=kind)
    if key and active.exclude(key=key).count() >= MOST_WAITING:
        raise BusyError(
            f"{MOST_WAITING} {kind} jobs are already waiting in this project. Try again when some are done."
        )
    defaults = {"created_by": user, "options": options}
    return active.select_for_update(no_key=True).get_or_create(project=project, kind=kind, key=key, defaults=defaults)


@transaction.atomic
def request_job(project: Project, kind: Kind, user: User | None = None, key: int = 0, **options: Any) -> Job:
    """For work that catches up with the present state: a job that is under way goes round once more."""
    job, new = open_job(project, kind, user, key, **options)
    if new:
        publish_on_commit(job)
    else:
        Job.objects.filter(pk=job.pk).update(again=True)
    return job


def cancel(job: Job) -> Job:
    """Its worker finds within a second that its turn is gone."""
    if not Job.objects.filter(ACTIVE, pk=job.pk).update(
        status=Status.CANCELLED, outcome="Cancelled.", finished_at=Now()
    ):
        raise ConflictError("The job has already ended.")
    job.refresh_from_db()
    return job


@transaction.atomic
def retry(job: Job, user: User) -> Job:
    if job.status not in (Status.FAILED, Status.CANCELLED):
        raise ConflictError("Only a job that failed or was cancelled can be tried again.")
    again, new = open_job(job.project, Kind(job.kind), user, job.key, **job.options)
    if new:
        publish_on_commit(again)
    return again


def publish_on_commit(job: Job) -> None:
    # If the broker is down the failure is logged, and the sweep publishes the job later.
    transaction.on_commit(lambda: _publish(job), robust=True)


def requeue_dead() -> None:
    with transaction.atomic():
        silent = Job.objects.filter(status=Status.RUNNING, heartbeat_at__lt=Now() - SILENCE_OF_THE_DEAD)
        for job in silent.select_for_update(skip_locked=True, no_key=True):
            logger.warning("The worker of %s died", job)
            job.deaths += 1
            job.log += f"The worker died during: {job.stage}\n"
            job.status, job.published_at = Status.QUEUED, None
            if job.deaths >= MOST_DEATHS:
                job.status, job.finished_at = Status.FAILED, Now()
                job.outcome = f"The worker died {job.deaths} times on this job. It may have run out of memory or disk."
            job.save()


def sweep() -> None:
    """Publish the jobs of dead workers, and those whose message was lost or never sent."""
    requeue_dead()
    unheard = Q(published_at=None) | Q(published_at__lt=Now() - REPUBLISH_AFTER)
    for job in Job.objects.filter(unheard, status=Status.QUEUED):
        _publish(job)
    Job.objects.filter(kind__in=BEHIND_THE_SCENES, finished_at__lt=Now() - KEPT_FOR).delete()


def _publish(job: Job) -> None:
    current_app.send_task("slantlab.run_job", kwargs={"job_id": job.pk}, queue=QUEUES[Kind(job.kind)], retry=False)
    Job.objects.filter(pk=job.pk, turn=job.turn, status=Status.QUEUED).update(published_at=Now())
