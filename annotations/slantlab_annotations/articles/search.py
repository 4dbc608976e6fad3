"""Full-text search."""

from django.contrib.postgres.search import SearchQuery
from django.db import connection, transaction
from django.db.models import Count, Q

from slantlab_annotations.articles.models import SearchEntry
from slantlab_annotations.projects.models import Project

_SEARCHED = 200_000  # characters of an article; PostgreSQL's index entry has a limit
_PROBED, _COMMON = 200, 4  # articles, and how many of them have words that count as common


def having(project: Project, words: str) -> Q:
    """Articles with these words. As on the web: "a phrase", this or that, -without."""
    query = SearchQuery(words, config="english", search_type="websearch")
    first = SearchEntry.objects.filter(pk__in=project.articles.order_by("id").values("pk")[:_PROBED])
    if first.aggregate(hits=Count("pk", filter=Q(words=query)))["hits"] >= _COMMON:
        return Q(search__words=query)
    return Q(pk__in=_from_the_index(project, words))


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
