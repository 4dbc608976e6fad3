from django.db import models

from slantlab_annotations.datasets.models import Snapshot
from slantlab_annotations.jobs.models import Job
from slantlab_annotations.versions.models import ModelVersion


class TrainingRun(models.Model):
    """Ties a version to its data, the starter that it began at, and the version that served at the time."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="training_run")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT)
    base = models.ForeignKey(ModelVersion, models.RESTRICT, related_name="+")
    parent = models.ForeignKey(ModelVersion, models.RESTRICT, related_name="+")
    version = models.OneToOneField(ModelVersion, models.CASCADE, null=True, related_name="training_run")

    def __str__(self) -> str:
        return str(self.job)
