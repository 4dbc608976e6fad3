"""The three ways to serve an operation: as an endpoint, as a page, and as the target of a form."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import defaults
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, views
from rest_framework.request import Request
from rest_framework.response import Response

from slantlab.web.operations import SECRET_FIELD, Operation
from slantlab_annotations.http import BusyError, ConflictError
from slantlab_ml.errors import SlantlabError

ENDPOINTS: dict[str, Operation] = {}  # by operation id, for the OpenAPI document
SECRET = "secret"  # the tag of a message that is shown once, to be copied
_NOT_PUT_BACK = ("csrfmiddlewaretoken", SECRET_FIELD)


def endpoint(route: str, name: str | None = None, **functions: Callable[..., Any]) -> URLPattern:
    """Each keyword is an HTTP method."""

    def handler(operation: Operation) -> Callable[..., HttpResponseBase]:
        ENDPOINTS[operation.name] = operation

        @extend_schema(
            operation_id=operation.name, description=operation.function.__doc__, request=None, responses={200: None}
        )
        def handle(self: views.APIView, request: Request, **keys: Any) -> HttpResponseBase:
            result = operation(request._request, lambda: request.data, **keys)
            return result if isinstance(result, HttpResponseBase) else Response(result, 204 if result is None else 200)

        return handle

    methods = {method: handler(Operation.of(function)) for method, function in functions.items()}
    view: type[views.APIView] = type(
        "Endpoint", (views.APIView,), methods | {"metadata_class": None, "operations": functions}
    )
    return path(route, never_cache(view.as_view()), name=name)


def page(route: str, function: Callable[..., HttpResponse], name: str) -> URLPattern:
    operation = Operation.of(function)

    @require_safe
    @never_cache
    def view(request: HttpRequest, **keys: Any) -> HttpResponse:
        try:
            response: HttpResponse = operation(request, dict, **keys)
        except SlantlabError as error:
            return render(request, "400.html", {"problem": error}, status=_status_of(error))
        return response

    view.operations = {"get": function}  # type: ignore[attr-defined]
    return path(route, view, name=name)


def form(function: Callable[..., Any], done: str = "", then: Callable[[Any, str], str] | None = None) -> URLPattern:
    """Goes back to the page that it came from, or `then` to where the result says. `done` may name the `{result}`."""
    operation = Operation.of(function)

    @require_POST
    def view(request: HttpRequest, **keys: Any) -> HttpResponseBase:
        try:
            result = operation(request, lambda: request.POST, **keys)
        except SlantlabError as error:
            messages.error(request, str(error))
            typed = {name: values for name, values in request.POST.lists() if name not in _NOT_PUT_BACK}
            request.session["refill"] = {"action": request.path, "fields": typed}
            return redirect(_local(request, request.headers.get("Referer")))
        if isinstance(result, HttpResponseBase):  # a download
            return result
        if done:
            messages.success(request, done.format(result=result), SECRET * done.endswith("}"))
        return redirect(
            then(result, keys.get("slug", ""))
            if then
            else _local(request, request.POST.get("next") or request.headers.get("Referer"))
        )

    view.operations = {"post": function}  # type: ignore[attr-defined]
    numbers = "".join(f"<int:{name}>/" for name, kind in operation.types.items() if kind is int)
    return path(f"do/{operation.name}/{numbers}", view, name=operation.name)


def refill(request: HttpRequest) -> dict[str, object]:
    """A context processor: what was typed into a form that was refused, for its page to put back."""
    return {"refill": request.session.pop("refill", None) if hasattr(request, "session") else None}


def api_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"detail": "..."}`."""
    if isinstance(error, SlantlabError):
        return Response({"detail": str(error)}, _status_of(error))
    if isinstance(error, RecursionError):
        error = exceptions.ParseError("The request is nested too deeply.")
    if isinstance(error, Http404) and "matches the given query" in str(error):
        error = exceptions.NotFound()
    return views.exception_handler(error, context)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _plain_error(request, "There is no such endpoint.", 404) or defaults.page_not_found(request, exception)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _plain_error(request, "The request is malformed or too large.", 400) or defaults.bad_request(
        request, exception
    )


def server_error(request: HttpRequest) -> HttpResponse:
    return _plain_error(request, "The server failed. Its log says why.", 500) or defaults.server_error(request)


def _plain_error(request: HttpRequest, detail: str, status: int) -> HttpResponse | None:
    return JsonResponse({"detail": detail}, status=status) if request.path.startswith("/api/") else None


def _status_of(error: SlantlabError) -> int:
    return 409 if isinstance(error, ConflictError) else 429 if isinstance(error, BusyError) else 400


def _local(request: HttpRequest, url: str | None) -> str:
    return url if url and "/" in url and url_has_allowed_host_and_scheme(url, {request.get_host()}) else "/"
