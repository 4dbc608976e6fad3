from django.core.wsgi import get_wsgi_application

from slantlab import celery  # noqa: F401  # names the settings, and makes jobs go to our broker

application = get_wsgi_application()
