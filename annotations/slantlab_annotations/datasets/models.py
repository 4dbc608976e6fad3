from django.core.files.storage import Storage, storages
from django.db import models

from slantlab_annotations.projects.models import Project


def snapshot_storage() -> Storage:
    return storages["snapshots"]


class Snapshot(models.Model):
    """A project's labelled articles at one moment, as JSONL that never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots")
    checksum = models.CharField(max_length=64)
    file = models.FileField(storage=snapshot_storage)
    articles = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.checksum[:12]
