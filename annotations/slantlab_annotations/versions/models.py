from django.db import models
from django.db.models import Q

from slantlab_annotations.projects.models import Project


class ModelVersion(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()  # 0 is the starter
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
        ]

    def __str__(self) -> str:
        return f"version {self.number}" if self.number else "starter"
