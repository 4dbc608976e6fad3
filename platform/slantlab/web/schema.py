"""Adds to the OpenAPI document what drf-spectacular cannot see for itself: the operations' structs."""

from typing import Any, get_args

import msgspec
from django.http import HttpResponseBase

from slantlab.web.operations import Operation
from slantlab.web.routing import ENDPOINTS
from slantlab_annotations.projects.access import ALLOWED

_BINARY = {"type": "string", "format": "binary"}


class Error(msgspec.Struct):
    detail: str


def add_structs(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    shapes = [Error, *(shape for operation in ENDPOINTS.values() for shape in _shapes(operation).values())]
    references, components = msgspec.json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    schema_of = dict(zip(shapes, references, strict=True))
    result["components"]["schemas"] = components
    for entry in (entry for methods in result["paths"].values() for entry in methods.values()):
        if not (operation := ENDPOINTS.get(entry["operationId"])):
            continue
        own = {role: schema_of[shape] for role, shape in _shapes(operation).items()}
        entry["tags"], entry["responses"] = (
            [operation.function.__module__.split(".")[1]],
            _responses(operation, own, schema_of[Error]),
        )
        if roles := ALLOWED.get(operation.function):
            entry["description"] += f"\n\nRoles: {', '.join(sorted(roles))}."
        if "query" in own:
            fields = components[own["query"]["$ref"].rpartition("/")[2]]["properties"]
            entry.setdefault("parameters", []).extend(
                {"in": "query", "name": name, "schema": kind} for name, kind in fields.items()
            )
        if "files" in operation.types:
            parts = {
                "file": {"type": "array", "items": _BINARY},
                "start": {"type": "boolean"},
                "dates": {"type": "string"},
            }
            entry["requestBody"] = {
                "content": {"multipart/form-data": {"schema": {"type": "object", "properties": parts}}}
            }
        elif "body" in own:
            entry["requestBody"] = {"content": {"application/json": {"schema": own["body"]}}}
    return result


def _shapes(operation: Operation) -> dict[str, Any]:
    shapes: dict[str, Any] = {role: operation.types[role] for role in ("body", "query") if role in operation.types}
    return shapes if operation.returns is None or _is_file(operation) else shapes | {"result": operation.returns}


def _is_file(operation: Operation) -> bool:
    return isinstance(operation.returns, type) and issubclass(operation.returns, HttpResponseBase)


def _responses(operation: Operation, own: dict[str, Any], error: dict[str, Any]) -> dict[str, Any]:
    responses: dict[str, Any] = {"4XX": {"description": "Refused", "content": {"application/json": {"schema": error}}}}
    if _is_file(operation):
        responses["200"] = {"description": "A file", "content": {"*/*": {}}}
    elif "result" in own:
        responses["200"] = {"description": "Done", "content": {"application/json": {"schema": own["result"]}}}
    if operation.returns is None or type(None) in get_args(operation.returns):
        responses["204"] = {"description": "Done, with nothing to send"}
    return responses
