"""One name for each outlet."""

import unicodedata
from collections.abc import Sequence

from django.db.models import Count
from django.db.models.expressions import RawSQL

from slantlab_annotations.projects.models import Project
from slantlab_ml.document import FIRST_SOURCE


def rename_outlets(project: Project, sources: Sequence[str], into: str) -> int:
    articles = project.articles.filter(source__in=sources).exclude(source=into)
    return articles.update(meta=RawSQL("jsonb_build_object(%s, source) || meta", [FIRST_SOURCE]), source=into)


def unify_spellings(project: Project) -> None:
    """Names that differ only in case, spacing or a last full stop take the commonest spelling."""
    spellings: dict[str, list[str]] = {}
    for source, _ in project.articles.values_list("source").annotate(count=Count("id")).order_by("-count", "source"):
        plain = " ".join(unicodedata.normalize("NFKC", source).casefold().split()).removesuffix(".")
        spellings.setdefault(plain, []).append(source)
    for commonest, *others in spellings.values():
        if others:
            rename_outlets(project, others, commonest)
