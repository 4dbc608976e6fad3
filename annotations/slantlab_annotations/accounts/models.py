from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models, transaction


class User(AbstractUser):
    """A superuser creates projects and is an admin of all of them."""

    reset_links = models.PositiveIntegerField(default=0)  # made so far; only the latest works

    def save(self, *args: Any, **options: Any) -> None:
        """A new password ends the tokens, as it does the sessions: whoever knew the old one could have made them."""
        # Django keeps `_password` from `set_password` until this save, but not when it only strengthens the hash.
        new_password = self.pk is not None and getattr(self, "_password", None) is not None
        with transaction.atomic():
            super().save(*args, **options)
            if new_password:
                self.tokens.all().delete()


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class AuditEntry(models.Model):
    """Something that an admin did. It names rather than points, so that it outlives a project."""

    actor = models.TextField()
    project = models.TextField(db_index=True)  # its slug; empty for the whole site
    action = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"
