from django.contrib.postgres.fields import ArrayField
from django.db import models

from slantlab_annotations.accounts.models import User
from slantlab_ml.leaning.settings import DEFAULT_LABELS

LONGEST_LABEL, MOST_LABELS = 40, 12


def default_leaning_labels() -> list[str]:
    return list(DEFAULT_LABELS)


class Project(models.Model):
    name = models.CharField(max_length=100)
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    overlap = models.PositiveSmallIntegerField(default=1, help_text="How many people label each article.")
    leaning_labels = ArrayField(models.CharField(max_length=LONGEST_LABEL), default=default_leaning_labels)
    show_outlet = models.BooleanField(default=False)  # to annotators, whose view of an outlet would sway them
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def lock(self) -> None:
        """Hold the project's row until the transaction ends. Other rows can still refer to it."""
        Project.objects.select_for_update(no_key=True).get(pk=self.pk)


class Role(models.TextChoices):
    ADMIN = "admin"
    REVIEWER = "reviewer"
    ANNOTATOR = "annotator"
    READER = "reader"


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_member")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} of {self.project}"
