"""Named datasets to publish, and the sets that versions are trained on."""

import hashlib
import tempfile
import zipfile
from collections.abc import Iterator
from io import BufferedRandom
from pathlib import Path

import msgspec
from django.core.files import File
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from slantlab_annotations.articles.columns import in_use
from slantlab_annotations.articles.models import Article
from slantlab_annotations.datasets.documents import each_document
from slantlab_annotations.datasets.exports import Export, exported, one_moment
from slantlab_annotations.datasets.models import Snapshot
from slantlab_annotations.formats.writers import write_dataset
from slantlab_annotations.formats.writers.jsonl import json_line
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.models import Job
from slantlab_annotations.labelling.models import Selection
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress


def write_snapshot(job: Job, progress: Progress) -> str:
    if not (snapshot := job.project.snapshots.filter(pk=job.key).first()):
        raise SlantlabError("The snapshot was deleted.")
    if not snapshot.checksum:
        export = msgspec.convert(snapshot.options, Export)
        (documents, about), total = exported(job.project, export), export.of(job.project).count()
        about.name += f": {snapshot.name}"

        def counted() -> Iterator[Document]:
            for snapshot.articles, document in enumerate(documents, 1):
                progress("Writing articles", snapshot.articles, total)
                yield document

        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as packed:
            with one_moment():
                snapshot.left_out = str(write_dataset(counted(), export.format, Path(scratch, "dataset"), about))
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for file in sorted(Path(scratch, "dataset").iterdir()):
                    archive.write(file, file.name)
            snapshot.checksum, snapshot.job = _checksum(packed), job
            snapshot.file.save(f"{job.project.pk}/{snapshot.pk}-{snapshot.checksum[:24]}.zip", File(packed), save=False)
        with transaction.atomic():
            runner.hold_turn(job)
            snapshot.save(force_update=True)
    return f"Wrote {snapshot.articles:,} articles into the snapshot {snapshot}."


def for_training(project: Project) -> QuerySet[Article]:
    """Neither the test part, nor the random sample and its near-duplicates, which findings need unseen."""
    sampled = project.tickets.filter(selected_by=Selection.SAMPLE, article__group=OuterRef("group"))
    return in_use(project).filter(~Exists(sampled), outcome__isnull=False, part__in=["train", "dev"])


def take_training_set(project: Project) -> Snapshot:
    """The same labels give the same snapshot. An article's story there is its group."""
    with tempfile.TemporaryFile() as content:
        count = 0
        with one_moment():
            for article, document in each_document(for_training(project), predictions=False):
                document.story = str(article.group)
                count += bool(content.write(json_line(document)))
        checksum = _checksum(content)
        return project.snapshots.filter(name="", checksum=checksum).first() or project.snapshots.create(
            checksum=checksum, articles=count, file=File(content, f"{project.pk}/{checksum[:24]}.jsonl")
        )


def read_training_set(snapshot: Snapshot) -> list[Document]:
    with snapshot.file.open("rb") as content:
        return [msgspec.json.decode(line, type=Document) for line in content]


def _checksum(file: BufferedRandom) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()
