"""Model folders in Django's storage. A folder is named after its content, and never changes."""

import hashlib
import shutil
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.core.files import File
from django.core.files.storage import storages
from django.db import transaction

from slantlab_annotations.projects.models import Project
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.errors import SlantlabError
from slantlab_ml.manifest import MODEL_FILES, STARTER

if TYPE_CHECKING:
    from slantlab_ml.bundle import Bundle


def store_folder(source: Path) -> str:
    digest = hashlib.sha256()
    for name in MODEL_FILES:
        with (source / name).open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    folder, storage = digest.hexdigest()[:24], storages["models"]
    # No row names the folder until this returns, so a half-written one is never read, only written again.
    if not ModelVersion.objects.filter(folder=folder).exists():
        for name in MODEL_FILES:
            with (source / name).open("rb") as content:
                storage.save(f"{folder}/{name}", File(content))
    return folder


def copy_folder(folder: str, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in MODEL_FILES:
        try:
            stored = storages["models"].open(f"{folder}/{name}")
        except FileNotFoundError as error:
            raise SlantlabError(f"The model file {folder}/{name} is missing from the model store.") from error
        with stored, (target / name).open("wb") as copy:
            shutil.copyfileobj(stored, copy)


@lru_cache(maxsize=2)
def load_bundle(folder: str) -> "Bundle":
    from slantlab_ml.bundle import Bundle  # torch, which the web process must not load

    with tempfile.TemporaryDirectory() as scratch:
        copy_folder(folder, Path(scratch, folder))
        return Bundle.load(Path(scratch, folder))


def serving_version(project: Project) -> ModelVersion:
    """A project begins with its own copy of the starter, so that an upgrade does not change its predictions."""
    if version := project.versions.filter(serving=True).first():
        return version
    with transaction.atomic():
        project.lock()
        defaults = {"number": 0, "folder": store_folder(STARTER)}
        return project.versions.get_or_create(serving=True, defaults=defaults)[0]
