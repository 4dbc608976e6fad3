"""Long work. The job's row is the truth; a Celery message only wakes a worker."""
