from django.contrib.postgres.fields import ArrayField
from django.core.files.storage import Storage, storages
from django.db import models

from slantlab_annotations.jobs.models import Job
from slantlab_annotations.projects.models import Project


def snapshot_storage() -> Storage:
    return storages["snapshots"]


class Snapshot(models.Model):
    """A project's articles at one moment, in a file that never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots")
    name = models.CharField(max_length=100)  # empty for a training set, which is JSONL; any other is a ZIP file
    options = models.JSONField(default=dict)  # an `Export`
    job = models.ForeignKey(Job, models.SET_NULL, null=True)
    checksum = models.CharField(max_length=64)  # SHA-256 of the file; empty until it is written
    file = models.FileField(storage=snapshot_storage, max_length=200)
    articles = models.PositiveIntegerField(default=0)
    # The ids of the articles whose scores, and whose answers, the file holds. Unknown for one from release 0.1.
    scored = ArrayField(models.BigIntegerField(), null=True)
    answered = ArrayField(models.BigIntegerField(), null=True)
    left_out = models.TextField(default="")  # what its format cannot hold
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=~models.Q(name=""), name="snapshot_names_differ"
            )
        ]

    def __str__(self) -> str:
        return self.name or self.checksum[:12]
