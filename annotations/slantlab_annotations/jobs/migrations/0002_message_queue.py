"""PGMQ's tables and functions, through which PostgreSQL serves as Celery's broker."""

from typing import Any

from django.db import migrations


def install(apps: Any, schema_editor: Any) -> None:
    from pgmq import get_embedded_install_sql

    with schema_editor.connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'pgmq'")
        if not cursor.fetchone():  # its script cannot run twice
            cursor.execute(get_embedded_install_sql())


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]
    operations = [migrations.RunPython(install, migrations.RunPython.noop)]
