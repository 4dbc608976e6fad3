import hashlib
import tempfile

import msgspec
from django.core.files import File
from django.db.models import Exists, OuterRef, QuerySet

from slantlab_annotations.articles.models import Article
from slantlab_annotations.datasets.documents import labelled_document, with_labels
from slantlab_annotations.datasets.models import Snapshot
from slantlab_annotations.formats.write import write_jsonl
from slantlab_annotations.labelling.models import Annotation
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import Document


def labelled_articles(project: Project) -> QuerySet[Article]:
    return project.articles.filter(Exists(Annotation.objects.filter(article=OuterRef("pk"))))


def take_snapshot(project: Project) -> Snapshot:
    """The same labels give the same snapshot."""
    articles = with_labels(labelled_articles(project).order_by("id")).iterator(chunk_size=200)
    digest, count = hashlib.sha256(), 0
    with tempfile.TemporaryFile() as content:
        for line in write_jsonl(map(labelled_document, articles)):
            content.write(line)
            digest.update(line)
            count += 1
        checksum = digest.hexdigest()
        return project.snapshots.filter(checksum=checksum).first() or project.snapshots.create(
            checksum=checksum, articles=count, file=File(content, f"{checksum[:24]}.jsonl")
        )


def read_snapshot(snapshot: Snapshot) -> list[Document]:
    with snapshot.file.open("rb") as content:
        return [msgspec.json.decode(line, type=Document) for line in content]
