import django.db.models.deletion
from django.db import migrations, models

_FROM_THE_FIRST_STARTER = (
    "SET CONSTRAINTS ALL IMMEDIATE",
    """UPDATE training_trainingrun SET base_id = starter.id FROM versions_modelversion parent, versions_modelversion starter
    WHERE parent.id = parent_id AND starter.project_id = parent.project_id AND starter.number = 0""",
)


class Migration(migrations.Migration):

    dependencies = [
        ('training', '0001_initial'),
        ('versions', '0002_base_version'),
    ]

    operations = [
        migrations.AddField(
            model_name='trainingrun',
            name='base',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='versions.modelversion'),
        ),
        migrations.RunSQL(_FROM_THE_FIRST_STARTER, migrations.RunSQL.noop),
        migrations.AlterField(
            model_name='trainingrun',
            name='base',
            field=models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='versions.modelversion'),
        ),
    ]
