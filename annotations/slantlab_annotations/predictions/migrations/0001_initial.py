import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('articles', '0001_initial'),
        ('versions', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='AnalysisFailure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('traceback', models.TextField()),
                ('article', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='failures', to='articles.article')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='failures', to='versions.modelversion')),
            ],
        ),
        migrations.CreateModel(
            name='Prediction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('bias', django.contrib.postgres.fields.ArrayField(base_field=models.FloatField(), size=None)),
                ('threshold', models.FloatField()),
                ('graph', models.BinaryField()),
                ('tree', models.BinaryField()),
                ('leaning', models.JSONField(null=True)),
                ('leaning_note', models.TextField()),
                ('uncertainty', models.FloatField()),
                ('article', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='articles.article')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='versions.modelversion')),
            ],
            options={
                'indexes': [models.Index(fields=['version', '-uncertainty'], name='most_uncertain_first')],
                'constraints': [models.UniqueConstraint(fields=('version', 'article'), name='one_prediction_per_version')],
            },
        ),
    ]
