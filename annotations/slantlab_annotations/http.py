"""What all pages and endpoints share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
from django.contrib import messages
from django.http import HttpRequest
from rest_framework import exceptions, pagination, views
from rest_framework.response import Response

from slantlab_annotations.formats.records import storable
from slantlab_ml.errors import SlantlabError

Shape = TypeVar("Shape")
JSONL = "application/x-ndjson"


class ConflictError(SlantlabError):
    """The request was sound, but the state that it assumed has changed."""


class Cursor(pagination.CursorPagination):
    ordering = "id"
    page_size = 50


def api_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"detail": "..."}`."""
    if isinstance(error, SlantlabError):
        return Response({"detail": str(error)}, status=409 if isinstance(error, ConflictError) else 400)
    if isinstance(error, RecursionError):
        return Response({"detail": "The request is nested too deeply."}, status=400)
    response = views.exception_handler(error, context)
    if response and isinstance(error, exceptions.ValidationError) and isinstance(error.detail, dict):
        problems = (f"{field}: {_first(found)}" for field, found in error.detail.items())
        response.data = {"detail": " ".join(problems)}
    return response


def parsed(data: Any, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(storable(data), shape)
    except msgspec.ValidationError as error:
        raise SlantlabError(str(error)) from error


def schema_of(shape: type) -> dict[str, str]:
    """A reference to a struct that the settings add to the OpenAPI components."""
    return {"$ref": f"#/components/schemas/{shape.__name__}"}


@contextmanager
def refusal_shown(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except SlantlabError as error:
        messages.error(request, str(error))


def _first(problems: Any) -> Any:
    return problems[0] if isinstance(problems, Sequence) else problems
