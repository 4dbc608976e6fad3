"""Creating projects, and their guidelines."""

from functools import lru_cache
from pathlib import Path

import msgspec
from django.db import transaction
from django.utils.safestring import SafeString
from django.utils.text import slugify
from markdown_it import MarkdownIt

from slantlab_annotations.http import ConflictError
from slantlab_annotations.projects.models import Guidelines, Project
from slantlab_annotations.projects.settings import Settings
from slantlab_ml.errors import SlantlabError

LONGEST_NAME = 100
_GUIDELINES = Path(__file__).with_name("guidelines.md")


def find_project(name: str) -> Project:
    if not (project := Project.objects.filter(slug=_slug(name)).first()):
        known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True)) or "none yet"
        raise SlantlabError(f"There is no project called {name!r}. Projects: {known}.")
    return project


@transaction.atomic
def find_or_create_project(name: str, slug: str = "", settings: Settings | None = None) -> tuple[Project, bool]:
    # Every setting is stored, so that a later release's defaults do not change a study under way.
    defaults = {"name": name.strip(), "stored_settings": msgspec.to_builtins(settings or Settings())}
    project, created = Project.objects.get_or_create(slug=slug or _slug(name), defaults=defaults)
    if created:
        project.guidelines.create(version=1, text=_GUIDELINES.read_text(encoding="utf-8"))
    return project, created


def create_project(name: str) -> Project:
    project, created = find_or_create_project(name)
    if not created:
        raise ConflictError(f"There is already a project called {project.name!r}.")
    return project


def store_settings(project: Project, settings: Settings) -> None:
    project.stored_settings, project.settings = msgspec.to_builtins(settings), settings
    project.save(update_fields=["stored_settings"])


@transaction.atomic
def revise_guidelines(project: Project, text: str) -> Guidelines:
    project.lock()
    latest = project.guidelines.latest("version")
    return (
        latest
        if latest.text.strip() == text.strip()
        else project.guidelines.create(version=latest.version + 1, text=text)
    )


@lru_cache(maxsize=32)
def as_html(markdown: str) -> SafeString:
    """Markup in it stays text, and no image is loaded."""
    return SafeString(MarkdownIt("commonmark", {"html": False}).enable("table").disable("image").render(markdown))


def _slug(name: str) -> str:
    slug = slugify(name, allow_unicode=True)
    if not slug or max(len(slug), len(name)) > LONGEST_NAME:
        raise SlantlabError(f"A project's name needs a letter or a digit, and at most {LONGEST_NAME} characters.")
    return slug
