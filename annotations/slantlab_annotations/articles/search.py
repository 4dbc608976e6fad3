"""Finding articles by their words, days or values. What is common is read in order, and what is rare from an index."""

import datetime
from contextlib import suppress

import msgspec
from django.db import connection, transaction
from django.db.models import Count, Q
from django.db.models.lookups import Exact, Range

from slantlab_annotations.articles.columns import LONGEST_VALUE, OWN_COLUMNS, PERIODS, value_of
from slantlab_annotations.articles.models import DAY, Article, SearchEntry
from slantlab_annotations.articles.words import matching
from slantlab_annotations.projects.models import Project

_PROBED, _COMMON = (100, 1500), 4  # the first articles, in two looks, and how many of them make something common
_AFTER_THE_UNDATED = datetime.date.min + datetime.timedelta(days=1)


def having(project: Project, words: str) -> Q:
    """Articles with these words. As on the web: "a phrase", this or that, -without."""
    found = matching(project, words, "search__")
    return found if _is_common(project, found) else Q(pk__in=_from_the_index(project, words))


def between(since: datetime.date | None, until: datetime.date | None) -> Q:
    return Q(Range(DAY, (since or _AFTER_THE_UNDATED, until or datetime.date.max)), date__isnull=False)


def with_value(project: Project, column: str, value: str) -> Q:
    same = Q(Exact(value_of(column), value))
    if not value or len(value) >= LONGEST_VALUE or _is_common(project, same):
        return same
    return same & _indexed(column, value)


def _is_common(project: Project, condition: Q) -> bool:
    looks = (Article.objects.filter(pk__in=project.articles.order_by("id").values("pk")[:n]) for n in _PROBED)
    return any(first.aggregate(hits=Count("pk", filter=condition))["hits"] >= _COMMON for first in looks)


def _indexed(column: str, value: str) -> Q:
    """Met by every article with this value, and for the usual kinds of value answered by an index."""
    if column in PERIODS:
        try:
            year = int(value[:4])
            return between(datetime.date(year, 1, 1), datetime.date(year, 12, 31))
        except ValueError:
            return Q(pk=None)
    if column in OWN_COLUMNS:
        return Q(**{column: value})
    if value.startswith(("[", "{")):
        return Q()
    stored = Q(meta__contains={column: value})
    with suppress(msgspec.DecodeError):
        stored |= Q(meta__contains={column: msgspec.json.decode(value, type=int | float | bool)})
    return stored


@transaction.atomic
def _from_the_index(project: Project, words: str) -> list[int]:
    """The planner does not count the cost of unpacking entries, and would read them all to find a rare word."""
    entries, parameters = SearchEntry.objects.filter(matching(project, words)).values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
        cursor.execute(
            f"""WITH found (article) AS MATERIALIZED ({entries})
            SELECT id FROM found JOIN articles_article ON id = article WHERE project_id = %s""",
            [*parameters, project.pk],
        )
        keys = [key for (key,) in cursor]
        cursor.execute("SET LOCAL enable_seqscan TO DEFAULT")
    return keys
