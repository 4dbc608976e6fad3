from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpRequest
from rest_framework import authentication, exceptions, permissions
from rest_framework.request import Request

from slantlab_annotations.accounts.credentials import find_token
from slantlab_annotations.accounts.models import ApiToken, User

Operation = TypeVar("Operation", bound=Callable[..., Any])
FOR_SITE_ADMINS: set[Callable[..., Any]] = set()


class BearerAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        found = super().authenticate(request)
        if found and found[1].read_only and request.method not in permissions.SAFE_METHODS:
            raise exceptions.PermissionDenied("This token is read-only.")
        return found

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        if not (token := find_token(key)):
            raise exceptions.AuthenticationFailed("The token is unknown, revoked or expired.")
        return token.user, token


def actor(request: HttpRequest) -> User:
    """Who is acting. The middleware and the API's default permission let no anonymous request this far."""
    assert isinstance(request.user, User)
    return request.user


def for_site_admins(operation: Operation) -> Operation:
    """Routing lets nobody else call it."""
    FOR_SITE_ADMINS.add(operation)
    return operation
