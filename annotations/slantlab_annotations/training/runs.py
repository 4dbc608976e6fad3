"""From a project's labels to a new version, and from there to serving."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils.text import get_text_list

from slantlab_annotations.accounts.models import AuditEntry, User
from slantlab_annotations.assigning.pool import catch_up
from slantlab_annotations.datasets.snapshots import read_training_set, take_training_set
from slantlab_annotations.explanations.models import StoredExplanation
from slantlab_annotations.http import ConflictError
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.jobs.queue import open_job, publish_on_commit, requeue_dead
from slantlab_annotations.labelling.models import Assignment, State
from slantlab_annotations.projects.models import Project
from slantlab_annotations.training.models import TrainingRun
from slantlab_annotations.training.scoring import settle_parts
from slantlab_annotations.versions import store
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.codebook.variables import LEANING, Variable
from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import private_folder
from slantlab_ml.presets import Mode
from slantlab_ml.progress import Progress
from slantlab_ml.study.gate import Measure, objections
from slantlab_ml.training.schedule import Epoch

if TYPE_CHECKING:
    from slantlab_ml.retrain.partial import Partial

NEWEST_KEPT = 5


@transaction.atomic
def request_training(project: Project, mode: Mode, user: User | None) -> Job:
    job, new = _open(project, mode, user)
    if not new:
        raise ConflictError("This project is already being retrained.")
    publish_on_commit(job)
    return job


def train_now(project: Project, mode: Mode, progress: Progress) -> tuple[ModelVersion, str]:
    """Train in this process, which needs no worker. A run that is waiting for one is taken over."""
    requeue_dead()
    job, _ = _open(project, mode, None)
    if job.options["mode"] != mode or not runner.run_here(job, train, progress):
        raise ConflictError(f"This project is already being retrained, in {job.options['mode']} mode.")
    return project.versions.get(number=job.options["version"]), job.outcome


def train(job: Job, progress: Progress) -> str:
    project = job.project
    settle_parts(project, progress)
    progress("Collecting the labels", 0, 1)
    run = TrainingRun.objects.filter(job=job).first()
    if not run:
        snapshot = take_training_set(project)
        if not snapshot.articles:
            raise SlantlabError(
                "There is nothing to learn from: every labelled article is in the test set or the sample."
            )
        base = store.base_version(project)
        same = project.versions.filter(
            training_run__snapshot=snapshot,
            training_run__base=base,
            training_run__job__options__mode=job.options["mode"],
        )
        for version in same.exclude(folder=""):
            if _learnt_the_same_questions(version, project):
                job.options["version"] = version.number
                return f"Nothing has changed since {version}, so nothing was trained."
        run = TrainingRun.objects.create(job=job, snapshot=snapshot, base=base, parent=store.load_serving(project)[0])
    version = run.version or _fit(run, job, progress)
    job.options["version"] = version.number
    prune(project)
    teachers = list(project.sources.filter(teaching_weight__gt=0).values_list("name", flat=True))
    articles = (
        f"articles, answered by people or by {get_text_list(teachers, 'or')}" if teachers else "labelled articles"
    )
    return f"Trained {version} from {run.snapshot.articles:,} {articles}. {version.note}"


@transaction.atomic
def promote(version: ModelVersion) -> None:
    """Any version may be promoted, so this is also how to roll back."""
    store.serve(version)
    catch_up(version.project)


def prune(project: Project) -> None:
    """Keeps the starters, the last two that served, the five newest, and any that open work was suggested by."""
    versions = project.versions.exclude(folder="").exclude(is_starter=True)
    kept = [
        *versions.order_by("-number")[:NEWEST_KEPT],
        *project.versions.exclude(served_at=None).order_by("-served_at")[:2],
    ]
    open_work = Assignment.objects.filter(version=OuterRef("pk"), state=State.OPEN)
    for version in versions.filter(~Exists(open_work), serving=False).exclude(pk__in=[version.pk for version in kept]):
        StoredExplanation.objects.filter(version=version).delete()
        store.drop_weights(version, "Its weights were pruned.")


def _open(project: Project, mode: Mode, user: User | None) -> tuple[Job, bool]:
    if not project.outcomes.exists() and not project.sources.filter(teaching_weight__gt=0).exists():
        raise SlantlabError("There is nothing to learn from yet. Label an article, or import labelled ones.")
    return open_job(project, Kind.TRAINING, user, mode=mode)


def _learnt_the_same_questions(version: ModelVersion, project: Project) -> bool:
    def questions(variables: Iterable[Variable]) -> dict[str, tuple[str, list[str]]]:
        return {variable.name: (variable.kind, variable.rules.options) for variable in variables}

    has_leanings = project.variable_outcomes.filter(variable=LEANING, judged__gt=0).exists()
    if version.english and has_leanings and set(version.leaning_labels) != set(project.settings.leaning_labels):
        return False
    asked = project.codebook.learnable if version.english else project.codebook.answerable
    return questions(card.variable for card in version.cards) == questions(asked)


def _fit(run: TrainingRun, job: Job, progress: Progress) -> ModelVersion:
    # torch, which the web process must not load
    from slantlab_ml.retrain import retrain
    from slantlab_ml.retrain.partial import passing_part
    from slantlab_ml.training.loop import Run

    def note_losses(head: str, history: Sequence[Epoch]) -> None:
        job.losses = job.losses | {head: [round(epoch.loss, 4) for epoch in history]}

    project, checkpoints = job.project, private_folder("checkpoints") / f"{job.pk}-{run.snapshot}"
    documents, serving = read_training_set(run.snapshot), store.load_bundle(run.parent.folder)
    with tempfile.TemporaryDirectory() as scratch:
        store.copy_folder(run.base.folder, base := Path(scratch, "base"))
        try:
            bundle, scores = retrain(
                documents,
                serving,
                project.codebook,
                job.options["mode"],
                f"{project.slug}, snapshot {run.snapshot}",
                Run(progress, checkpoints, note_losses),
                base,
            )
        finally:
            shutil.rmtree(checkpoints, ignore_errors=True)  # they outlive only a killed process
        bundle.save(Path(scratch, "model"))
        development = [document for document in documents if document.part == "dev"]
        partial = (
            passing_part(bundle, serving, scores, development, project.codebook, progress)
            if project.settings.auto_promote
            else None
        )
        if partial:
            partial.bundle.save(Path(scratch, "partial"))
        with transaction.atomic():
            version = _record(run, job, Path(scratch, "model"), scores)
            if partial and store.serving_version(project) == run.parent:
                _promote_in_part(version, run.parent, partial, Path(scratch, "partial"))
        return version


def _record(run: TrainingRun, job: Job, folder: Path, scores: list[Measure]) -> ModelVersion:
    project = Project.objects.get(pk=job.project_id)
    project.lock()
    number, against = store.next_number(project), objections(scores)
    run.version = version = store.add_version(project, folder, number, scores=msgspec.to_builtins(scores))
    run.save(update_fields=["version"])
    runner.hold_turn(job)
    if store.serving_version(project) != run.parent:
        against.append(f"It was compared with {run.parent}, which no longer serves.")
    if promoted := project.settings.auto_promote and not against:
        _promote_unasked(version)
    passed = "It is no worse on articles that it did not learn from, and " + (
        "was promoted." if promoted else "waits for an admin."
    )
    version.note = " ".join(["An admin decides.", *against]) if against else passed
    version.save(update_fields=["note"])
    return version


def _promote_in_part(whole: ModelVersion, parent: ModelVersion, partial: "Partial", folder: Path) -> None:
    project = whole.project
    if not project.settings.auto_promote:  # an admin switched it off during the training
        return
    taken, kept = (_listed(heads) for heads in (partial.taken, partial.kept))
    note = f"It has what {whole} learnt of {taken}, which passed the gate, and keeps {kept} as in {parent}."
    scores = msgspec.to_builtins(partial.measures)
    _promote_unasked(
        version := store.add_version(project, folder, store.next_number(project), scores=scores, note=note)
    )
    whole.note += f" What it learnt of {taken} passed, and was promoted as {version}."
    whole.save(update_fields=["note"])


def _listed(heads: Sequence[str]) -> str:
    names = ["event graph" if head == "extractor" else head for head in heads]
    return get_text_list(names, "and")


def _promote_unasked(version: ModelVersion) -> None:
    promote(version)
    action = f"Promoted {version}, which passed the gate"
    AuditEntry.objects.create(actor="Slantlab", project=version.project.slug, action=action)
