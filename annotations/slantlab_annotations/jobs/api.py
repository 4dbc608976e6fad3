from datetime import datetime

from django.shortcuts import get_object_or_404
from msgspec import Struct

from slantlab_annotations.http import Page, Paging, described, paged
from slantlab_annotations.jobs import queue
from slantlab_annotations.jobs.models import BEHIND_THE_SCENES, Job
from slantlab_annotations.projects.access import MANAGE, READ_DATA, Access, allow


class JobState(Struct):
    id: int
    kind: str
    status: str
    stage: str
    done: int
    total: int
    seconds_left: int | None
    losses: dict[str, list[float]]
    outcome: str
    created_at: datetime
    finished_at: datetime | None


class JobLog(Struct):
    log: str


def state_of(job: Job) -> JobState:
    return described(JobState, job)


@allow(READ_DATA)
def list_jobs(access: Access, query: Paging) -> Page[JobState]:
    """The project's jobs, newest first."""
    return paged(access.request, access.project.jobs.exclude(kind__in=BEHIND_THE_SCENES), query, state_of, "-id")


@allow(READ_DATA)
def get_job(access: Access, key: int) -> JobState:
    """A job's progress or outcome."""
    return state_of(get_object_or_404(access.project.jobs, pk=key))


@allow(MANAGE)
def job_log(access: Access, key: int) -> JobLog:
    """A job's stages, and the traceback of any failure."""
    return JobLog(get_object_or_404(access.project.jobs, pk=key).log)


@allow(MANAGE)
def cancel_job(access: Access, key: int) -> JobState:
    """Stop a job. It leaves nothing half done."""
    return state_of(queue.cancel(get_object_or_404(access.project.jobs, pk=key)))


@allow(MANAGE)
def retry_job(access: Access, key: int) -> JobState:
    """Start a failed or cancelled job again."""
    return state_of(queue.retry(get_object_or_404(access.project.jobs, pk=key), access.user))
