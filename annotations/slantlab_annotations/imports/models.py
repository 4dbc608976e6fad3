from django.db import models

from slantlab_annotations.jobs.models import Job
from slantlab_annotations.projects.models import Project


class Import(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    names = models.JSONField()  # of its files; uploaded ones wait in the "uploads" storage under ID/NUMBER
    uploaded = models.BooleanField(default=False)  # whether they are there now
    choices = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.SET_NULL, null=True)
    report = models.JSONField(null=True)  # once its articles are in
    checked = models.BooleanField(default=False)  # for near-duplicates and other languages
    # Earlier releases read some files otherwise, and did not record which import a label came with.
    is_traced = models.BooleanField(default=True, db_default=False)
    leaning_labels_before = models.JSONField(null=True)  # if the project took on the file's
    undone = models.TextField(db_default="")  # what taking it back did
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return ", ".join(self.names[:3]) + (f" and {len(self.names) - 3:,} more" if len(self.names) > 3 else "")
