"""Naming a project's sources."""

from typing import Any

from django.db import transaction

from slantlab_annotations.http import ConflictError
from slantlab_annotations.projects.models import Project
from slantlab_annotations.suggestions.models import Source, SourceKind
from slantlab_ml.errors import SlantlabError

OWN_MODEL = "The project's model"
MOST_SOURCES, LONGEST_NAME = 50, 300


def find_source(project: Project, name: str) -> Source | None:
    return project.sources.filter(name__iexact=name.strip()).first()


@transaction.atomic
def new_source(project: Project, name: str, kind: SourceKind, **fields: Any) -> Source:
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or name.casefold() == OWN_MODEL.casefold():
        raise SlantlabError(f"A machine needs a name of its own, on one line of up to {LONGEST_NAME} characters.")
    if project.sources.count() >= MOST_SOURCES:
        raise SlantlabError(f"A project may have {MOST_SOURCES} machines. Delete one that you no longer need.")
    source, is_new = project.sources.get_or_create(name__iexact=name, defaults={"name": name, "kind": kind, **fields})
    if not is_new:
        raise ConflictError(f"There is already a machine called {source.name!r}. Choose another name.")
    return source
