import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from slantlab.services.cluster import Cluster
from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import private_folder


@contextmanager
def database(*, migrate: bool = True) -> Iterator[Cluster | None]:
    """Django, set up on a running database with the current schema."""
    # Imported here, so that commands without a database do not wait for them.
    import django
    from django.db import OperationalError, connection, connections

    from slantlab import celery

    with nullcontext() if os.environ.get("DATABASE_URL") else Cluster().in_use() as cluster:
        django.setup()
        try:
            connection.ensure_connection()
            if migrate:
                bring_up_to_date()
            yield cluster
        except OperationalError as error:
            raise SlantlabError(f"The database did not answer: {error}") from error
        finally:
            celery.app.pool.force_close_all()  # type: ignore[attr-defined]  # the stubs name the wrong pool
            connections.close_all()


def bring_up_to_date() -> None:
    """A database that is in use is backed up before it is changed."""
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.loader import MigrationLoader

    from slantlab.services.backup import back_up
    from slantlab_annotations.jobs.locks import Lock, held
    from slantlab_annotations.labelling.recounting import refresh_stale_projects

    with held(Lock.MIGRATIONS, 0):
        loader = MigrationLoader(connection)
        applied, known = set(loader.applied_migrations), set(loader.disk_migrations)
        if newer := [name for app, name in applied - known if app in loader.migrated_apps]:
            raise SlantlabError(
                f"The database was set up by another release of Slantlab ({newer[0]}). Upgrade to open it."
            )
        if set(loader.graph.nodes) - applied:
            if "projects" in dict(applied):
                file = private_folder("backups") / time.strftime("before-upgrade-%Y%m%d-%H%M%S.tar")
                sys.stderr.write(f"Backing up to {file} before the database is upgraded\n")
                back_up(file)
            call_command("migrate", verbosity=0, skip_checks=True)
        refresh_stale_projects()
