"""The chat servers that the site's admin has named."""

from typing import Annotated
from urllib.parse import urlsplit

from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from msgspec import Meta, Struct

from slantlab_annotations.accounts.authentication import for_site_admins
from slantlab_annotations.http import ConflictError, Input, Name, described
from slantlab_annotations.projects.access import MANAGE, Access, allow
from slantlab_annotations.suggestions.models import Server, ServerKey
from slantlab_ml.errors import SlantlabError
from slantlab_ml.suggesters.server import ChatServer, checked_key, checked_url

AtOnce = Annotated[int, Meta(ge=1, le=16, description="Requests at a time.")]
Key = Annotated[str, Meta(max_length=4000, description="It is never shown again, logged or backed up.")]


class ServerChange(Input, kw_only=True):
    api_key: Key = ""
    at_once: AtOnce | None = None


class NewServer(ServerChange, kw_only=True):
    name: Name
    url: Annotated[str, Meta(max_length=1000, description="Such as http://localhost:8080/v1.")]


class ServerState(Struct):
    id: int
    name: str
    url: str
    at_once: int
    needs_key: bool
    has_key: bool  # a restored backup has none


@for_site_admins
def list_servers(request: HttpRequest) -> list[ServerState]:
    """The chat servers that projects may send articles to."""
    return [described(ServerState, server) for server in Server.objects.order_by("name")]


@allow(MANAGE)
def usable_servers(access: Access) -> dict[str, str]:
    """The names of the chat servers that you can use, each with its host."""
    return {server.name: server.host for server in Server.objects.order_by("name")}


@for_site_admins
def add_server(request: HttpRequest, body: NewServer) -> ServerState:
    """Let the admins of every project send articles to this OpenAI-compatible server. Nothing is sent yet."""
    return described(ServerState, create_server(body))


@for_site_admins
def change_server(request: HttpRequest, key: int, body: ServerChange) -> ServerState:
    """Give a server another key or pace. Its address stays, so that its key never goes elsewhere."""
    return described(ServerState, update_server(get_object_or_404(Server, pk=key), body))


@for_site_admins
def remove_server(request: HttpRequest, key: int) -> None:
    """Nothing more is sent to it, and its key is deleted. The answers that it gave stay."""
    get_object_or_404(Server, pk=key).delete()


@transaction.atomic
def create_server(given: NewServer) -> Server:
    server, is_new = Server.objects.get_or_create(name=given.name.strip(), defaults={"url": checked_url(given.url)})
    if not is_new:
        raise ConflictError(f"There is already a server called {server.name!r}.")
    return update_server(server, given)


@transaction.atomic
def update_server(server: Server, change: ServerChange) -> Server:
    if secret := checked_key(change.api_key):
        ServerKey.objects.update_or_create(server=server, defaults={"secret": secret})
    server.needs_key = server.needs_key or bool(secret)
    server.at_once = change.at_once or server.at_once
    server.save()
    return server


def server_called(name: str) -> Server:
    if not (server := Server.objects.filter(name=name).first()):
        known = ", ".join(Server.objects.order_by("name").values_list("name", flat=True)) or "none yet"
        raise SlantlabError(f"The site's admin has named no server {name!r}. There are: {known}.")
    return server


def server_at(url: str, api_key: str) -> Server:
    """For the command line, whose user runs the site."""
    url = checked_url(url)
    if server := Server.objects.filter(url=url).first():
        return update_server(server, ServerChange(api_key=api_key))
    return create_server(NewServer(name=(urlsplit(url).netloc + urlsplit(url).path)[:100], url=url, api_key=api_key))


def connection_to(server: Server | None) -> ChatServer:
    if not server:
        raise SlantlabError("The site's admin has removed this machine's server, so it cannot be asked any more.")
    secret = ServerKey.objects.filter(server=server).values_list("secret", flat=True).first()
    if server.needs_key and not secret:
        raise SlantlabError(f"Backups hold no keys. The site's admin must enter that of {server.name} again.")
    return ChatServer(server.url, secret or "")
