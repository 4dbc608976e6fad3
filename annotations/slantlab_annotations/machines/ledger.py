"""What a source has bought from its server."""

import threading
from collections.abc import Callable

import msgspec
from django.db import transaction
from django.db.models import F

from slantlab_annotations.suggestions.models import KeptReply, Source
from slantlab_ml.errors import SlantlabError
from slantlab_ml.suggesters.server import Reply


class StoredLedger:
    """A request goes out only if the most that it can cost still fits under the cap. Several threads may share it."""

    def __init__(self, source: Source, cap: int, before_buying: Callable[[], None]) -> None:
        self._source = source
        self._cap = cap
        self._before_buying = before_buying
        self._committed = source.tokens  # spent, or set aside for requests that are under way
        self._lock = threading.Lock()

    def bought(self, digest: str, most_tokens: int, buy: Callable[[], Reply]) -> Reply:
        if kept := KeptReply.objects.filter(project=self._source.project_id, digest=digest).first():
            return msgspec.json.decode(kept.packed, type=Reply)
        self._before_buying()
        with self._lock:
            if self._committed + most_tokens > self._cap:
                raise SlantlabError(f"Stopped, since the next request could pass the cap of {self._cap:,} tokens.")
            self._committed += most_tokens
        reply = buy()
        self._record(digest, reply)
        with self._lock:
            self._committed += reply.tokens - most_tokens
        return reply

    @transaction.atomic
    def _record(self, digest: str, reply: Reply) -> None:
        named = {"model": reply.model} if reply.model else {}
        Source.objects.filter(pk=self._source.pk).update(tokens=F("tokens") + reply.tokens, **named)
        if reply.is_worth_keeping:
            row = KeptReply(project_id=self._source.project_id, digest=digest, packed=msgspec.json.encode(reply))
            KeptReply.objects.bulk_create([row], ignore_conflicts=True)
