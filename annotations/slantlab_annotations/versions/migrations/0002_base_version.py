from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('projects', '0002_project_outcomes_stale'),
        ('versions', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='modelversion',
            name='is_base',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='modelversion',
            name='is_starter',
            field=models.BooleanField(default=False),
        ),
        migrations.AddConstraint(
            model_name='modelversion',
            constraint=models.UniqueConstraint(condition=models.Q(('is_base', True)), fields=('project',), name='one_version_is_the_base'),
        ),
        migrations.RunSQL(
            "UPDATE versions_modelversion SET is_starter = true, is_base = true WHERE number = 0", migrations.RunSQL.noop
        ),
    ]
