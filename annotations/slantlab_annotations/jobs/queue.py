"""Putting jobs on the queue, and putting them back."""

import logging
from datetime import timedelta
from typing import Any

from celery import current_app
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from slantlab_annotations.accounts.models import User
from slantlab_annotations.jobs.models import ACTIVE, QUEUES, Job, Kind, Status
from slantlab_annotations.projects.models import Project

logger = logging.getLogger(__name__)

SILENCE_OF_THE_DEAD = timedelta(seconds=30)
REPUBLISH_AFTER = timedelta(minutes=1)
MOST_DEATHS = 3


@transaction.atomic
def open_job(project: Project, kind: Kind, user: User | None = None, **options: Any) -> tuple[Job, bool]:
    """The project's active job of this kind, locked, and whether it is new. Nothing is published."""
    active = Job.objects.select_for_update(no_key=True).filter(ACTIVE)
    return active.get_or_create(project=project, kind=kind, defaults={"created_by": user, "options": options})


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
                job.outcome = f"The worker died {job.deaths} times on this job. It may have run out of memory."
            job.save()


def sweep() -> None:
    """Publish the jobs of dead workers, and those whose message was lost or never sent."""
    requeue_dead()
    unheard = Q(published_at=None) | Q(published_at__lt=Now() - REPUBLISH_AFTER)
    for job in Job.objects.filter(unheard, status=Status.QUEUED):
        _publish(job)


def _publish(job: Job) -> None:
    current_app.send_task("slantlab.run_job", kwargs={"job_id": job.pk}, queue=QUEUES[Kind(job.kind)], retry=False)
    Job.objects.filter(pk=job.pk).update(published_at=Now())
