"""What workers run. Tasks only load and delegate."""

import logging
import os
from importlib import import_module
from typing import Any

from celery import signals

from slantlab.celery import app
from slantlab_annotations.assigning.pool import select
from slantlab_annotations.codebooks.columns import answer_from_column
from slantlab_annotations.datasets.snapshots import write_snapshot
from slantlab_annotations.edge_checks.choosing import choose_checks
from slantlab_annotations.explanations.requests import explain
from slantlab_annotations.imports import undoing, uploads
from slantlab_annotations.imports.checking import group_and_check
from slantlab_annotations.indexing.jobs import index_words
from slantlab_annotations.jobs import queue, runner
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.jobs.workers import Presence
from slantlab_annotations.labelling.recounting import recount
from slantlab_annotations.machines import asking, marking
from slantlab_annotations.predictions.analysis import analyse
from slantlab_annotations.review.report import write_report
from slantlab_annotations.training import automatic, runs, scoring
from slantlab_ml.errors import SlantlabError

logger = logging.getLogger(__name__)

HANDLERS: dict[str, runner.Handler] = {
    Kind.IMPORT: uploads.import_uploads,
    Kind.UNDOING: undoing.undo,
    Kind.GROUPING: group_and_check,
    Kind.SEARCH: index_words,
    Kind.SELECTION: select,
    Kind.ANALYSIS: analyse,
    Kind.EXPLANATION: explain,
    Kind.TRAINING: runs.train,
    Kind.TEST: scoring.score_on_test,
    Kind.COMPARISON: scoring.compare_with_serving,
    Kind.SNAPSHOT: write_snapshot,
    Kind.REPORT: write_report,
    Kind.RECOUNT: recount,
    Kind.EDGE_CHECKS: choose_checks,
    Kind.COLUMN: answer_from_column,
    Kind.SUGGESTING: asking.ask,
    Kind.MARKING: marking.mark,
}


@app.task(name="slantlab.run_job")
def run_job(*, job_id: int) -> None:
    if job := runner.claim(job_id):
        try:
            runner.run(job, HANDLERS[job.kind])
        except SlantlabError as error:  # the job's row has it for its owner; it is no fault of the worker's
            job.status, job.outcome = "stopped", str(error)
        logger.info("Job", extra={"job": job_id, "kind": job.kind, "status": job.status, "outcome": job.outcome})


@app.task(name="slantlab.sweep")
def sweep() -> None:
    queue.sweep()
    automatic.retrain_those_due()
    uploads.discard_forgotten()


@app.task(name="slantlab.retrain")
def retrain(*, project_id: int) -> None:
    automatic.retrain_unasked(project_id)


@signals.worker_ready.connect
def announce(sender: Any, **_: Any) -> None:
    os.nice(10)  # annotators' requests come first
    presence = Presence(sender.hostname, sorted(app.amqp.queues.consume_from))
    presence.start()
    signals.worker_shutdown.connect(lambda **_: presence.stop(), weak=False)
    if "interactive" in presence.queues:
        import_module("slantlab_ml.explain.leaning")  # takes seconds, which the first "Why?" should not
