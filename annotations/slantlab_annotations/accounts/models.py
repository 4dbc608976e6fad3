from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """A superuser creates projects and is an admin of all of them."""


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
