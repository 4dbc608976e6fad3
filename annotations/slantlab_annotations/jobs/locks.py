"""PostgreSQL's advisory locks, which end with their holder's connection."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from django.db import connection


class Lock(IntEnum):
    ARTICLES = 1  # of a project, while they are added or regrouped
    ANALYSIS = 2  # of an article
    MIGRATIONS = 3
    CODEBOOK = 4  # of a project: shared by whatever stores answers, and held alone to change it


def hold(lock: Lock, key: int) -> None:
    """Until the transaction ends."""
    _ask("pg_advisory_xact_lock", lock, key)


def share(lock: Lock, key: int) -> None:
    """Until the transaction ends."""
    _ask("pg_advisory_xact_lock_shared", lock, key)


def hold_if_free(lock: Lock, key: int, seconds: float) -> bool:
    """Until the transaction ends. It keeps trying rather than queue, which would stop everyone who shares the lock."""
    deadline = time.monotonic() + seconds
    while not _ask("pg_try_advisory_xact_lock", lock, key):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


@contextmanager
def held(lock: Lock, key: int, *, wait: bool = True) -> Iterator[bool]:
    """Yields whether it was had."""
    had = _ask("pg_advisory_lock" if wait else "pg_try_advisory_lock", lock, key) is not False
    try:
        yield had
    finally:
        if had and not connection.needs_rollback:
            _ask("pg_advisory_unlock", lock, key)


def _ask(function: str, lock: Lock, key: int) -> object:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s::bigint)", [lock << 56 | key])
        return cursor.fetchone()[0]
