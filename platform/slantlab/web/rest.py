"""The classes that Django REST framework's settings name."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from rest_framework import negotiation, renderers
from rest_framework.request import Request


class Renderer(renderers.JSONRenderer):
    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        return b"" if data is None else msgspec.json.encode(data, enc_hook=str.__str__)  # Django's own kinds of string


class AnyAccept(negotiation.DefaultContentNegotiation):
    """A download has a type of its own, and everything else is JSON whatever was asked for."""

    def select_renderer(self, request: Request, renderers: Iterable[Any], format_suffix: str | None = None) -> Any:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
