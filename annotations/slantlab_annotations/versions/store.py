"""Model folders in Django's storage. A folder is named after its content, and never changes."""

import hashlib
import logging
import shutil
import tempfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from django.core.files import File
from django.core.files.storage import storages
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from slantlab_annotations.accounts.models import AuditEntry
from slantlab_annotations.projects.models import Project
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.errors import SlantlabError
from slantlab_ml.languages import is_english
from slantlab_ml.manifest import BLANK_STARTER, MODEL_FILES, STARTER, Manifest, folder_name, read_manifest

if TYPE_CHECKING:
    from slantlab_ml.generic.bundle import BaseBundle

logger = logging.getLogger(__name__)


class DamagedModelError(SlantlabError):
    pass


def add_version(project: Project, source: Path, number: int, **fields: object) -> ModelVersion:
    folder = _name_of(source)
    # No row names the folder until it is whole, so a half-written one is never read, only written again.
    if not ModelVersion.objects.filter(folder=folder).exists():
        _store(source, folder)
    manifest = read_manifest(source)
    cards = [msgspec.structs.replace(card, seen="") for card in manifest.variables.values()]
    return project.versions.create(
        number=number,
        folder=folder,
        english=isinstance(manifest, Manifest),
        leaning_labels=manifest.leaning_labels,
        stored_cards=msgspec.to_builtins(cards),
        **fields,
    )


def copy_folder(folder: str, target: Path) -> None:
    """The copy is checked against the folder's name. A damaged starter is mended from the package."""
    if not folder:
        raise SlantlabError("That version's weights are no longer kept.")
    target.mkdir(parents=True, exist_ok=True)
    for name in MODEL_FILES:
        with (
            suppress(FileNotFoundError),
            storages["models"].open(f"{folder}/{name}") as stored,
            (target / name).open("wb") as copy,
        ):
            shutil.copyfileobj(stored, copy)
    if _name_of(target) != folder:
        starter = next((own for own in (STARTER, BLANK_STARTER) if _name_of_unchanging(own) == folder), None)
        if not starter:
            raise DamagedModelError(f"The model folder {folder} is missing from the model store, or damaged.")
        _store(starter, folder)
        for file in _files_of(starter):
            shutil.copyfile(file, target / file.name)


def drop_weights(version: ModelVersion, note: str) -> None:
    folder, version.folder, version.note = version.folder, "", f"{version.note} {note}".strip()
    version.save(update_fields=["folder", "note"])
    delete_if_unused(folder)


def delete_if_unused(folder: str) -> None:
    if folder and not ModelVersion.objects.filter(folder=folder).exists():
        for name in MODEL_FILES:
            storages["models"].delete(f"{folder}/{name}")


@lru_cache(maxsize=2)
def load_bundle(folder: str) -> "BaseBundle":
    from slantlab_ml.bundle import load_any  # torch, which the web process must not load

    with tempfile.TemporaryDirectory() as scratch:
        copy_folder(folder, Path(scratch))
        return load_any(Path(scratch))


def serving_version(project: Project) -> ModelVersion:
    """A project begins with its own copy of the starter, so that an upgrade does not change its predictions."""
    if version := project.versions.filter(serving=True).first():
        return version
    with transaction.atomic():
        project.lock()
        project.reload_settings()
        return project.versions.filter(serving=True).first() or add_version(
            project, _starter_for(project), 0, is_starter=True, is_base=True, serving=True, served_at=timezone.now()
        )


def base_version(project: Project) -> ModelVersion:
    """The starter that retraining begins at. An upgrade does not change it; an admin does."""
    serving_version(project)
    return project.versions.get(is_base=True)


def has_newer_starter(project: Project) -> bool:
    """Whether this release came with a starter that the project lacks."""
    starters = set(project.versions.filter(is_starter=True).values_list("folder", flat=True))
    return bool(starters) and _installed_starter(project) not in starters


@transaction.atomic
def starter_version(project: Project, number: int | None) -> ModelVersion:
    """One of the project's starters or, without a number, the installed one, which the project gets if it lacks it."""
    project.lock()
    serving_version(project)
    starters = project.versions.filter(is_starter=True, english=is_english(project.codebook.language))
    if number is None:
        known = starters.filter(folder=_installed_starter(project)).first()
        return known or add_version(project, _starter_for(project), next_number(project), is_starter=True)
    if not (version := starters.filter(number=number).first()):
        raise SlantlabError(f"Version {number} is not one of this project's starters for its language.")
    return version


@transaction.atomic
def set_base(project: Project, number: int | None) -> ModelVersion:
    """What serves goes on serving."""
    version = starter_version(project, number)
    project.versions.filter(is_base=True).update(is_base=False)
    version.is_base = True
    version.save(update_fields=["is_base"])
    return version


def follow_language(project: Project) -> bool:
    """English and other languages have different models. True if another serves now. Hold the project's lock."""
    english = is_english(project.codebook.language)
    if not project.versions.filter(serving=True).exclude(english=english).exists():
        return False
    by_last_use = project.versions.filter(english=english).exclude(folder="")
    by_last_use = by_last_use.order_by(F("served_at").desc(nulls_last=True), "number")
    base = set_base(project, by_last_use.filter(is_starter=True).values_list("number", flat=True).first())
    serve(by_last_use.exclude(served_at=None).first() or base)
    return True


def next_number(project: Project) -> int:
    return project.versions.latest("number").number + 1


def load_serving(project: Project) -> tuple[ModelVersion, "BaseBundle"]:
    """If its files are damaged, the version that served before takes over. They stay, in case they can be restored."""
    earlier = project.versions.exclude(folder="").exclude(served_at=None).order_by("-serving", F("served_at").desc())
    serving = serving_version(project)
    for version in earlier.filter(english=serving.english):
        try:
            bundle = load_bundle(version.folder)
        except DamagedModelError as error:
            logger.error("%s", error)
            continue
        if version != serving:
            serve(version)
            action = f"Rolled back to {version}, since the files of {serving} are damaged"
            AuditEntry.objects.create(actor="Slantlab", project=project.slug, action=action)
            project.versions.filter(pk=serving.pk).update(note="Its files were found damaged, and it was rolled back.")
        return version, bundle
    raise DamagedModelError("The files of every version that has served are missing or damaged.")


@transaction.atomic
def serve(version: ModelVersion) -> None:
    version.project.lock()
    if not version.project.versions.get(pk=version.pk).folder:
        raise SlantlabError(f"The weights of {version} are no longer kept.")
    version.project.reload_settings()
    if version.english != is_english(version.project.codebook.language):
        raise SlantlabError(f"The {version} is for another language than the codebook's.")
    version.project.versions.filter(serving=True).update(serving=False)
    version.serving, version.served_at = True, timezone.now()
    version.save(update_fields=["serving", "served_at"])


def _starter_for(project: Project) -> Path:
    return STARTER if is_english(project.codebook.language) else BLANK_STARTER


def _installed_starter(project: Project) -> str:
    return _name_of_unchanging(_starter_for(project))


def _files_of(source: Path) -> list[Path]:
    return [source / name for name in MODEL_FILES if (source / name).exists()]


def _name_of(source: Path) -> str:
    digests = []
    for file in _files_of(source):
        with file.open("rb") as content:
            digests.append(hashlib.file_digest(content, "sha256").digest())
    return folder_name(digests)


_name_of_unchanging = lru_cache(_name_of)


def _store(source: Path, folder: str) -> None:
    for file in _files_of(source):
        with file.open("rb") as content:
            storages["models"].save(f"{folder}/{file.name}", File(content))
