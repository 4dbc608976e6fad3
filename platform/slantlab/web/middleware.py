import logging
import re
import time
from collections.abc import Callable
from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from slantlab_annotations.formats.read import LARGEST_FILE

logger = logging.getLogger(__name__)

View = Callable[[HttpRequest], HttpResponse]
LARGEST_BODY = 5 * 10**6
_UPLOAD = re.compile(r"/api/v1/projects/[^/]+/imports/|/projects/[^/]+/do/upload/")


def limit_size(view: View) -> View:
    """Before anything reads the body."""

    def limited(request: HttpRequest) -> HttpResponse:
        is_upload = request.content_type == "multipart/form-data" and _UPLOAD.fullmatch(request.path)
        length, most = request.META.get("CONTENT_LENGTH") or "0", LARGEST_FILE if is_upload else LARGEST_BODY
        if "chunked" in request.headers.get("Transfer-Encoding", "").lower():
            return JsonResponse({"detail": "Send the request with a Content-Length."}, status=411)
        if not length.isdecimal() or len(length) > 15 or int(length) > most:
            return JsonResponse(
                {"detail": f"The request is larger than the limit of {most / 1e6:,.0f} MB."}, status=413
            )
        return view(request)

    return limited


def log_requests(view: View) -> View:
    """By route rather than by path, which can hold an invitation's secret."""

    def logged(request: HttpRequest) -> HttpResponse:
        start, response = time.perf_counter(), view(request)
        route, spent = (
            request.resolver_match and request.resolver_match.route,
            round(1000 * (time.perf_counter() - start)),
        )
        if route not in ("healthz", "readyz"):
            logger.info(
                "Request", extra={"method": request.method, "route": route, "status": response.status_code, "ms": spent}
            )
        return response

    return logged


def client_address(request: HttpRequest) -> str:
    """Behind the proxy, the address that it added. Any before that are the client's own claims."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.SECURE_PROXY_SSL_HEADER else ""
    try:
        return str(ip_address(forwarded.rpartition(",")[2].strip()))
    except ValueError:
        return str(request.META.get("REMOTE_ADDR") or "127.0.0.1")
