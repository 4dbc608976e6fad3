import secrets
from functools import cached_property

import msgspec
from django.db import models
from django.db.models import F
from django.utils.crypto import salted_hmac

from slantlab_annotations.accounts.models import User
from slantlab_annotations.projects.settings import Settings
from slantlab_ml.codebook.variables import Codebook, Variable


def new_salt() -> str:
    return secrets.token_hex(16)


class Project(models.Model):
    name = models.CharField(max_length=100)
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    stored_settings = models.JSONField(default=dict)
    stored_codebook = models.JSONField(default=dict)  # its language and variables; the rest of it is in the settings
    salt = models.CharField(max_length=32, default=new_salt)
    revision = models.PositiveIntegerField(default=0)  # counts changes to its articles
    outcomes_stale = models.BooleanField(
        default=False
    )  # until they are worked out again, after an upgrade or a new codebook
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def settings(self) -> Settings:
        return msgspec.convert(self.stored_settings, Settings)

    @cached_property
    def codebook(self) -> Codebook:
        settings = self.settings
        built_in = {"bias": settings.ask_bias, "leaning": settings.ask_leaning, "events": settings.graph_review}
        from_settings = {"built_in": built_in, "leaning_labels": settings.leaning_labels}
        return msgspec.convert(self.stored_codebook | from_settings, Codebook)

    @property
    def language(self) -> str:
        """For templates, which would look in the codebook for a variable of this name."""
        return self.codebook.language

    @property
    def guidelines_version(self) -> int:
        """The codebook's too."""
        return self.guidelines.values_list("version", flat=True).latest("version")

    def reload_settings(self) -> None:
        """With the codebook."""
        self.refresh_from_db(fields=["stored_settings", "stored_codebook", "outcomes_stale"])
        vars(self).pop("settings", None)
        vars(self).pop("codebook", None)

    def lock(self) -> None:
        """Hold the project's row until the transaction ends. Other rows can still refer to it."""
        Project.objects.select_for_update(no_key=True).values("pk").get(pk=self.pk)

    def articles_changed(self) -> None:
        Project.objects.filter(pk=self.pk).update(revision=F("revision") + 1)
        self.refresh_from_db(fields=["revision"])

    def pseudonym(self, user_id: int) -> str:
        """Two projects' members must not be taken for one another."""
        return f"annotator-{salted_hmac('annotator', str(user_id), self.salt).hexdigest()[:8]}"


class Role(models.TextChoices):
    ADMIN = "admin"
    REVIEWER = "reviewer"
    ANNOTATOR = "annotator"
    READER = "reader"


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    active = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_member")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} of {self.project}"

    @property
    def username(self) -> str:
        return self.user.username


class Invitation(models.Model):
    """Deleted when it is used."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=20, choices=Role)
    note = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"invitation to {self.project}"


class Guidelines(models.Model):
    """Never edited: a change to them or to the codebook makes the next version."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="guidelines")
    version = models.PositiveIntegerField()
    text = models.TextField()
    stored_codebook = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "version"], name="guideline_versions_differ")]

    def __str__(self) -> str:
        return f"guidelines {self.version}"

    @cached_property
    def codebook(self) -> Codebook:
        return msgspec.convert(self.stored_codebook, Codebook)

    @property
    def variables(self) -> list[Variable]:
        """For templates, which would look in the codebook for a variable called "variables"."""
        return self.codebook.variables


class Summary(models.Model):
    """A figure that takes a pass over the project, kept while `stamp` says that it holds. It may be deleted."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="summaries", db_index=False)
    key = models.TextField()
    stamp = models.TextField()
    value = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_summary_per_key")]

    def __str__(self) -> str:
        return self.key
