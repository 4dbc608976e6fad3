"""Named datasets to publish, and the sets that versions are trained on."""

import hashlib
import tempfile
import zipfile
from collections.abc import Iterator
from io import BufferedRandom
from pathlib import Path
from typing import Any

import msgspec
from django.core.files import File
from django.db import transaction
from django.db.models import BigIntegerField, Exists, Func, OuterRef, Q, QuerySet
from msgspec import UNSET
from msgspec.structs import replace

from slantlab_annotations.articles.columns import in_use
from slantlab_annotations.articles.models import Article
from slantlab_annotations.datasets.documents import to_learn_from
from slantlab_annotations.datasets.exports import Export, Holdings, exported, one_moment
from slantlab_annotations.datasets.models import Snapshot
from slantlab_annotations.formats.writers import write_dataset
from slantlab_annotations.formats.writers.jsonl import json_line
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.models import Job
from slantlab_annotations.labelling.exposure import blindness_at_stake, reveal
from slantlab_annotations.labelling.models import Selection
from slantlab_annotations.projects.access import Access
from slantlab_annotations.projects.models import Project
from slantlab_annotations.suggestions.models import Suggestion
from slantlab_annotations.suggestions.storing import suggestions_on
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress

MOST_TAUGHT = 2000  # articles that a version learns from machines alone


def write_snapshot(job: Job, progress: Progress) -> str:
    if not (snapshot := job.project.snapshots.filter(pk=job.key).first()):
        raise SlantlabError("The snapshot was deleted.")
    if not snapshot.checksum:
        export = msgspec.convert(snapshot.options, Export)
        documents, about = exported(job.project, export, holdings=(holdings := Holdings()))
        total = export.of(job.project).count()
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
            snapshot.scored, snapshot.answered = holdings.scored, holdings.answered
            snapshot.file.save(f"{job.project.pk}/{snapshot.pk}-{snapshot.checksum[:24]}.zip", File(packed), save=False)
        with transaction.atomic():
            runner.hold_turn(job)
            snapshot.save(force_update=True)
    return f"Wrote {snapshot.articles:,} articles into the snapshot {snapshot}."


def reveal_snapshot(access: Access, snapshot: Snapshot) -> None:
    """Whoever downloads it has seen what it holds."""
    if snapshot.scored is None:
        reveal(access, _holding_something(snapshot))
    else:
        reveal(access, _holding_something(snapshot), scores=Q(pk__in=_listed(snapshot, "scored")))


def cost_of_download(access: Access, snapshot: Snapshot) -> int:
    """The articles that this person could then no longer label blind."""
    return blindness_at_stake(access, _holding_something(snapshot))


def _holding_something(snapshot: Snapshot) -> QuerySet[Article]:
    articles = Article.objects.filter(project=snapshot.project_id)
    if snapshot.scored is None:
        return articles
    return articles.filter(pk__in=_listed(snapshot, "scored").union(_listed(snapshot, "answered")))


def _listed(snapshot: Snapshot, column: str) -> QuerySet[Any, int]:
    keys = Snapshot.objects.filter(pk=snapshot.pk).annotate(
        key=Func(column, function="unnest", output_field=BigIntegerField())
    )
    return keys.values_list("key", flat=True)


def for_training(project: Project) -> QuerySet[Article]:
    """Neither the test part, nor the random sample and its near-duplicates, which findings need unseen."""
    sampled = project.tickets.filter(selected_by=Selection.SAMPLE, article__group=OuterRef("group"))
    articles = in_use(project).filter(~Exists(sampled))
    wanted = Q(outcome__isnull=False, part__in=["train", "dev"])
    if teachers := project.sources.filter(teaching_weight__gt=0):
        answered = Exists(Suggestion.objects.filter(article=OuterRef("pk"), source__in=teachers))
        # People's samples are drawn from the other end.
        taught = articles.filter(answered, part="train").order_by("-lot")[:MOST_TAUGHT]
        wanted |= Q(pk__in=list(taught.values_list("pk", flat=True)))
    return articles.filter(wanted)


def take_training_set(project: Project) -> Snapshot:
    """The same labels give the same snapshot. An article's story there is its group."""
    with tempfile.TemporaryFile() as content:
        count, holdings = 0, Holdings()
        with one_moment():
            weights = dict(project.sources.filter(teaching_weight__gt=0).values_list("name", "teaching_weight"))
            for article, document in to_learn_from(for_training(project), project.codebook):
                document.story = str(article.group)
                if weights and article.part == "train":
                    _add_teachers(article, document, weights, project.codebook)
                holdings.note(article, document)
                count += bool(content.write(json_line(document)))
        checksum = _checksum(content)
        return project.snapshots.filter(name="", checksum=checksum).first() or project.snapshots.create(
            checksum=checksum,
            articles=count,
            scored=holdings.scored,
            answered=holdings.answered,
            file=File(content, f"{project.pk}/{checksum[:24]}.jsonl"),
        )


def _add_teachers(article: Article, document: Document, weights: dict[str, float], codebook: Codebook) -> None:
    found = suggestions_on({article.pk: document}, codebook, Q(source__name__in=list(weights))).get(article.pk, {})
    document.suggestions = {name: replace(made, weight=weights[name]) for name, made in found.items()} or UNSET


def read_training_set(snapshot: Snapshot) -> list[Document]:
    with snapshot.file.open("rb") as content:
        return [msgspec.json.decode(line, type=Document) for line in content]


def _checksum(file: BufferedRandom) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()
