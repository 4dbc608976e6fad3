from django.db import models
from django.db.models import Q
from django.utils import timezone

from slantlab_annotations.accounts.models import User
from slantlab_annotations.projects.models import Project


class Kind(models.TextChoices):
    IMPORT = "import"
    UNDOING = "undoing", "Taking an import back"
    GROUPING = "grouping"
    SEARCH = "search", "Search index"
    SELECTION = "selection"
    ANALYSIS = "analysis"
    EXPLANATION = "explanation"
    TRAINING = "training"
    TEST = "test", "Test report"
    COMPARISON = "comparison"
    SNAPSHOT = "snapshot"
    REPORT = "report"
    RECOUNT = "recount"
    COLUMN = "column", "Answers from a column"
    EDGE_CHECKS = "edge checks"
    SUGGESTING = "suggesting", "Asking a machine"
    MARKING = "marking", "Machine or person"


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = Q(status__in=[Status.QUEUED, Status.RUNNING])
BEHIND_THE_SCENES = (Kind.SELECTION, Kind.EXPLANATION, Kind.REPORT, Kind.EDGE_CHECKS)
QUEUES = {
    **dict.fromkeys((Kind.EXPLANATION, Kind.SELECTION, Kind.EDGE_CHECKS), "interactive"),
    **dict.fromkeys((Kind.ANALYSIS, Kind.SUGGESTING), "bulk"),
    **dict.fromkeys((Kind.TRAINING, Kind.TEST, Kind.COMPARISON), "training"),
    **dict.fromkeys((Kind.IMPORT, Kind.GROUPING, Kind.SEARCH, Kind.SNAPSHOT, Kind.REPORT), "data"),  # needs no model
    **dict.fromkeys((Kind.RECOUNT, Kind.COLUMN, Kind.MARKING, Kind.UNDOING), "data"),
}


class Job(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=20, choices=Kind)
    key = models.BigIntegerField(default=0)  # which one, of a kind that has several at once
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
    stage_began_at = models.DateTimeField(null=True)
    stage_began_with = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    losses = models.JSONField(default=dict)  # for each head in training, its loss in each epoch
    outcome = models.TextField(default="")
    log = models.TextField(default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "kind", "key"], condition=ACTIVE, name="one_active_job_of_a_kind"
            )
        ]
        indexes = [models.Index(fields=["project", "kind", "key", "id"], name="jobs_by_kind")]

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"

    @property
    def active(self) -> bool:
        return self.status in (Status.QUEUED, Status.RUNNING)

    @property
    def seconds_left(self) -> int | None:
        """In this stage, at its pace so far."""
        if not (self.active and self.stage_began_at and self.stage_began_with < self.done <= self.total):
            return None
        pace = (timezone.now() - self.stage_began_at).total_seconds() / (self.done - self.stage_began_with)
        return round(pace * (self.total - self.done))


class Worker(models.Model):
    name = models.TextField(unique=True)
    queues = models.JSONField()
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
