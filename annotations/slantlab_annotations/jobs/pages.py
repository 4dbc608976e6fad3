from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from slantlab_annotations.charts import line_chart
from slantlab_annotations.projects.access import READ_DATA, Access, allow


@allow(READ_DATA)
def job(access: Access, key: int) -> HttpResponse:
    row = get_object_or_404(access.project.jobs, pk=key)
    curves = {
        head: line_chart(f"Loss of the {head}", list(enumerate(losses, 1)), "Epoch")
        for head, losses in row.losses.items()
    }
    return access.page("jobs/job.html", job=row, curves=curves)
