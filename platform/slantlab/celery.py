import os

from celery import Celery

os.environ["DJANGO_SETTINGS_MODULE"] = "slantlab.settings"

app = Celery("slantlab", include=["slantlab.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
