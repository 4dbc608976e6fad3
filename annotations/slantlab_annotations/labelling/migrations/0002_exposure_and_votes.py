import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

# A round whose tickets are all done, though some lack people, was closed early.
_ROUNDS = """UPDATE labelling_round r SET
    size = (SELECT count(*) FROM labelling_ticket WHERE round_id = r.id),
    closed = NOT EXISTS (SELECT FROM labelling_ticket WHERE round_id = r.id AND NOT done) AND EXISTS (
        SELECT FROM labelling_ticket t WHERE round_id = r.id AND wanted > (
            SELECT count(*) FROM labelling_assignment WHERE ticket_id = t.id AND state IN ('submitted', 'reopened')
        )
    )"""
_LATEST_MESSAGES = """UPDATE labelling_comment c
    SET active_at = (SELECT max(created_at) FROM labelling_comment WHERE id = c.id OR thread_id = c.id)"""
_READ_BY_THE_LAST_AUTHOR = """INSERT INTO labelling_comment_read_by (comment_id, user_id)
    SELECT DISTINCT ON (1) coalesce(thread_id, id), author_id FROM labelling_comment ORDER BY 1, id DESC"""
# Outcomes are worked out again by the running code, once every migration is through.
_STALE = "UPDATE projects_project SET outcomes_stale = true; DELETE FROM projects_summary"


class Migration(migrations.Migration):

    dependencies = [
        ('articles', '0004_given_parts_and_every_word'),
        ('labelling', '0001_initial'),
        ('projects', '0002_project_outcomes_stale'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveField(
            model_name='outcome',
            name='blind_leaning',
        ),
        migrations.RemoveField(
            model_name='outcome',
            name='blind_own_voice_rate',
        ),
        migrations.RemoveField(
            model_name='outcome',
            name='blind_rate',
        ),
        migrations.AddField(
            model_name='annotation',
            name='carried_over',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='annotation',
            name='overruled',
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name='comment',
            name='active_at',
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name='comment',
            name='read_by',
            field=models.ManyToManyField(related_name='threads_read', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='outcome',
            name='bias_is_blind',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='outcome',
            name='leaning_is_blind',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='outcome',
            name='votes_biased',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='outcome',
            name='votes_judged',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='outcome',
            name='votes_leaning',
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name='outcome',
            name='votes_own_voice',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='round',
            name='closed',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='round',
            name='size',
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.CreateModel(
            name='Exposure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scores', models.BooleanField()),
                ('article', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='exposures', to='articles.article')),
                ('user', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='exposures', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('article', 'user'), name='one_exposure_per_person')],
            },
        ),
        migrations.RunSQL(
            ["SET CONSTRAINTS ALL IMMEDIATE", _ROUNDS, _LATEST_MESSAGES, _READ_BY_THE_LAST_AUTHOR, _STALE],
            migrations.RunSQL.noop,
        ),
    ]
