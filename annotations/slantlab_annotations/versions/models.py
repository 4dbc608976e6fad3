from django.db import models
from django.db.models import Q

from slantlab_annotations.projects.models import Project


class ModelVersion(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()  # 0 is the starter that the project began with
    is_starter = models.BooleanField(default=False)  # it came with a release
    is_base = models.BooleanField(default=False)  # the starter that retraining begins at
    folder = models.TextField()  # in the "models" storage; empty once its weights are gone
    leaning_labels = models.JSONField()
    scores = models.JSONField(default=list)  # `Measure`s on the development set
    test_scores = models.JSONField(null=True)
    note = models.TextField(default="")  # why it was promoted or not, or why its weights are gone
    serving = models.BooleanField(default=False)
    served_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="version_numbers_differ"),
            models.UniqueConstraint(fields=["project"], condition=Q(serving=True), name="one_version_serves"),
            models.UniqueConstraint(fields=["project"], condition=Q(is_base=True), name="one_version_is_the_base"),
        ]

    def __str__(self) -> str:
        return f"version {self.number}" if self.number else "starter"
