import shutil
import tempfile
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from django.db import connection, transaction
from msgspec import Struct

from slantlab_annotations.articles.models import Article
from slantlab_annotations.formats.read import Skip, named_as, read_documents
from slantlab_annotations.labelling.leanings import ImportedLeanings
from slantlab_annotations.labelling.saving import store_imported
from slantlab_annotations.predictions.analysis import request_analysis
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError

DEMO = Path(__file__).parent / "demo.jsonl"
DEMO_NAME = "Demo (fictional, model-written articles)"
_BATCH = 500


class ImportReport(Struct):
    added: int = 0
    already_there: int = 0
    annotations: int = 0
    skipped: list[str] = []

    def __str__(self) -> str:
        return (
            f"Articles added: {self.added:,}. Already there: {self.already_there:,}. "
            f"Skipped: {len(self.skipped):,}. Annotations added: {self.annotations:,}."
        )


def import_paths(project: Project, paths: Sequence[Path]) -> ImportReport:
    report = ImportReport()
    _store(project, read_documents(paths, report.skipped.append), report)
    return report


def import_uploads(project: Project, uploads: Sequence["UploadedFile[bytes]"]) -> ImportReport:
    if not uploads:
        raise SlantlabError("No file was sent. Send each as a multipart field called `file`.")
    report = ImportReport()
    documents = (document for upload in uploads for document in _read_upload(upload, report.skipped.append))
    _store(project, documents, report)
    return report


@transaction.atomic
def create_demo() -> Project:
    project, _ = Project.objects.get_or_create(slug="demo-articles", defaults={"name": DEMO_NAME})
    import_paths(project, [DEMO])
    return project


def _read_upload(upload: "UploadedFile[bytes]", skip: Skip) -> Iterable[Document]:
    with tempfile.TemporaryDirectory() as scratch, named_as(Path(scratch), "", skip) as named_skip:
        path = Path(scratch, str(upload.name).encode()[-200:].decode(errors="ignore"))
        with path.open("wb") as copy:
            shutil.copyfileobj(upload, copy)
        yield from read_documents([path], named_skip)


@transaction.atomic
def _store(project: Project, documents: Iterable[Document], report: ImportReport) -> None:
    """All or nothing: an error in any file leaves the project as it was."""
    with connection.cursor() as cursor:  # imports into one project take turns, while annotators go on
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [project.pk])
    leanings = ImportedLeanings(project)
    remaining = map(leanings.note, documents)
    while batch := list(islice(remaining, _BATCH)):
        _store_batch(project, batch, report)
    leanings.settle()
    if report.added:
        request_analysis(project)


def _store_batch(project: Project, batch: list[Document], report: ImportReport) -> None:
    incoming = [Article.of(project, document) for document in batch]
    known = project.articles.filter(identity__in=[article.identity for article in incoming])
    stored = {article.identity: article for article in known.only("project", "identity", "sentence_offsets")}
    new = [article for article in incoming if stored.setdefault(article.identity, article) is article]
    Article.objects.bulk_create(new)
    report.added += len(new)
    report.already_there += len(batch) - len(new)
    labelled = [(a, d) for a, d in zip(incoming, batch, strict=True) if d.labels or d.annotations]
    for article, document in labelled:
        if article.sentence_offsets != stored[article.identity].sentence_offsets:
            raise SlantlabError(
                f"Article {document.id} is already here with other sentence boundaries, so its labels do not fit."
            )
    report.annotations += store_imported((stored[article.identity], document) for article, document in labelled)
