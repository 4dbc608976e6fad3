"""The columns that articles can be grouped by, and a project's overall counts."""

from django.db import connection
from django.db.models import CharField, Count, Expression, F, Func, QuerySet, Value
from django.db.models.functions import Coalesce, Left

from slantlab_annotations.articles.models import Article
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.summaries import recall, remembered
from slantlab_ml.errors import SlantlabError
from slantlab_ml.languages import without_region

PERIODS = {"year": "YYYY", "quarter": 'YYYY "Q"Q', "month": "YYYY-MM"}
OWN_COLUMNS = ("source", *PERIODS, "story")
MOST_LISTED, LONGEST_VALUE = 300, 500
COMMONEST_LANGUAGE = "commonest language"  # the summary that an import leaves


def in_use(project: Project) -> QuerySet[Article]:
    return project.articles.filter(withdrawn=False)


def value_of(column: str, through: str = "") -> Expression:
    """An article's value as text, empty where it has none. No column gives every article the same."""
    if not column:
        return Value("")
    if column in PERIODS:
        value: Expression | F = Func(
            F(f"{through}date"), Value(PERIODS[column]), function="to_char", output_field=CharField()
        )
    elif column in OWN_COLUMNS:
        value = F(through + column)
    else:
        value = Func(F(f"{through}meta"), Value(column), function="jsonb_extract_path_text", output_field=CharField())
    return Coalesce(Left(value, LONGEST_VALUE), Value(""), output_field=CharField())


def columns_of(project: Project) -> list[str]:
    def metadata() -> list[str]:
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT key FROM articles_article, jsonb_object_keys(meta) key WHERE project_id = %s "
                "GROUP BY key ORDER BY count(*) DESC, key LIMIT %s",
                [project.pk, MOST_LISTED],
            )
            return [key for (key,) in cursor if key and key not in OWN_COLUMNS]

    return [*OWN_COLUMNS, *remembered(project, "columns", list[str], metadata)]


def check_column(project: Project, column: str) -> None:
    if column and column not in OWN_COLUMNS and column not in (known := columns_of(project)):
        raise SlantlabError(f"No article has the column {column!r}. There are: {', '.join(known[:30])}.")


def sizes_by(project: Project, column: str) -> dict[str, int]:
    """The commonest values, with their numbers of articles."""

    def count() -> dict[str, int]:
        rows = in_use(project).annotate(value=value_of(column)).values_list("value").annotate(articles=Count("id"))
        return dict(rows.order_by("-articles", "value")[:MOST_LISTED])

    return remembered(project, f"sizes by {column}", dict[str, int], count)


def article_count(project: Project) -> int:
    return sizes_by(project, "").get("", 0)


def proposed_language(project: Project) -> str | None:
    """That of most of its articles, if the codebook has another."""
    commonest = recall(project, COMMONEST_LANGUAGE, str)[0]
    return commonest if commonest and commonest != without_region(project.codebook.language) else None
