"""Runs a job once, however often its message is delivered."""

import time
import traceback
from collections.abc import Callable

from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError, InterfaceError, OperationalError, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from slantlab_annotations.jobs.models import Job, Kind, Status
from slantlab_annotations.jobs.pulse import Pulse
from slantlab_annotations.jobs.queue import publish_on_commit, requeue_dead
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress, silent

Handler = Callable[[Job, Progress], str | None]
"""Does the work and returns its outcome, or `None` to let other jobs go first and be called again."""
_LIVE = ("stage", "stage_began_at", "stage_began_with", "done", "total", "losses", "log")


class LostTurnError(SlantlabError):
    """The job was cancelled, or the sweep took this worker for dead and the job is now another's."""


def claim(job_id: int) -> Job | None:
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, status=Status.QUEUED).update(
            status=Status.RUNNING, turn=F("turn") + 1, heartbeat_at=Now(), again=False
        )
        return Job.objects.select_related("project").get(pk=job_id) if claimed else None


def run_here(job: Job, handler: Handler, watcher: Progress = silent) -> bool:
    """Run a waiting job to its end in this process. False if a worker has it."""
    while claimed := claim(job.pk):
        run(claimed, handler, watcher)
    job.refresh_from_db()
    return not job.active


def run_to_the_end(job: Job, handler: Handler, watcher: Progress) -> str:
    """Its outcome. A worker may take some of its turns."""
    while not run_here(job, handler, watcher):
        watcher(job.stage, job.done, job.total)
        time.sleep(0.5)
        requeue_dead()
    if job.status != Status.SUCCEEDED:
        raise SlantlabError(job.outcome)
    return job.outcome


def hold_turn(job: Job) -> Job:
    """Lock the job until the transaction ends, so that its result is written once."""
    if not (held := _own_turn(job).select_for_update(no_key=True).first()):
        raise LostTurnError(f"The {job} was cancelled, or taken over by another worker.")
    return held


def run(job: Job, handler: Handler, watcher: Progress = silent) -> None:
    """`job` must be claimed. A failure is recorded on it and raised again."""
    lost = False

    def beat() -> None:
        nonlocal lost
        lost = not _own_turn(job).update(heartbeat_at=Now(), **{name: getattr(job, name) for name in _LIVE})

    def progress(stage: str, done: int, total: int) -> None:
        if lost:
            raise LostTurnError(f"The {job} was cancelled, or taken over by another worker.")
        if stage != job.stage or done < job.done:
            job.stage_began_at, job.stage_began_with = timezone.now(), done
            job.log += f"{job.stage_began_at:%H:%M:%S} {stage}\n" if stage not in job.log[-500:] else ""
        job.stage, job.done, job.total = stage, done, total
        watcher(stage, done, total)

    pulse = Pulse(beat, 1)
    pulse.start()
    try:
        outcome = handler(job, progress)
    except (OperationalError, InterfaceError, OSError):
        job.log += traceback.format_exc()
        raise  # the database, the disk or the store went away; the sweep requeues the job
    except (Exception, KeyboardInterrupt) as error:
        if _lost_an_article(job, error):
            return _finish(job, None)
        _own_turn(job).update(
            status=Status.FAILED,
            outcome=str(error) if isinstance(error, SlantlabError) else f"Stopped by {error!r}.",
            log=job.log + traceback.format_exc(),
            finished_at=Now(),
        )
        raise
    finally:
        pulse.stop()
    return _finish(job, outcome)


def _lost_an_article(job: Job, error: BaseException) -> bool:
    """An import was taken back during this turn, so the next one will go better."""
    if job.kind == Kind.UNDOING or not isinstance(error, IntegrityError | ObjectDoesNotExist | KeyError):
        return False
    during_the_turn = Q(status=Status.RUNNING) | Q(finished_at__gte=job.heartbeat_at)
    return Job.objects.filter(during_the_turn, project=job.project_id, kind=Kind.UNDOING).exists()


@transaction.atomic
def _finish(job: Job, outcome: str | None) -> None:
    if hold_turn(job).again or outcome is None:
        job.status, job.published_at, job.deaths = Status.QUEUED, None, 0
        publish_on_commit(job)
    else:
        job.status, job.outcome, job.finished_at = Status.SUCCEEDED, outcome, Now()
    job.save()


def _own_turn(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, status=Status.RUNNING, turn=job.turn)
