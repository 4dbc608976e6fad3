"""What workers run. Tasks only load and delegate."""

from typing import Any

from celery import signals

from slantlab.celery import app
from slantlab_annotations.jobs import queue, runner
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.jobs.workers import Presence
from slantlab_annotations.predictions.analysis import analyse
from slantlab_annotations.training.runs import train

HANDLERS: dict[str, runner.Handler] = {Kind.ANALYSIS: analyse, Kind.TRAINING: train}


@app.task(name="slantlab.run_job")
def run_job(*, job_id: int) -> None:
    if job := runner.claim(job_id):
        runner.run(job, HANDLERS[job.kind])


@app.task(name="slantlab.sweep")
def sweep() -> None:
    queue.sweep()


@signals.worker_ready.connect
def announce(sender: Any, **_: Any) -> None:
    presence = Presence(sender.hostname, sorted(app.amqp.queues.consume_from))
    presence.start()
    signals.worker_shutdown.connect(lambda **_: presence.stop(), weak=False)
