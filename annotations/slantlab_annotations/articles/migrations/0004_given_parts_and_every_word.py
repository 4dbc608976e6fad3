import django.contrib.postgres.fields
import django.contrib.postgres.search
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

_WITH_STOP_WORDS = """
CREATE TEXT SEARCH DICTIONARY slantlab_english (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION slantlab_english (COPY = pg_catalog.simple);
ALTER TEXT SEARCH CONFIGURATION slantlab_english ALTER MAPPING FOR asciiword, word WITH slantlab_english;
"""
_WITHOUT = "DROP TEXT SEARCH CONFIGURATION slantlab_english; DROP TEXT SEARCH DICTIONARY slantlab_english"


def index_again(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """The old entries lack stop words. The sweep publishes these jobs once the workers run."""
    editor.execute("TRUNCATE articles_searchentry")
    jobs = apps.get_model("jobs", "Job").objects
    for project in apps.get_model("projects", "Project").objects.all():
        if not jobs.filter(project=project, kind="search", status__in=["queued", "running"]).exists():
            jobs.create(project=project, kind="search")


class Migration(migrations.Migration):

    dependencies = [
        ('articles', '0003_rare_values'),
        ('jobs', '0002_message_queue'),
    ]

    operations = [
        migrations.AddField(
            model_name='article',
            name='part_given',
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name='searchentry',
            name='passages',
            field=django.contrib.postgres.fields.ArrayField(base_field=django.contrib.postgres.search.SearchVectorField(), null=True, size=None),
        ),
        migrations.RunSQL(_WITH_STOP_WORDS, _WITHOUT),
        migrations.RunPython(index_again, migrations.RunPython.noop),
    ]
