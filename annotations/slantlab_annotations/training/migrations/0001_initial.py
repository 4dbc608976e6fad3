import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('datasets', '0001_initial'),
        ('jobs', '0001_initial'),
        ('versions', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='TrainingRun',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='training_run', to='jobs.job')),
                ('parent', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='versions.modelversion')),
                ('snapshot', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, to='datasets.snapshot')),
                ('version', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='training_run', to='versions.modelversion')),
            ],
        ),
    ]
