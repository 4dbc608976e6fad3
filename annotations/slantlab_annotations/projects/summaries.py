from collections.abc import Callable
from typing import TypeVar

import msgspec

from slantlab_annotations.projects.models import Project, Summary

Value = TypeVar("Value")


def remember(project: Project, key: str, stamp: object, value: object) -> None:
    row = Summary(project=project, key=key, stamp=str(stamp), value=msgspec.json.encode(value))
    Summary.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["project", "key"], update_fields=["stamp", "value"]
    )


def recall(project: Project, key: str, shape: type[Value]) -> tuple[Value | None, str | None]:
    """The value, however old, and its stamp."""
    row = project.summaries.filter(key=key).first()
    return (msgspec.json.decode(row.value, type=shape), row.stamp) if row else (None, None)


def remembered(
    project: Project, key: str, shape: type[Value], work_out: Callable[[], Value], also: object = ""
) -> Value:
    """Worked out again once the project's articles, or `also`, have changed."""
    value, stamp = recall(project, key, shape)
    if value is None or stamp != f"{project.revision} {also}":
        remember(project, key, f"{project.revision} {also}", value := work_out())
    return value
