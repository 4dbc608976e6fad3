import datetime
from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Left
from django.http import FileResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from msgspec import Meta, Struct

from slantlab_annotations.articles.models import DAY, Article
from slantlab_annotations.articles.words import require_index
from slantlab_annotations.datasets.documents import documents_of
from slantlab_annotations.datasets.exports import Export, check_export, exported, one_moment
from slantlab_annotations.datasets.filters import Filters
from slantlab_annotations.datasets.models import Snapshot
from slantlab_annotations.datasets.snapshots import reveal_snapshot
from slantlab_annotations.formats.writers import PARQUET, STREAMS
from slantlab_annotations.formats.writers.losses import Losses
from slantlab_annotations.http import ConflictError, Input, KeepBlind, Limit, Name, Page, Paging, described, paged
from slantlab_annotations.jobs.api import JobState
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.labelling.exposure import (
    HAS_SCORES,
    NO_ARTICLE,
    answered_by_others,
    held_by,
    may_label_blind,
    open_article,
    reveal,
    reveal_answers,
)
from slantlab_annotations.labelling.models import VariableOutcome
from slantlab_annotations.projects.access import MANAGE, READ_DATA, Access, allow
from slantlab_ml.codebook.variables import BIAS, BIASED, LEANING, Codebook
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError

_OPENING = Case(When(title="", then=Left("text", 80)), default=Value(""), output_field=TextField())
_ORDERS: dict[str, Any] = {"date": DAY, "score": F("prediction__rate")}


class Looking(Input):
    keep_blind: KeepBlind = False


class Revealing(Input):
    scores: bool = True  # false for others' answers alone


class Browsing(Filters, kw_only=True):
    keep_blind: KeepBlind = False
    order: Literal["id", "-id", "date", "-date", "score", "-score"] = "id"  # by score, only analysed articles
    cursor: str = ""
    limit: Limit = 50


class ArticleSummary(Struct):
    id: int
    title: str
    source: str
    date: datetime.date | None
    part: str
    sentences: int
    flagged: int | None = None
    score: float | None = None
    people: int = 0
    judged: int | None = None  # sentences with a label
    biased: int | None = None
    leaning: str | None = None
    answers: dict[str, dict[str, int]] = {}  # for each of the project's own variables, how often each option stands
    disputes: int = 0  # that nobody has adjudicated
    yours: bool = False  # you are labelling it, so its scores and labels are left out
    hidden: bool = False  # others' labels are left out, to keep you blind


class Download(Export, kw_only=True):
    keep_blind: KeepBlind = False
    name: Annotated[str, Meta(max_length=100)] = ""  # for the file


class NewSnapshot(Export, kw_only=True):
    name: Name


class SnapshotState(Struct):
    id: int
    name: str
    options: dict[str, Any]
    checksum: str
    articles: int
    left_out: str
    created_at: datetime.datetime
    job: JobState | None


def given_away(access: Access, query: Browsing | Download) -> Q:
    """To be found by its label would tell an article's answers as surely as showing them."""
    return (
        answered_by_others(access) & may_label_blind(access)
        if (query.label or query.confused) and query.keep_blind
        else Q()
    )


def browsed(access: Access, query: Browsing) -> tuple[QuerySet[Article], tuple[str, ...]]:
    articles, key = query.of(access.project), query.order.lstrip("-")
    if query.tells_of_labels or key == "score":
        articles = articles.exclude(pk__in=list(held_by(access)))
    articles = articles.exclude(given_away(access, query))
    if key == "id":
        return articles, (query.order,)
    if key == "score":
        articles = articles.filter(prediction__project=access.project, prediction__rate__isnull=False)
    sign = query.order.removesuffix(key)
    return articles.annotate(position=_ORDERS[key]), (f"{sign}position", f"{sign}id")


@allow(READ_DATA)
def list_articles(access: Access, query: Browsing) -> Page[ArticleSummary]:
    """Search, filter and order the articles."""
    (articles, ordering), held = browsed(access, query), set(held_by(access))
    own = ("project", "title", "source", "date", "part", "size", "prediction__flagged", "prediction__rate")
    counts = (f"outcome__{name}" for name in ("people", "disputes"))
    articles = articles.select_related("prediction", "outcome").only(*own, *counts).annotate(opening=_OPENING)

    def summary(row: Article) -> ArticleSummary:
        if row.pk in held:
            return ArticleSummary(row.pk, "An article that you are labelling", "", None, "", row.size, yours=True)
        made = ArticleSummary(row.pk, row.title or vars(row)["opening"], row.source, row.date, row.part, row.size)
        if (prediction := getattr(row, "prediction", None)) and prediction.rate is not None:
            made.flagged, made.score = prediction.flagged, round(prediction.rate, 4)
        if outcome := getattr(row, "outcome", None):
            made.people = outcome.people
            made.hidden = row.pk in hidden
            if not made.hidden:
                made.disputes = outcome.disputes
                _add_answers(made, by_article[row.pk], access.project.codebook)
        return made

    page: Page[Article] = paged(access.request, articles, Paging(limit=query.limit), lambda row: row, *ordering)
    labelled = [row.pk for row in page.results if hasattr(row, "outcome") and row.pk not in held]
    hidden = reveal_answers(access, labelled, keep_blind=query.keep_blind)
    by_article = defaultdict[int, dict[str, VariableOutcome]](dict)
    for found in VariableOutcome.objects.filter(article__in=labelled, judged__gt=0).defer("votes", "own_voice_votes"):
        by_article[found.article_id][found.variable] = found
    return Page(list(map(summary, page.results)), page.next, page.previous)


def _add_answers(summary: ArticleSummary, outcomes: dict[str, VariableOutcome], codebook: Codebook) -> None:
    if bias := outcomes.get(BIAS):
        summary.judged, summary.biased = bias.judged, bias.counts.get(BIASED, 0)
    if leaning := outcomes.get(LEANING):
        summary.leaning = next(iter(leaning.counts))
    summary.answers = {own.name: outcomes[own.name].counts for own in codebook.variables if own.name in outcomes}


@allow(READ_DATA)
def get_article(access: Access, key: int, query: Looking) -> Document:
    """An article with its prediction, annotations and labels. You then count as having seen them."""
    article = open_article(access, key)
    reveal(access, access.project.articles.filter(pk=key), keep_blind=query.keep_blind)
    return documents_of([article], access.project.codebook, shown_to=access)[0]


@allow(READ_DATA)
def reveal_article(access: Access, key: int, body: Revealing) -> None:
    """Give up being blind to an article's scores and answers, so that pages show them."""
    article = access.project.articles.filter(pk=open_article(access, key).pk)
    reveal(access, article, scores=HAS_SCORES if body.scores else NO_ARTICLE)


@allow(READ_DATA)
def download(access: Access, body: Download) -> StreamingHttpResponse:
    """The same as a GET, with the choices in the body."""
    return export(access, body)


@allow(READ_DATA)
def export(access: Access, query: Download) -> StreamingHttpResponse:
    """The articles as they are now, in one file. You then count as having seen the scores and answers in it."""
    _check_names(access, query)
    if query.format == PARQUET:
        raise SlantlabError("Parquet is a folder of files. Make a snapshot in that format.")
    if query.q:
        require_index(access.project)
    write, name, media_type = STREAMS[query.format]
    name = "-".join(filter(None, [access.project.slug, slugify(query.name), name]))
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    documents, about = exported(access.project, query, shown_to=access, without=given_away(access, query))
    reveal(access, query.of(access.project), keep_blind=query.keep_blind)

    def pieces() -> Iterator[bytes]:
        with one_moment():
            yield from write(documents, Losses(), about.codebook)

    return StreamingHttpResponse(pieces(), content_type=media_type, headers=headers)


@allow(READ_DATA)
def list_snapshots(access: Access, query: Paging) -> Page[SnapshotState]:
    """The named snapshots, newest first."""
    return paged(access.request, _snapshots(access), query, lambda row: described(SnapshotState, row), "-id")


@allow(READ_DATA)
@transaction.atomic
def create_snapshot(access: Access, body: NewSnapshot) -> SnapshotState:
    """Start a job that writes a dataset and its card into a ZIP file that never changes."""
    _check_names(access, body)
    check_export(body)  # refuses at once what the job would
    body.of(access.project)
    options = {key: value for key, value in msgspec.to_builtins(body).items() if key != "name"}
    snapshot, new = access.project.snapshots.get_or_create(name=body.name, defaults={"options": options})
    if not new:
        raise ConflictError(f"There is already a snapshot called {body.name!r}.")
    snapshot.job = request_job(access.project, Kind.SNAPSHOT, access.user, snapshot.pk)
    snapshot.save(update_fields=["job"])
    return described(SnapshotState, snapshot)


@allow(READ_DATA)
def get_snapshot(access: Access, key: int) -> SnapshotState:
    """A snapshot. It is ready once it has a checksum."""
    return described(SnapshotState, get_object_or_404(_snapshots(access), pk=key))


@allow(READ_DATA)
def download_snapshot(access: Access, key: int) -> FileResponse:
    """Its ZIP file. You then count as having seen the scores and answers in it."""
    if not (snapshot := get_object_or_404(_snapshots(access), pk=key)).checksum:
        raise ConflictError("The snapshot is not written yet.")
    reveal_snapshot(access, snapshot)
    name = f"{access.project.slug}-{slugify(snapshot.name)}.zip"
    return FileResponse(snapshot.file.open("rb"), as_attachment=True, filename=name, content_type="application/zip")


@allow(MANAGE)
def delete_snapshot(access: Access, key: int) -> None:
    """Delete a snapshot and its file."""
    snapshot = get_object_or_404(_snapshots(access), pk=key)
    snapshot.delete()
    snapshot.file.delete(save=False)


def _snapshots(access: Access) -> QuerySet[Snapshot]:
    named = access.project.snapshots.exclude(name="").select_related("job").defer("scored", "answered")
    return named if access.manages else named.exclude(options__contains={"annotators": "names"})


def _check_names(access: Access, export: Export) -> None:
    if export.annotators == "names" and not access.manages:
        raise PermissionDenied("Only an admin can export annotators' names.")
