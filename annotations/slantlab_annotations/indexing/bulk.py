from collections.abc import Iterable, Sequence

from django.db import connection, transaction


@transaction.atomic
def update_articles(columns: dict[str, str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is an id and a value for each column, which are named with their types. `bulk_update` is far slower."""
    with connection.cursor() as cursor:
        typed = ", ".join(f'"{name}" {kind}' for name, kind in columns.items())
        cursor.execute(f"CREATE TEMPORARY TABLE changes (id bigint, {typed})")
        with connection.wrap_database_errors, cursor.copy("COPY changes FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        assignments = ", ".join(f'"{name}" = changes."{name}"' for name in columns)
        cursor.execute("ANALYZE changes")
        cursor.execute(f"UPDATE articles_article SET {assignments} FROM changes WHERE articles_article.id = changes.id")
        cursor.execute("DROP TABLE changes")
