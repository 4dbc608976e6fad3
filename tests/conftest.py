"""Every test runs in a temporary home, against a private PostgreSQL cluster there."""

import os
import shutil
import tempfile
from pathlib import Path

import django
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.load_profile("seeded")

# Not pytest's own temporary folder, which PostgreSQL's user could not enter when the tests run as root.
HOME = tempfile.mkdtemp(prefix="slantlab-tests-")
FOR_THE_TESTS = {
    "SLANTLAB_CHROMIUM",
    "SLANTLAB_FAULTS",
    "SLANTLAB_FUZZ_EXAMPLES",
    "SLANTLAB_LLAMA_CPP",
    "SLANTLAB_STUDIES",
}
for name in set(os.environ) - FOR_THE_TESTS:
    if name.startswith(("SLANTLAB_", "DATABASE_URL", "CELERY_BROKER_URL")):
        del os.environ[name]
os.environ |= {"SLANTLAB_HOME": HOME, "DJANGO_SETTINGS_MODULE": "slantlab.settings"}
django.setup()

# Workers of pytest-xdist inherit this from the process that starts them, so that each encoder is prepared once.
ENCODERS = Path(os.environ.setdefault("TESTS_ENCODERS", f"{HOME}/encoders"))
ENCODERS.mkdir(exist_ok=True)
if ENCODERS.parent != Path(HOME):
    Path(HOME, "encoders").symlink_to(ENCODERS)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """A worker that inherited this would load the settings before it has a home of its own."""
    del os.environ["DJANGO_SETTINGS_MODULE"]


def pytest_unconfigure():
    shutil.rmtree(HOME)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    from django.conf import settings

    from slantlab.services.cluster import Cluster

    options = settings.CELERY_BROKER_TRANSPORT_OPTIONS
    options["conn_string"] = options["conn_string"].replace("dbname=", "dbname=test_")
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    with Cluster().in_use():
        yield


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup):
    from slantlab.celery import app

    yield
    app.pool.force_close_all()


@pytest.fixture(scope="session")
def starter():
    from slantlab_ml.bundle import Bundle
    from slantlab_ml.manifest import STARTER

    return Bundle.load(STARTER)


@pytest.fixture
def demo():
    from slantlab_annotations.formats.read import read_documents
    from slantlab_annotations.imports.importing import DEMO

    return list(read_documents([DEMO]))


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8") -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def chat(monkeypatch):
    from tests.chat_server import chat_server

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with chat_server() as server:
        yield server
