"""Letting people in."""

from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from slantlab_annotations.accounts.credentials import digest_of, new_secret
from slantlab_annotations.accounts.models import User
from slantlab_annotations.http import ConflictError
from slantlab_annotations.projects.models import Invitation, Project, Role

INVITATION_LIFE = timedelta(days=7)


def invite(project: Project, role: str, note: str) -> str:
    secret, digest = new_secret()
    project.invitations.create(role=role, note=note, digest=digest, expires_at=timezone.now() + INVITATION_LIFE)
    return secret


def find_invitation(secret: str) -> Invitation | None:
    return Invitation.objects.filter(digest=digest_of(secret), expires_at__gt=timezone.now()).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """A new `user` is saved only if the invitation is still unused."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise ConflictError("This invitation has just been used.")
    user.save()
    invitation.project.memberships.filter(user=user, active=False).update(active=True, role=invitation.role)
    invitation.project.memberships.get_or_create(user=user, defaults={"role": invitation.role})


def check_may_reset(admin: User, user: User) -> None:
    """Whoever holds a reset link can become that person, so they must gain nothing by it."""
    managed = admin.memberships.filter(role=Role.ADMIN, active=True).values("project")
    if not admin.is_superuser and (user.is_superuser or user.memberships.exclude(project__in=managed).exists()):
        raise PermissionDenied(f"{user} is also in projects that you do not manage. Ask an admin of the whole site.")
