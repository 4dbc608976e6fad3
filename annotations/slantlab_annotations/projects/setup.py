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
from slantlab_ml.codebook.variables import Codebook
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
    Project.objects.filter(pk=project.pk).update(stored_settings=msgspec.to_builtins(settings))
    project.reload_settings()


def store_codebook(project: Project, codebook: Codebook) -> None:
    """As the next version of the guidelines. The caller holds the project's lock."""
    own = {"language": codebook.language, "variables": msgspec.to_builtins(codebook.variables)}
    Project.objects.filter(pk=project.pk).update(stored_codebook=own)
    settings = msgspec.structs.replace(
        project.settings,
        ask_bias=codebook.asks("bias"),
        ask_leaning=codebook.asks("leaning"),
        graph_review=codebook.asks("events"),
        leaning_labels=codebook.leaning_labels,
    )
    store_settings(project, settings)
    _next_version(project, project.guidelines.latest("version").text)


@transaction.atomic
def revise_guidelines(project: Project, text: str) -> Guidelines:
    project.lock()
    project.reload_settings()
    latest = project.guidelines.latest("version")
    return latest if latest.text.strip() == text.strip() else _next_version(project, text)


def _next_version(project: Project, text: str) -> Guidelines:
    codebook = msgspec.to_builtins(project.codebook)
    return project.guidelines.create(version=project.guidelines_version + 1, text=text, stored_codebook=codebook)


@lru_cache(maxsize=32)
def as_html(markdown: str) -> SafeString:
    """Markup in it stays text, and no image is loaded."""
    return SafeString(MarkdownIt("commonmark", {"html": False}).enable("table").disable("image").render(markdown))


def _slug(name: str) -> str:
    slug = slugify(name, allow_unicode=True)
    if not slug or max(len(slug), len(name)) > LONGEST_NAME:
        raise SlantlabError(f"A project's name needs a letter or a digit, and at most {LONGEST_NAME} characters.")
    return slug
