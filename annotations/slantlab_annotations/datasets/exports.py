"""What goes into an export."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from django.db import connection, transaction
from django.db.models import Q
from msgspec import UNSET
from msgspec.structs import replace

from slantlab_annotations.articles.models import Article
from slantlab_annotations.articles.words import complete_index
from slantlab_annotations.datasets.documents import each_document
from slantlab_annotations.datasets.filters import Filters
from slantlab_annotations.formats.textless import without_text
from slantlab_annotations.formats.writers import NEED_TEXT
from slantlab_annotations.formats.writers.card import About, Contents
from slantlab_annotations.projects.access import Access
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import Annotation, Document
from slantlab_ml.errors import SlantlabError


class Export(Filters, kw_only=True):
    format: Literal["jsonl", "csv", "articles-csv", "parquet", "maven-ere", "label-studio", "graphml"] = "jsonl"
    annotators: Literal["pseudonyms", "names", "none"] = "pseudonyms"  # "none" leaves only the resolved labels
    text: bool = True


@dataclass
class Holdings:
    """The articles whose scores, and whose answers, went into a file. Whoever downloads it has seen those."""

    scored: list[int] = field(default_factory=list)
    answered: list[int] = field(default_factory=list)

    def note(self, article: Article, document: Document) -> None:
        kept_with_labels = any(made.suggested or made.suggested_answers for made in document.annotations)
        if document.prediction or document.suggestions or kept_with_labels:
            self.scored.append(article.pk)
        if document.labels:
            self.answered.append(article.pk)


def check_export(export: Export) -> None:
    if not export.text and export.format in NEED_TEXT:
        raise SlantlabError(f"The format {export.format} cannot do without the text.")


def exported(
    project: Project,
    export: Export,
    *,
    shown_to: Access | None = None,
    without: Q | None = None,
    holdings: Holdings | None = None,
) -> tuple[Iterator[Document], About]:
    """The documents are read as they are used, which should be within `one_moment`."""
    check_export(export)
    if export.q:
        complete_index(project)
    guidelines, articles = project.guidelines.latest("version"), export.of(project).exclude(without or Q())
    about = About(
        project.name,
        project.settings.licence,
        str(export),
        f"Version {guidelines.version}\n\n{guidelines.text}",
        project.codebook,
        work := Contents(project.codebook),
        {source.described: source.prompt for source in project.sources.order_by("id")},
    )
    members = project.annotations.exclude(user=None).values_list("author", "user__username").distinct()
    names = (
        {author: name for author, name in members if author.startswith("annotator-")}
        if export.annotators == "names"
        else {}
    )

    def noted() -> Iterator[Document]:
        for article, document in each_document(articles, about.codebook, shown_to=shown_to):
            if holdings:
                holdings.note(article, document)
            yield document

    def documents() -> Iterator[Document]:
        for document in work.counting(noted()):
            own = [_renamed(made, names.get(made.annotator, made.annotator)) for made in document.annotations]
            document.annotations = [] if export.annotators == "none" else own
            yield document if export.text else without_text(document)

    return documents(), about


def _renamed(made: Annotation, name: str) -> Annotation:
    earlier = replace(made.blind_submission, annotator=name) if made.blind_submission else UNSET
    return replace(made, annotator=name, blind_submission=earlier)


@contextmanager
def one_moment() -> Iterator[None]:
    """Whatever is read inside is as it was at the start."""
    outermost = not connection.in_atomic_block
    with transaction.atomic(), connection.cursor() as cursor:
        if outermost:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield
