from django.db import models
from django.db.models import Q

from slantlab_annotations.accounts.models import User
from slantlab_annotations.projects.models import Project


class Kind(models.TextChoices):
    ANALYSIS = "analysis"
    TRAINING = "training"


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"


ACTIVE = Q(status__in=[Status.QUEUED, Status.RUNNING])
QUEUES = {Kind.ANALYSIS: "bulk", Kind.TRAINING: "training"}


class Job(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=20, choices=Kind)
    options = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.PROTECT, null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    status = models.CharField(max_length=20, choices=Status, default=Status.QUEUED)
    turn = models.PositiveIntegerField(default=0)  # counts claims; a worker that lost its turn writes nothing
    deaths = models.PositiveSmallIntegerField(default=0)  # workers that died on it since it last got further
    again = models.BooleanField(default=False)  # more work arrived while it ran
    published_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    stage = models.TextField(default="")
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    outcome = models.TextField(default="")
    log = models.TextField(default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "kind"], condition=ACTIVE, name="one_active_job_of_a_kind")
        ]

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"

    @property
    def active(self) -> bool:
        return self.status in (Status.QUEUED, Status.RUNNING)


class Worker(models.Model):
    name = models.TextField(unique=True)
    queues = models.JSONField()
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
