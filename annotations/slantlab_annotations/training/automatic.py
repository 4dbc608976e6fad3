"""Retraining that nobody asks for: on a schedule, or after so many annotations."""

import json
from contextlib import suppress

from django_celery_beat.models import CrontabSchedule, PeriodicTask

from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.projects.models import Project
from slantlab_annotations.training.runs import request_training
from slantlab_ml.errors import SlantlabError

_CRONTABS = {"hourly": {}, "nightly": {"hour": "2"}, "weekly": {"hour": "2", "day_of_week": "1"}}


def set_schedule(project: Project, schedule: str) -> None:
    name = f"retrain project {project.pk}"
    if schedule == "never":
        PeriodicTask.objects.filter(name=name).delete()
        return
    crontab, _ = CrontabSchedule.objects.get_or_create(
        **{"minute": "0", "hour": "*", "day_of_week": "*"} | _CRONTABS[schedule]
    )
    fields = {"crontab": crontab, "task": "slantlab.retrain", "kwargs": json.dumps({"project_id": project.pk})}
    PeriodicTask.objects.update_or_create(name=name, defaults=fields)


def retrain_unasked(project_id: int) -> None:
    if project := Project.objects.filter(pk=project_id, stored_settings__goal="train").first():
        with suppress(SlantlabError):  # there are no labels yet, or it is being retrained
            request_training(project, project.settings.retrain_mode, None)


def retrain_those_due() -> None:
    for project in Project.objects.filter(stored_settings__goal="train", stored_settings__retrain_after__gt=0):
        since = project.jobs.filter(kind=Kind.TRAINING).order_by("id").values_list("created_at", flat=True).last()
        latest = (
            project.annotations.filter(counts=True, carried_over=False)
            .exclude(user=None)
            .order_by("-id")
            .values_list("created_at", flat=True)
        )
        needed = project.settings.retrain_after
        if (nth := latest[needed - 1 : needed]) and nth[0] > (since or project.created_at):
            retrain_unasked(project.pk)
