"""Corrections to articles after their import. The text never changes."""

import datetime
from typing import Annotated, Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from msgspec import UNSET, Meta, Struct, UnsetType

from slantlab_annotations.articles.columns import sizes_by
from slantlab_annotations.articles.models import SearchEntry
from slantlab_annotations.formats.records import LONGEST_NAME, identity
from slantlab_annotations.http import Input, Page, Paging, described, paged
from slantlab_annotations.indexing.jobs import request_grouping
from slantlab_annotations.indexing.outlets import rename_outlets
from slantlab_annotations.predictions.models import Prediction
from slantlab_annotations.projects.access import MANAGE, READ_DATA, Access, allow
from slantlab_ml.errors import SlantlabError

Short = Annotated[str, Meta(max_length=LONGEST_NAME)]


class Metadata(Input):
    title: Annotated[str, Meta(max_length=2000)] | UnsetType = UNSET
    source: Short | UnsetType = UNSET
    url: Annotated[str, Meta(max_length=4000)] | UnsetType = UNSET
    date: datetime.date | UnsetType | None = UNSET
    story: Short | UnsetType = UNSET
    meta: dict[str, Any] = {}  # the values to change; null removes one


class Merger(Input):
    sources: Annotated[list[Short], Meta(min_length=1)]
    into: Annotated[str, Meta(min_length=1, max_length=LONGEST_NAME)]


class Changed(Struct):
    articles: int


class Furniture(Struct):
    id: int
    source: str
    text: str
    articles: int  # the stories that had it when it was found
    is_content: bool


class Verdict(Input):
    is_content: bool


@allow(MANAGE)
@transaction.atomic
def correct_metadata(access: Access, key: int, body: Metadata) -> None:
    """Correct an article's title, outlet, address, date, story or other columns."""
    article = get_object_or_404(access.project.articles.select_for_update(no_key=True, of=["self"]), pk=key)
    changes = {name: value for name in Metadata.__struct_fields__ if (value := getattr(body, name)) is not UNSET}
    # A form sends every value as text, and one that it leaves alone must keep its type.
    edited = {name: value for name, value in body.meta.items() if value != str(article.meta.get(name))}
    changes["meta"] = {
        name: value for name, value in (article.meta | edited).items() if edited.get(name, 0) is not None
    }
    if changes.get("title", article.title) != article.title:  # both read it
        Prediction.objects.filter(pk=key).delete()
        SearchEntry.objects.filter(pk=key).delete()
    access.project.articles.filter(pk=key).update(**changes)
    article.refresh_from_db()
    access.project.aliases.get_or_create(article=article, key=identity(article.document()))  # as its exports have it
    request_grouping(access.project)


@allow(READ_DATA)
def list_outlets(access: Access) -> dict[str, int]:
    """The commonest outlets, with their numbers of articles."""
    return sizes_by(access.project, "source")


@allow(MANAGE)
@transaction.atomic
def merge_outlets(access: Access, body: Merger) -> Changed:
    """Give several outlets one name. Each article keeps its first one in the column `source_as_imported`."""
    if not (count := rename_outlets(access.project, body.sources, body.into)):
        raise SlantlabError("No article has one of those outlets.")
    request_grouping(access.project)
    return Changed(count)


@allow(READ_DATA)
def list_furniture(access: Access, query: Paging) -> Page[Furniture]:
    """The lines that outlets repeat, the commonest first. They stay out of labelling, models and rates."""
    return paged(
        access.request, access.project.furniture.all(), query, lambda f: described(Furniture, f), "-articles", "id"
    )


@allow(MANAGE)
@transaction.atomic
def judge_furniture(access: Access, key: int, body: Verdict) -> Furniture:
    """Say that a line is content after all, or is not."""
    line = get_object_or_404(access.project.furniture, pk=key)
    line.is_content = body.is_content
    line.save(update_fields=["is_content"])
    request_grouping(access.project)
    return described(Furniture, line)
