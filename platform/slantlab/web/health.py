from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.http import HttpRequest, JsonResponse

from slantlab_annotations.jobs.workers import unserved_queues


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok"})


@login_not_required
def readyz(request: HttpRequest) -> JsonResponse:
    """Also that the tables are there, and that every queue has a worker."""
    try:
        problem = (queues := unserved_queues()) and f"no worker for {', '.join(queues)}"
    except Error:
        problem = "the database does not answer, or is not migrated"
    return JsonResponse({"status": problem or "ok"}, status=503 if problem else 200)
