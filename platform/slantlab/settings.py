"""Settings for real use. There is no development mode: DEBUG is off, here and in tests."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from slantlab.broker import pgmq_connection
from slantlab.environment import STORES, public_url, store
from slantlab.secret import secret_key
from slantlab.services.cluster import private_connection
from slantlab_ml.errors import SlantlabError

django_stubs_ext.monkeypatch()  # lets Django's generic classes take their type arguments

SECRET_KEY = os.environ.get("SLANTLAB_SECRET_KEY") or secret_key()
DEBUG = False
ROOT_URLCONF = "slantlab.web.urls"
TIME_ZONE = "UTC"
USE_I18N = False

PUBLIC_URL = public_url()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST, SECURE_REDIRECT_EXEMPT = urlsplit(PUBLIC_URL).netloc, ["^healthz$", "^readyz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]  # other hosts under this name are not ours to bind
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **dict.fromkeys(("default-src", "base-uri", "frame-ancestors"), ("'none'",)),
        **dict.fromkeys(("script-src", "style-src", "connect-src", "form-action"), ("'self'",)),
        "img-src": ["'self'", "data:"],
    }
}

INSTALLED_APPS = [
    "axes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_celery_beat",
    "django_htmx",
    "drf_spectacular_sidecar",
    "rest_framework",
    "slantlab_annotations.accounts",
    "slantlab_annotations.projects",
    "slantlab_annotations.jobs",
    "slantlab_annotations.articles",
    "slantlab_annotations.versions",
    "slantlab_annotations.predictions",
    "slantlab_annotations.suggestions",
    "slantlab_annotations.labelling",
    "slantlab_annotations.edge_checks",
    "slantlab_annotations.maps",
    "slantlab_annotations.workbench",
    "slantlab_annotations.datasets",
    "slantlab_annotations.explanations",
    "slantlab_annotations.review",
    "slantlab_annotations.codebooks",
    "slantlab_annotations.imports",
    "slantlab_annotations.training",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "slantlab.web.middleware.log_requests",
    "slantlab.web.middleware.limit_size",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",  # after that, so that no stranger's upload is read
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

_checkout = Path(__file__).parents[2]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [
            _checkout / "templates"
            if (_checkout / "manage.py").exists()
            else Path(__file__).parents[1] / "slantlab_templates"
        ],
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "slantlab.web.filters",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "slantlab.web.routing.refill",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [Path(__file__).parent / "static"]
WHITENOISE_USE_FINDERS = True  # so that installing needs no collectstatic step

_url = os.environ.get("DATABASE_URL")
if _url and not _url.startswith(("postgres://", "postgresql://")):
    raise SlantlabError("DATABASE_URL must name a PostgreSQL database, as in postgresql://user:password@host/name.")
_database = dj_database_url.parse(_url) if _url else private_connection()
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES = {
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    **{name: store(name) for name in STORES},
}
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # an adjudication has one for each question
DATA_UPLOAD_MAX_MEMORY_SIZE = 5 * 10**6

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 10, timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # so that a stranger cannot lock anyone out
AXES_CLIENT_IP_CALLABLE = "slantlab.web.middleware.client_address"
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "slantlab_annotations.accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["slantlab.web.rest.Renderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "slantlab.web.rest.AnyAccept",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "slantlab.web.routing.api_error",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Slantlab",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "POSTPROCESSING_HOOKS": ["slantlab.web.schema.add_structs"],
    "SERVE_INCLUDE_SCHEMA": False,
}

CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL") or "pgmq://database"
if CELERY_BROKER_URL == "pgmq://database":
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "conn_string": pgmq_connection(_database),
        "init_extension": False,  # a migration installs it as plain SQL
        "wait_time_seconds": 0,
        "use_notify": True,
        "notify_throttle_interval_ms": 0,
        "polling_interval": 1,
        "pool_timeout": 3,
    }
# Early acknowledgement is deliberate: late ones hang a solo worker after an outage, and the sweep covers deaths.
CELERY_WORKER_POOL = "solo"
CELERY_WORKER_CONCURRENCY = 1
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # applies to none; unset, Celery warns
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "interactive"
CELERY_TASK_IGNORE_RESULT = True
CELERY_BEAT_SCHEDULER = "django_celery_beat.schedulers:DatabaseScheduler"
CELERY_BEAT_SCHEDULE = {"sweep": {"task": "slantlab.sweep", "schedule": 5, "options": {"expire_seconds": 10}}}

_structured = os.environ.get("SLANTLAB_LOG") == "json"
_FIELDS = "%(asctime)s %(levelname)s %(name)s: %(message)s"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": _FIELDS}, "json": {"()": "pythonjsonlogger.json.JsonFormatter", "fmt": _FIELDS}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json" if _structured else "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "slantlab": {"level": "INFO" if _structured else "WARNING"}},
}
