"""Passwords and tokens are random, shown once, and stored only as hashes."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import get_random_string

from slantlab_annotations.accounts.models import ApiToken, User

TOKEN_LIFE = timedelta(days=365)


def create_account(username: str, *, superuser: bool = False) -> tuple[User, str]:
    password = get_random_string(20)
    return User.objects.create_user(username, password=password, is_superuser=superuser), password


def create_first_admin() -> tuple[User, str] | None:
    return None if User.objects.exists() else create_account("admin", superuser=True)


def issue_token(user: User, name: str) -> str:
    secret = f"slt_{secrets.token_urlsafe(32)}"
    user.tokens.create(name=name, digest=_digest(secret), expires_at=timezone.now() + TOKEN_LIFE)
    return secret


def find_token(secret: str) -> ApiToken | None:
    valid = ApiToken.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
    return valid.select_related("user").filter(digest=_digest(secret)).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
