import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Article',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('identity', models.CharField(max_length=32)),
                ('given_id', models.TextField()),
                ('title', models.TextField()),
                ('text', models.TextField()),
                ('source', models.TextField()),
                ('url', models.TextField()),
                ('date', models.DateField(null=True)),
                ('story', models.TextField()),
                ('meta', models.JSONField()),
                ('sentence_offsets', django.contrib.postgres.fields.ArrayField(base_field=models.IntegerField(), size=None)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='articles', to='projects.project')),
            ],
            options={
                'indexes': [models.Index(fields=['project', 'id'], name='articles_in_order')],
                'constraints': [models.UniqueConstraint(fields=('project', 'identity'), name='article_imported_once')],
            },
        ),
    ]
