"""Settings, URLs, the Celery app, the launcher and the command line."""
