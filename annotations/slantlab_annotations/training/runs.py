import shutil
import tempfile
from pathlib import Path

import msgspec
from django.db import transaction

from slantlab_annotations.accounts.models import User
from slantlab_annotations.datasets.snapshots import labelled_articles, read_snapshot, take_snapshot
from slantlab_annotations.http import ConflictError
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.jobs.queue import open_job, publish_on_commit, requeue_dead
from slantlab_annotations.predictions.analysis import request_analysis
from slantlab_annotations.projects.models import Project
from slantlab_annotations.training.models import TrainingRun
from slantlab_annotations.versions.models import ModelVersion
from slantlab_annotations.versions.store import load_bundle, serving_version, store_folder
from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import private_folder
from slantlab_ml.presets import Mode
from slantlab_ml.progress import Progress


@transaction.atomic
def request_training(project: Project, mode: Mode, user: User) -> Job:
    job, new = _open(project, mode, user)
    if not new:
        raise ConflictError("This project is already being retrained.")
    publish_on_commit(job)
    return job


def train_now(project: Project, mode: Mode, progress: Progress) -> ModelVersion:
    """Train in this process, which needs no worker. A run that is waiting for one is taken over."""
    requeue_dead()
    with transaction.atomic():
        job, _ = _open(project, mode, None)
        if job.options["mode"] != mode or not (claimed := runner.claim(job.pk)):
            raise ConflictError(f"This project is already being retrained, in {job.options['mode']} mode.")
    runner.run(claimed, train, progress)
    return project.versions.get(training_run__job=job)


def train(job: Job, progress: Progress) -> str:
    # torch, which the web process must not load
    from slantlab_ml.retrain import retrain
    from slantlab_ml.training.loop import Run

    progress("Collecting the labels", 0, 1)
    run = TrainingRun.objects.filter(job=job).first() or TrainingRun.objects.create(
        job=job, snapshot=take_snapshot(job.project), parent=serving_version(job.project)
    )
    if not run.version:
        checkpoints = private_folder("checkpoints") / f"{job.pk}-{run.snapshot}"
        try:
            bundle, scores = retrain(
                read_snapshot(run.snapshot),
                load_bundle(run.parent.folder),
                job.project.leaning_labels,
                job.options["mode"],
                f"{job.project.slug}, snapshot {run.snapshot}",
                Run(progress, checkpoints),
            )
        finally:
            shutil.rmtree(checkpoints, ignore_errors=True)  # they outlive only a killed process
        with tempfile.TemporaryDirectory() as scratch:
            bundle.save(Path(scratch, "model"))
            _record(run, job, store_folder(Path(scratch, "model")), msgspec.to_builtins(scores))
    return f"Trained {run.version} on {run.snapshot.articles:,} labelled articles. It serves once promoted."


@transaction.atomic
def promote(version: ModelVersion) -> None:
    """Any version may be promoted, so this is also how to roll back."""
    version.project.lock()
    version.project.versions.filter(serving=True).update(serving=False)
    version.serving = True
    version.save(update_fields=["serving"])
    request_analysis(version.project)


def _open(project: Project, mode: Mode, user: User | None) -> tuple[Job, bool]:
    if not labelled_articles(project).exists():
        raise SlantlabError("There is nothing to learn from yet. Label an article, or import labelled ones.")
    return open_job(project, Kind.TRAINING, user, mode=mode)


@transaction.atomic
def _record(run: TrainingRun, job: Job, folder: str, scores: object) -> None:
    runner.hold_turn(job)
    number = job.project.versions.latest("number").number + 1
    run.version = job.project.versions.create(number=number, folder=folder, scores=scores)
    run.save(update_fields=["version"])
