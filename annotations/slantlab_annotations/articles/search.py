"""Full-text search."""

from django.contrib.postgres.search import SearchQuery
from django.db import connection
from django.db.models import QuerySet

from slantlab_annotations.articles.models import Article
from slantlab_annotations.projects.models import Project

_SEARCHED = 200_000  # characters of an article; PostgreSQL's index entry has a limit


def matching(articles: QuerySet[Article], words: str) -> QuerySet[Article]:
    """As on the web: "a phrase", this or that, -without."""
    return articles.filter(search__words=SearchQuery(words, config="english", search_type="websearch"))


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
