"""Scoring a version that already exists on a held-out part."""

import msgspec

from slantlab_annotations.articles.columns import in_use
from slantlab_annotations.datasets.documents import to_learn_from
from slantlab_annotations.indexing.jobs import regroup
from slantlab_annotations.jobs.models import ACTIVE, Job, Kind
from slantlab_annotations.projects.models import Project
from slantlab_annotations.versions import store
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.progress import Progress
from slantlab_ml.study.gate import Measure


def score_on_test(job: Job, progress: Progress) -> str:
    version = job.project.versions.get(pk=job.key)
    articles, scores = _scored(version, None, "test", progress)
    version.test_scores = msgspec.to_builtins(scores)
    version.save(update_fields=["test_scores"])
    return f"Scored {version} on {articles:,} test articles."


def compare_with_serving(job: Job, progress: Progress) -> str:
    version, serving = job.project.versions.get(pk=job.key), store.load_serving(job.project)[0]
    if version == serving:
        return f"There is nothing to compare: {version} serves already."
    articles, scores = _scored(version, serving, "dev", progress)
    version.scores, version.note = msgspec.to_builtins(scores), f"It was compared with {serving}."
    version.save(update_fields=["scores", "note"])
    return f"Compared {version} with {serving} on {articles:,} development articles."


def _scored(
    version: ModelVersion, rival: ModelVersion | None, part: str, progress: Progress
) -> tuple[int, list[Measure]]:
    """How many labelled articles the part has, and the scores on them."""
    from slantlab_ml.retrain.measures import measure  # torch, which the web process must not load

    settle_parts(version.project, progress)
    codebook = version.project.codebook
    labelled = in_use(version.project).filter(part=part, outcome__isnull=False)
    documents = [document for _, document in to_learn_from(labelled, codebook)]
    ours, theirs = store.load_bundle(version.folder), store.load_bundle(rival.folder) if rival else None
    return len(documents), measure(ours, theirs, documents, [], codebook, progress)


def settle_parts(project: Project, progress: Progress) -> None:
    """Until the latest articles are grouped, nobody knows what is held out and what is set aside."""
    if project.articles.filter(group=None).exists() or project.jobs.filter(ACTIVE, kind=Kind.GROUPING).exists():
        regroup(project, progress)
