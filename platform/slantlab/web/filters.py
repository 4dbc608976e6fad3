"""Filters that every template has."""

from collections.abc import Mapping

from django import template

from slantlab_annotations.projects.access import Access
from slantlab_annotations.workbench.comments import unread_threads
from slantlab_ml.languages import name_of

register = template.Library()


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return f"{share:.{digits}%}" if isinstance(share, float | int) else ""


@register.filter
def points(difference: float) -> str:
    return f"{100 * difference:+.1f}".replace("-", "−")


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, float | int):
        return ""
    return (
        f"{seconds:.0f} s"
        if seconds < 90
        else f"{seconds / 60:.0f} min"
        if seconds < 5400
        else f"{seconds / 3600:.1f} h"
    )


@register.filter
def entries(values: Mapping[object, object] | None) -> list[tuple[object, object]]:
    """In a template `.items` is first tried as a key, and a user may have called something that."""
    return list(values.items()) if values else []


@register.filter
def at(values: dict[str, str], key: str) -> str:
    return values.get(key, "")


@register.filter
def in_units(value: float | None, is_mean: bool) -> str:
    """A share, or a mean on a scale."""
    return percent(value, 1) if not is_mean or value is None else f"{value:.2f}".replace("-", "−")


@register.filter
def as_difference(value: float, is_mean: bool) -> str:
    return f"{value:+.2f}".replace("-", "−") if is_mean else points(value)


@register.filter
def language_name(code: str) -> str:
    return name_of(code)


@register.filter
def unread(access: Access) -> int:
    return unread_threads(access).count()
