"""Changing a project's settings, and deleting it. Both reach into every other app."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, get_type_hints

import msgspec
from django.db import transaction
from msgspec import UNSET, Meta, UnsetType

from slantlab_annotations.articles.columns import check_column
from slantlab_annotations.assigning.pool import request_selection
from slantlab_annotations.http import Input
from slantlab_annotations.imports.uploads import discard
from slantlab_annotations.indexing.jobs import request_grouping
from slantlab_annotations.labelling.leanings import checked_labels
from slantlab_annotations.labelling.models import Selection
from slantlab_annotations.labelling.recounting import follow_codebook
from slantlab_annotations.projects.access import ENTER, MANAGE, Access, allow
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.settings import Settings
from slantlab_annotations.projects.setup import store_settings
from slantlab_annotations.training.automatic import set_schedule
from slantlab_annotations.versions.store import delete_if_unused
from slantlab_ml.codebook.checks import check_codebook
from slantlab_ml.errors import SlantlabError

if TYPE_CHECKING:
    SettingsChange = Input
else:  # any of the settings
    _FIELDS = [(name, kind | UnsetType, UNSET) for name, kind in get_type_hints(Settings, include_extras=True).items()]
    SettingsChange = msgspec.defstruct("SettingsChange", _FIELDS, bases=(Input,))


class Deletion(Input):
    confirm: Annotated[str, Meta(description="The project's slug.")]


@allow(ENTER)
def get_settings(access: Access) -> Settings:
    """The project's settings."""
    return access.project.settings


@allow(MANAGE)
@transaction.atomic
def change_settings(access: Access, body: SettingsChange) -> Settings:
    """Change some settings. They hold for articles that are drawn from now on."""
    access.project.lock()
    project = Project.objects.get(pk=access.project.pk)
    old, new = project.settings, msgspec.convert(project.stored_settings | msgspec.to_builtins(body), Settings)
    new.leaning_labels = checked_labels(project, [label for given in new.leaning_labels for label in given.split(",")])
    if new.stratify_by != old.stratify_by:
        check_column(project, new.stratify_by)
        if project.tickets.filter(selected_by=Selection.SAMPLE).exists():
            raise SlantlabError(f"The sample is already stratified by {old.stratify_by or 'nothing'}.")
    if new.held_out_share != old.held_out_share:
        if project.tickets.exists() or project.versions.filter(is_starter=False).exists():
            raise SlantlabError("The held-out share is fixed once labelling or training has begun.")
        project.articles.filter(outcome=None, part_given=False).update(part="", group=None)
        request_grouping(project)
    codebook = project.codebook
    store_settings(project, new)
    check_codebook(project.codebook)
    follow_codebook(project, codebook)
    set_schedule(project, new.retrain_schedule)
    if new.strategy != old.strategy and Selection.MACHINES in (new.strategy, old.strategy):
        project.candidates.all().delete()  # their disagreement was of the other kind
    if (new.strategy, new.goal) != (old.strategy, old.goal):
        request_selection(project)
    return new


@allow(MANAGE)
@transaction.atomic
def delete_project(access: Access, body: Deletion) -> None:
    """Delete the project with its articles, labels, models and snapshots."""
    project = access.project
    if body.confirm.strip() != project.slug:
        raise SlantlabError(f"To delete the project, type {project.slug} as the confirmation.")
    for record in project.imports.filter(uploaded=True):
        discard(record)
    for snapshot in project.snapshots.exclude(file=""):
        transaction.on_commit(partial(snapshot.file.delete, save=False))
    for folder in project.versions.values_list("folder", flat=True):
        transaction.on_commit(partial(delete_if_unused, folder))
    set_schedule(project, "never")
    project.delete()
