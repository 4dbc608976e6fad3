import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from slantlab_annotations.accounts.credentials import create_first_admin, issue_token
from slantlab_annotations.accounts.models import ApiToken, User
from slantlab_annotations.projects.setup import create_project

API = "/api/v1/projects/harbour-news"
PAGES = "/projects/harbour-news"


def routes(patterns=None, prefix="/"):
    for pattern in patterns or get_resolver().url_patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, f"{prefix}{pattern.pattern}")
        else:
            yield re.sub(r"<int:\w+>", "1", f"{prefix}{pattern.pattern}").replace("<str:slug>", "harbour-news")


@pytest.mark.parametrize("method", ["get", "post", "put", "delete", "options", "head"])
def test_only_login_and_health_answer_without_signing_in(project, client, method):
    for route in set(routes()) - {"/login/", "/healthz"}:
        response = getattr(client, method)(route)
        if route.startswith("/api/"):
            assert response.status_code == 401, route
        else:
            assert (response.status_code, response.url[:7]) == (302, "/login/"), route


def test_what_does_answer_without_signing_in(db, client):
    assert client.get("/healthz").json() == {"status": "ok"}
    assert [client.get(route).status_code for route in ("/login/", "/static/slantlab.css")] == [200, 200]


def test_another_projects_admin_finds_nothing(project, member, add_articles):
    add_articles([0.5, 0.5])
    outsider = member("admin", of=create_project("Other"))
    for route in filter(lambda route: "harbour-news" in route, routes()):
        answers = {getattr(outsider, method)(route).status_code for method in ("get", "post", "put")}
        assert answers - {405} == {404}, route
    assert outsider.get("/api/v1/projects/a%00b/").status_code == 404
    assert [found["slug"] for found in outsider.get("/api/v1/projects/").json()["results"]] == ["other"]


@pytest.mark.parametrize(
    ("method", "route", "allowed"),
    [
        ("get", f"{PAGES}/", "admin reviewer annotator reader"),
        ("get", f"{API}/jobs/", "admin reviewer annotator reader"),
        ("get", f"{PAGES}/annotate/", "admin reviewer annotator"),
        ("post", f"{API}/assignments/next/", "admin reviewer annotator"),
        ("get", f"{PAGES}/articles/", "admin reviewer reader"),
        ("get", f"{API}/articles/", "admin reviewer reader"),
        ("get", f"{API}/export/", "admin reviewer reader"),
        ("get", f"{API}/versions/", "admin reviewer reader"),
        ("get", f"{PAGES}/import/", "admin"),
        ("get", f"{PAGES}/people/", "admin"),
        ("get", f"{PAGES}/settings/", "admin"),
        ("post", f"{PAGES}/retrain/", "admin"),
        ("post", f"{API}/retrain/", "admin"),
        ("post", f"{PAGES}/versions/0/promote/", "admin"),
        ("post", f"{API}/versions/0/promote/", "admin"),
        ("post", "/demo/", ""),
    ],
)
def test_roles(member, add_articles, method, route, allowed):
    add_articles([0.5, 0.5], labels={"bias": [True, False]})
    for role in ("admin", "reviewer", "annotator", "reader"):
        status = getattr(member(role), method)(route).status_code
        assert status < 400 if role in allowed.split() else status == 403, role


def test_only_a_site_admin_creates_projects(member, client):
    assert member("admin", "ada").post("/api/v1/projects/", {"name": "New"}).status_code == 403
    client.force_login(User.objects.create_superuser("root"))
    assert client.post("/api/v1/projects/", {"name": "New"}).json()["slug"] == "new"
    assert client.post("/api/v1/projects/", {"name": "new"}).status_code == 409
    assert client.post("/api/v1/projects/", {}).json() == {"detail": "name: This field is required."}


def test_a_token_works_until_it_expires_or_is_revoked(member):
    reader = member("reader")
    secret = issue_token(reader.user, "notebook")
    program, token = Client(headers={"Authorization": f"Bearer {secret}"}), ApiToken.objects.get()
    assert secret not in str(ApiToken.objects.values().get())
    assert program.get(f"{API}/").status_code == 200
    ApiToken.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert program.get(f"{API}/").status_code == 401
    assert member("admin").post(f"/account/tokens/{token.pk}/revoke/").status_code == 404
    reader.post(f"/account/tokens/{token.pk}/revoke/")
    assert not ApiToken.objects.exists()


def test_the_first_admin_is_made_once(db):
    admin, password = create_first_admin()
    assert admin.is_superuser
    assert admin.check_password(password)
    assert create_first_admin() is None


def test_the_schema_describes_every_endpoint_and_resolves(member):
    response = member("reader").get("/api/v1/schema/")
    schema = response.json()
    assert len(schema["paths"]) == sum(route.startswith("/api/") for route in routes())
    assert set(re.findall(r'#/components/schemas/(\w+)"', response.text)) <= set(schema["components"]["schemas"])
