"""Calls an app's operation: authorises it, parses its arguments by their types, and audits it."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import msgspec
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, QueryDict

from slantlab_annotations.accounts.authentication import FOR_SITE_ADMINS, actor
from slantlab_annotations.accounts.models import AuditEntry
from slantlab_annotations.http import from_fields, parsed
from slantlab_annotations.projects.access import ALLOWED, MANAGE, REVIEW, Access, access_project

_OF_THE_FORM = ("csrfmiddlewaretoken", "next", "file")
SECRET_FIELD = "api_key"  # it is neither audited nor put back into a form


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    types: dict[str, Any]
    returns: Any

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Operation":
        found = signature(function)
        types = {name: parameter.annotation for name, parameter in found.parameters.items()}
        if (types.get("access") is Access) != (function in ALLOWED):
            raise TypeError(f"{function.__name__} must take `access` and say who is allowed, or do neither")
        return cls(function, types, found.return_annotation)

    @property
    def name(self) -> str:
        return self.function.__name__

    def __call__(self, request: HttpRequest, sent: Callable[[], Any], slug: str = "", **keys: int) -> Any:
        """`sent` gives the body, which is read only once the caller is allowed."""
        roles, arguments = ALLOWED.get(self.function), dict[str, Any](keys)
        if self.function in FOR_SITE_ADMINS and not actor(request).is_superuser:
            raise PermissionDenied("Only an admin of the whole site can do this.")
        first = access_project(request, slug, roles) if roles else request
        if "query" in self.types:
            arguments["query"] = from_fields(request.GET.lists(), self.types["query"])
        if shape := self.types.get("body"):
            if isinstance(data := sent(), QueryDict):
                arguments["body"] = from_fields((row for row in data.lists() if row[0] not in _OF_THE_FORM), shape)
            else:
                arguments["body"] = parsed(data, shape)
        files = {"files": request.FILES.getlist("file")} if "files" in self.types else {}
        result = self.function(first, **arguments, **files)
        if request.method not in ("GET", "HEAD") and (roles in (MANAGE, REVIEW) or self.function in FOR_SITE_ADMINS):
            details = _without_secrets(arguments)[:1000] if arguments else ""
            AuditEntry.objects.create(
                actor=actor(request).username, project=slug, action=f"{self.name} {details}".strip()
            )
        return result


def _without_secrets(arguments: dict[str, Any]) -> str:
    plain = msgspec.to_builtins(arguments)
    plain.get("body", {}).pop(SECRET_FIELD, None)
    return msgspec.json.encode(plain).decode()
