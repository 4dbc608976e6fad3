"""Finding articles by their words, days or values. What is common is read in order, and what is rare from an index."""

import datetime
from contextlib import suppress

import msgspec
from django.contrib.postgres.search import SearchQuery
from django.db import connection, transaction
from django.db.models import Count, Q
from django.db.models.lookups import Exact, Range

from slantlab_annotations.articles.columns import LONGEST_VALUE, OWN_COLUMNS, PERIODS, value_of
from slantlab_annotations.articles.models import DAY, Article
from slantlab_annotations.projects.models import Project

_SEARCHED = 200_000  # characters of an article; PostgreSQL's index entry has a limit
_PROBED, _COMMON = (100, 1500), 4  # the first articles, in two looks, and how many of them make something common
_AFTER_THE_UNDATED = datetime.date.min + datetime.timedelta(days=1)


def having(project: Project, words: str) -> Q:
    """Articles with these words. As on the web: "a phrase", this or that, -without."""
    matching = Q(search__words=SearchQuery(words, config="english", search_type="websearch"))
    return matching if _is_common(project, matching) else Q(pk__in=_from_the_index(project, words))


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
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
        cursor.execute(
            """WITH found AS MATERIALIZED (
                SELECT article_id FROM articles_searchentry WHERE words @@ websearch_to_tsquery('english', %s)
            ) SELECT id FROM found JOIN articles_article ON id = article_id WHERE project_id = %s""",
            [words, project.pk],
        )
        keys = [key for (key,) in cursor]
        cursor.execute("SET LOCAL enable_seqscan TO DEFAULT")
    return keys


def index_some(project: Project, after: int, most: int) -> list[int]:
    """Add the next articles that the index lacks, and return their ids."""
    with connection.cursor() as cursor:
        cursor.execute(
            """INSERT INTO articles_searchentry (article_id, words)
            SELECT id, to_tsvector('english', left(title, 1000) || ' ' || left(text, %s)) FROM (
                SELECT id, title, text FROM articles_article a WHERE project_id = %s AND id > %s
                AND NOT EXISTS (SELECT FROM articles_searchentry WHERE article_id = a.id) ORDER BY id LIMIT %s
            ) next ON CONFLICT DO NOTHING RETURNING article_id""",
            [_SEARCHED, project.pk, after, most],
        )
        return [key for (key,) in cursor]
