import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from slantlab.services.cluster import Cluster, lock
from slantlab_ml.errors import SlantlabError


@contextmanager
def database(*, migrate: bool = True) -> Iterator[Cluster | None]:
    """Django, set up on a running database with the current schema."""
    # Imported here, so that commands without a database do not wait for them.
    import django
    from django.core.management import call_command
    from django.db import OperationalError, connection, connections

    from slantlab import celery

    with nullcontext() if os.environ.get("DATABASE_URL") else Cluster().in_use() as cluster:
        django.setup()
        try:
            connection.ensure_connection()
            if migrate:
                with lock("migrations"):
                    call_command("migrate", verbosity=0, skip_checks=True)
            yield cluster
        except OperationalError as error:
            raise SlantlabError(f"The database did not answer: {error}") from error
        finally:
            celery.app.pool.force_close_all()  # type: ignore[attr-defined]  # the stubs name the wrong pool
            connections.close_all()
