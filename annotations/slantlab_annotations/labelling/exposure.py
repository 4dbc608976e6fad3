"""Whoever is labelling an article sees neither its prediction nor others' answers elsewhere, whatever their role."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.models import State
from slantlab_annotations.projects.access import Access


def held_by(access: Access) -> QuerySet[Any, int]:
    unfinished = access.project.assignments.filter(user=access.user, state=State.OPEN, article__withdrawn=False)
    return unfinished.values_list("article", flat=True)


def open_article(access: Access, key: int, articles: QuerySet[Article] | None = None) -> Article:
    article = get_object_or_404(access.project.articles if articles is None else articles, pk=key)
    if held_by(access).filter(article=key).exists():
        raise PermissionDenied("You are labelling this article yourself. Submit or skip it first.")
    return article
