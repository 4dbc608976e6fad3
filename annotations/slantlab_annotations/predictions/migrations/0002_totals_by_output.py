import django.contrib.postgres.fields
from django.db import migrations, models

# An article that was too short for a leaning has zeros in its place.
_TOTALS = """UPDATE predictions_prediction p SET
    totals = ARRAY[total, own_voice_total]
        || coalesce(leaning, array_fill(0::float8, ARRAY[jsonb_array_length(v.leaning_labels)])),
    learnt = array_remove(
        ARRAY[CASE WHEN learnt_bias THEN 'bias' END, CASE WHEN learnt_leaning THEN 'leaning' END], NULL
    )
    FROM versions_modelversion v WHERE v.id = p.version_id"""


class Migration(migrations.Migration):

    dependencies = [
        ('predictions', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='prediction',
            name='totals',
            field=django.contrib.postgres.fields.ArrayField(base_field=models.FloatField(), default=list, size=None),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name='prediction',
            name='learnt',
            field=django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
            preserve_default=False,
        ),
        migrations.RunSQL(["SET CONSTRAINTS ALL IMMEDIATE", _TOTALS], migrations.RunSQL.noop),
        migrations.RemoveField(model_name='prediction', name='total'),
        migrations.RemoveField(model_name='prediction', name='own_voice_total'),
        migrations.RemoveField(model_name='prediction', name='leaning'),
        migrations.RemoveField(model_name='prediction', name='learnt_bias'),
        migrations.RemoveField(model_name='prediction', name='learnt_leaning'),
    ]
