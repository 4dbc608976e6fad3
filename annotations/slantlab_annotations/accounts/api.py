from datetime import datetime
from typing import Annotated

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from msgspec import Meta, Struct

from slantlab_annotations.accounts import credentials
from slantlab_annotations.accounts.authentication import actor, for_site_admins
from slantlab_annotations.accounts.models import AuditEntry, User
from slantlab_annotations.http import Input, Name, Page, Paging, described, paged
from slantlab_ml.errors import SlantlabError

MOST_TOKENS = 100


class Token(Struct):
    id: int
    name: str
    read_only: bool
    created_at: datetime
    expires_at: datetime


class NewToken(Input):
    name: Name
    days: Annotated[int, Meta(ge=1, le=730)] = 365
    read_only: bool = False


class Secret(Struct):
    token: str


class Account(Struct):
    id: int
    username: str
    is_active: bool
    is_superuser: bool


class AccountChange(Input):
    is_active: bool | None = None
    is_superuser: bool | None = None


class Audited(Struct):
    actor: str
    project: str
    action: str
    created_at: datetime


def list_tokens(request: HttpRequest, query: Paging) -> Page[Token]:
    """Your tokens."""
    return paged(request, actor(request).tokens.all(), query, lambda row: described(Token, row))


def create_token(request: HttpRequest, body: NewToken) -> Secret:
    """Make a token. It is shown only this once."""
    if actor(request).tokens.count() >= MOST_TOKENS:
        raise SlantlabError(f"You have {MOST_TOKENS} tokens. Revoke one first.")
    return Secret(credentials.issue_token(actor(request), body.name, body.days, read_only=body.read_only))


def revoke_token(request: HttpRequest, key: int) -> None:
    """Revoke one of your tokens."""
    get_object_or_404(actor(request).tokens, pk=key).delete()


@for_site_admins
def list_accounts(request: HttpRequest, query: Paging) -> Page[Account]:
    """Every account on the site."""
    return paged(request, User.objects.all(), query, lambda row: described(Account, row))


@for_site_admins
def change_account(request: HttpRequest, key: int, body: AccountChange) -> Account:
    """Deactivate an account, which keeps its work, or make it an admin of the whole site."""
    user = get_object_or_404(User.objects.exclude(pk=actor(request).pk), pk=key)
    user.is_active = user.is_active if body.is_active is None else body.is_active
    user.is_superuser = user.is_superuser if body.is_superuser is None else body.is_superuser
    user.save(update_fields=["is_active", "is_superuser"])
    return described(Account, user)


@for_site_admins
def reset_account(request: HttpRequest, key: int) -> credentials.Link:
    """A link with which the account's owner chooses a new password."""
    return credentials.reset_link(request, get_object_or_404(User, pk=key))


@for_site_admins
def site_audit_log(request: HttpRequest, query: Paging) -> Page[Audited]:
    """What admins did, newest first."""
    return paged(request, AuditEntry.objects.all(), query, lambda row: described(Audited, row), "-id")
