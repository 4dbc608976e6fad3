"""What all pages and endpoints share.

An operation is a typed function whose first argument is the request or its `Access`. Its `body` and `query`
arguments and its result are structs. `slantlab.web` serves one operation both as an endpoint and as a form's target.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from django.core.exceptions import ValidationError
from django.db import DataError
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from msgspec import Meta, Struct, inspect
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request

from slantlab_annotations.formats.records import storable
from slantlab_ml.errors import SlantlabError

Shape = TypeVar("Shape")
Row = TypeVar("Row", bound=Model)
Id = Annotated[int, Meta(ge=0, le=2**53)]
Limit = Annotated[int, Meta(ge=1, le=200)]
KeepBlind = Annotated[
    bool,
    Meta(description="Leave out the scores and others' answers of articles that you may yet label or correct blind."),
]
Name = Annotated[str, Meta(min_length=1, max_length=100, pattern=r"\S")]


class ConflictError(SlantlabError):
    """The request was sound, but the state that it assumed has changed."""


class BusyError(SlantlabError):
    """Too much is waiting already."""


class Input(Struct, forbid_unknown_fields=True, kw_only=True):
    """A body or a query. A misspelt field is refused rather than passed over."""


class Paging(Input, kw_only=True):
    cursor: str = ""
    limit: Limit = 50


class Page(Struct, Generic[Shape]):
    results: list[Shape]
    next: str | None
    previous: str | None


def paged(
    request: HttpRequest, rows: QuerySet[Row], query: Paging, convert: Callable[[Row], Shape], *ordering: str
) -> Page[Shape]:
    cursor = CursorPagination()
    cursor.ordering, cursor.page_size = ordering or ("id",), query.limit
    try:
        found = cursor.paginate_queryset(rows, Request(request)) or []
    except (NotFound, ValidationError, ValueError, DataError) as error:
        raise SlantlabError("The cursor is not one that this list gave.") from error
    return Page(list(map(convert, found)), cursor.get_next_link(), cursor.get_previous_link())


def described(shape: type[Shape], row: object) -> Shape:
    """A struct of the row's attributes of the same names."""
    return msgspec.convert(row, shape, from_attributes=True)


def parsed(data: Any, shape: type[Shape], *, strict: bool = True) -> Shape:
    try:
        return msgspec.convert(storable(data), shape, strict=strict, str_keys=True)
    except msgspec.ValidationError as error:
        raise SlantlabError(str(error)) from error


def from_fields(fields: Iterable[tuple[str, list[Any]]], shape: type[Shape]) -> Shape:
    """From a query string or a form. An empty box is left out, `name.key` fills a dict, and a list repeats its name."""
    info = inspect.type_info(shape)
    kinds = {field.name: field.type for field in info.fields} if isinstance(info, inspect.StructType) else {}
    # Where being left out means "as it was", an empty box must mean none.
    own = info.fields if isinstance(info, inspect.StructType) else ()
    can_be_cleared = {field.name for field in own if _tells_none_from_unset(shape, field)}
    data: dict[str, Any] = {}
    for name, values in fields:
        name, dot, key = name.partition(".")
        kind = kinds.get(name)
        kind = kind.type if isinstance(kind, inspect.Metadata) else kind
        if dot and isinstance(kind, inspect.DictType):
            data.setdefault(name, {})[key] = values[-1]
        elif isinstance(kind, inspect.ListType):
            data[name] = values
        elif values[-1] or isinstance(kind, inspect.StrType):
            data[name + dot + key] = values[-1].replace("\r\n", "\n")
        elif name in can_be_cleared:
            data[name] = None
    return parsed(data, shape, strict=False)


def _tells_none_from_unset(shape: Any, field: inspect.Field) -> bool:
    takes_none = isinstance(field.type, inspect.UnionType) and field.type.includes_none
    return takes_none and any(
        own.name == field.name and own.default is msgspec.UNSET for own in msgspec.structs.fields(shape)
    )
