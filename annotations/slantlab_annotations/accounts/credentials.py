"""Passwords, tokens and links are random, shown once, and stored only as hashes."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db.models import F
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string
from django.utils.http import urlsafe_base64_encode
from msgspec import Struct

from slantlab_annotations.accounts.models import ApiToken, User


class Link(Struct):
    url: str


class ResetTokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: User, timestamp: int) -> str:
        # Whoever made the link could reset this account as it was then, and must gain nothing by its later rights.
        projects = sorted(user.memberships.values_list("project", flat=True))
        return f"{super()._make_hash_value(user, timestamp)} {user.reset_links} {user.is_superuser} {projects}"


def create_first_admin() -> tuple[User, str] | None:
    if User.objects.exists():
        return None
    password = get_random_string(20)
    return User.objects.create_user("admin", password=password, is_superuser=True), password


def new_secret(prefix: str = "") -> tuple[str, str]:
    """The secret and its digest."""
    secret = prefix + secrets.token_urlsafe(32)
    return secret, digest_of(secret)


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue_token(user: User, name: str, days: int = 365, *, read_only: bool = False) -> str:
    secret, digest = new_secret("slt_")
    user.tokens.create(name=name, digest=digest, read_only=read_only, expires_at=timezone.now() + timedelta(days))
    return secret


def find_token(secret: str) -> ApiToken | None:
    valid = ApiToken.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
    return valid.select_related("user").filter(digest=digest_of(secret)).first()


def link_to(request: HttpRequest, name: str, *arguments: str) -> Link:
    """At the address that other people reach the site by."""
    path = reverse(name, args=arguments)
    return Link(settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path))


def reset_link(request: HttpRequest, user: User) -> Link:
    """It works until the password changes, the user signs in, or another link is made."""
    User.objects.filter(pk=user.pk).update(reset_links=F("reset_links") + 1)
    user.refresh_from_db()
    return link_to(request, "reset", urlsafe_base64_encode(str(user.pk).encode()), ResetTokens().make_token(user))
