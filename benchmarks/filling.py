"""Run in Django's shell. Analysing 200,000 articles would take half a day, so they get random scores instead."""

import random
from itertools import islice

from django.db import connection

from slantlab_annotations.predictions.models import Prediction
from slantlab_annotations.predictions.packing import pack
from slantlab_annotations.projects.models import Project
from slantlab_ml import document


def fill():
    project, chance = Project.objects.get(), random.Random(0)
    shared = {"project": project, "version": project.versions.get(), "learnt": []}

    def made_up(key, offsets):
        scores = [round(chance.random() / 2, 4) for _ in offsets[::2]]
        packed, total = pack(document.Prediction(bias=scores, threshold=0.4)), sum(scores)
        sums = {"flagged": 0, "rate": total / len(scores), "totals": [total, total, 0, 0, 0]}
        return Prediction(article_id=key, packed=packed, **sums, **shared)

    rows = project.articles.filter(prediction=None).values_list("pk", "sentence_offsets").iterator()
    while batch := [made_up(*row) for row in islice(rows, 2000)]:
        Prediction.objects.bulk_create(batch, ignore_conflicts=True)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")  # as PostgreSQL would have by then
