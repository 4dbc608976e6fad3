from django.http import HttpRequest
from rest_framework import authentication, exceptions
from rest_framework.request import Request

from slantlab_annotations.accounts.credentials import find_token
from slantlab_annotations.accounts.models import ApiToken, User


class BearerAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        if not (token := find_token(key)):
            raise exceptions.AuthenticationFailed("The token is unknown, revoked or expired.")
        return token.user, token


def actor(request: HttpRequest | Request) -> User:
    """Who is acting. The middleware and the API's default permission let no anonymous request this far."""
    assert isinstance(request.user, User)
    return request.user
