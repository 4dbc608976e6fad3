import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from slantlab_annotations.accounts.credentials import create_first_admin, issue_token
from slantlab_annotations.accounts.models import ApiToken, AuditEntry, User
from slantlab_annotations.projects.models import Invitation, Project
from slantlab_annotations.projects.setup import create_project
from tests.apps.conftest import API, PAGES, Member

ROLES = ("admin", "reviewer", "annotator", "reader")
PUBLIC = ("/login/", "/healthz", "/readyz", "/join/x/", "/reset/x/x/")
# Written out here rather than read from the code. Whatever is not listed is for admins alone.
BEYOND_ADMINS = {
    "reviewer annotator reader": "project project_status guidelines list_guidelines get_settings "
    "get_codebook codebook_yaml list_templates",
    "reviewer annotator": "annotate workbench own_work inbox next_assignment list_assignments get_assignment "
    "save_draft submit history skip comment list_threads reply explain_assignment assignment_map "
    "edge_checks next_check answer_check",
    "reviewer reader": "articles article dashboard datasets findings evidence job models list_articles get_article "
    "export stored_explanation explain_article get_findings findings_csv findings_svg list_evidence list_furniture "
    "list_outlets list_jobs get_job get_report list_snapshots create_snapshot get_snapshot download_snapshot "
    "list_versions download_version training_set reveal_article download snapshot_file training_file "
    "article_map article_map_svg machines machine list_machines get_machine list_imported_annotators",
    "reviewer": "next_case case get_case adjudicate mark_gold merge_sentences split_sentence withdraw close_thread",
}
FOR_ANYONE = ("home", "account", "list_projects", "list_tokens", "create_token", "revoke_token")


def routes(patterns=None, prefix="/"):
    """Each address, with the operation behind each of its methods."""
    for pattern in patterns or get_resolver().url_patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, f"{prefix}{pattern.pattern}")
        else:
            route = re.sub(r"<str:\w+>", "x", f"{prefix}{pattern.pattern}".replace("<str:slug>", "harbour-news"))
            yield route, getattr(getattr(pattern.callback, "cls", pattern.callback), "operations", {})


def status(client, method, route, key=1):
    with transaction.atomic():
        url = re.sub(r"<int:\w+>", str(key), route)
        answer = client.generic(
            method, url, "{}" * url.startswith("/api/"), content_type="application/json"
        ).status_code
        transaction.set_rollback(True)
    return answer


def test_every_route_for_every_role(project, member, add_articles):
    [article] = add_articles([0.5, 0.5], labels={"bias": [True, False]})
    clients, stranger = {role: member(role) for role in ROLES}, member("admin", "other", create_project("Other"))
    former = member("admin", "former")
    project.memberships.filter(user=former.user).update(active=False)
    for route, operations in routes():
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE") if route not in PUBLIC else ():
            assert status(Client(), method, route) == (401 if route.startswith("/api/") else 302), (route, method)
        for method, operation in operations.items():
            name, in_project = operation.__name__, "harbour-news" in route
            allowed = " ".join(roles for roles, names in BEYOND_ADMINS.items() if name in names.split()).split()
            allowed = ["admin", *allowed] if in_project else ROLES * (name in FOR_ANYONE)
            for role, client in clients.items():
                found = status(client, method.upper(), route, article.pk)
                if role in allowed:
                    assert found in (200, 204, 302, 400, 404, 409), (route, method, role)
                else:
                    assert found == 403, (route, method, role)
            for outsider in (stranger, former) * in_project:
                assert status(outsider, method.upper(), route, article.pk) == 404, (route, method)


def test_an_id_from_another_project_is_not_found(member, add_articles):
    [article] = add_articles([0.5, 0.5])
    other = member("admin", "other", create_project("Other"))
    work = member("annotator").take()
    for route in (f"articles/{article.pk}/", f"assignments/{work['id']}/", f"jobs/{article.project.jobs.first().pk}/"):
        assert other.get(f"/api/v1/projects/other/{route}").json() == {"detail": "Not found."}
    assert other.get("/api/v1/projects/a%00b/").status_code == 404
    assert [found["slug"] for found in other.get("/api/v1/projects/").json()["results"]] == ["other"]


def test_what_answers_without_signing_in(db, client):
    assert [client.get(route).status_code for route in (*PUBLIC, "/static/slantlab.css")] == [
        200,
        200,
        503,
        404,
        200,
        200,
    ]
    assert "script-src 'self'" in client.get("/login/")["Content-Security-Policy"]
    assert client.get("/api/v1/nothing/").json() == {"detail": "There is no such endpoint."}


def test_only_a_site_admin_creates_projects(db):
    client = Member()
    client.force_login(User.objects.create_superuser("root"))
    assert client.call("POST", "/api/v1/projects/", name="New").json()["slug"] == "new"
    assert client.call("POST", "/api/v1/projects/", name="new").status_code == 409
    assert client.call("POST", "/api/v1/projects/").json() == {"detail": "Object missing required field `name`"}


def test_a_token_works_until_it_expires_or_is_revoked(member):
    admin = member("admin")
    secret = admin.call("POST", "/api/v1/tokens/", name="notebook", read_only=True).json()["token"]
    program, token = Member(headers={"Authorization": f"Bearer {secret}"}), ApiToken.objects.get()
    assert secret not in str(ApiToken.objects.values().get())
    assert program.get(API).status_code == 200
    assert program.call("POST", "retrain/").json() == {"detail": "This token is read-only."}
    ApiToken.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert program.get(API).status_code == 401
    assert member("reader").delete(f"/api/v1/tokens/{token.pk}/").status_code == 404
    admin.post(f"/do/revoke_token/{token.pk}/")
    assert not ApiToken.objects.exists()


def test_a_session_needs_its_csrf_token_and_a_token_does_not(member):
    user, strict = member("admin").user, Member(enforce_csrf_checks=True)
    strict.force_login(user)
    assert [strict.post(f"{PAGES}do/invite/").status_code, strict.call("POST", "invitations/").status_code] == [
        403,
        403,
    ]
    program = Member(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {issue_token(user, 'a')}"})
    assert program.call("POST", "invitations/").status_code == 200


def test_an_invitation_lets_one_person_in(project, member):
    admin = member("admin")
    link = admin.call("POST", "invitations/", role="reviewer").json()["url"]
    assert link.split("/")[-2] not in str(Invitation.objects.values().get())
    first, second, account = Client(), Client(), dict.fromkeys(("password1", "password2"), "tide tables at noon")
    assert first.get(link).status_code == second.get(link).status_code == 200
    assert "already exists" in first.post(link, {"username": "ADMIN", **account}).text
    assert first.post(link, {"username": "new", **account}).url == PAGES
    assert second.post(link, {"username": "late", **account}).status_code == 404
    assert dict(project.memberships.values_list("user__username", "role")) == {"admin": "admin", "new": "reviewer"}
    link = admin.call("POST", "invitations/").json()["url"]
    Invitation.objects.update(expires_at=timezone.now())
    assert second.get(link).status_code == 404


def test_a_reset_link_works_once_and_only_within_the_admins_reach(project, member):
    admin, annotator = member("admin"), member("annotator")
    route = f"members/{project.memberships.get(user=annotator.user).pk}/reset/"
    link, browser = admin.call("POST", route).json()["url"], Client()
    browser.post(browser.get(link).url, dict.fromkeys(("new_password1", "new_password2"), "tide tables at noon"))
    assert browser.post("/login/", {"username": "annotator", "password": "tide tables at noon"}).status_code == 302
    assert "has been used" in Client().get(link).text
    assert annotator.get(API).status_code == 401
    member("admin", "annotator", create_project("Other"))
    assert admin.call("POST", route).status_code == 403


def test_deactivation_keeps_the_work(project, member, add_articles):
    add_articles(None)
    admin, annotator = member("admin"), member("annotator")
    annotator.label(True, False)
    admin.call("PATCH", f"members/{project.memberships.get(user=annotator.user).pk}/", active=False)
    assert (annotator.get(API).status_code, admin.read("")["labelled"]) == (404, 1)
    assert [(entry["actor"], entry["action"].split()[0]) for entry in admin.read("audit/")["results"]] == [
        ("admin", "change_member")
    ]


def test_guessing_passwords_is_throttled(db, client):
    _, password = create_first_admin()
    assert create_first_admin() is None
    answers = [client.post("/login/", {"username": "admin", "password": "guess"}).status_code for _ in range(10)]
    assert answers == [200] * 9 + [429]
    right = {"username": "admin", "password": password}
    assert client.post("/login/", right, headers={"X-Forwarded-For": "127.0.0.9"}).status_code == 429
    assert client.post("/login/", right, REMOTE_ADDR="127.0.0.2").status_code == 302


@pytest.mark.parametrize(
    ("body", "code"),
    [("[" * 100_000, 400), ('{"note": "' + "a" * 6_000_000, 413), ("{", 400)],
    ids=lambda v: str(v)[:8],
)
def test_an_outsize_or_broken_body_is_refused(member, body, code):
    response = member("admin").post(f"{API}invitations/", body, content_type="application/json")
    assert (response.status_code, list(response.json())) == (code, ["detail"])


def test_deleting_a_project_takes_its_name(project, member, add_articles):
    add_articles([0.5, 0.5])
    admin = member("admin")
    admin.label(True, False)
    assert admin.call("DELETE", "", confirm="yes").status_code == 400
    assert admin.call("DELETE", "", confirm="harbour-news").status_code == 204
    assert not Project.objects.exists()
    assert AuditEntry.objects.get().project == "harbour-news"


def test_a_refused_form_comes_back_filled_in_and_never_leaves_the_site(member):
    admin, typed = member("admin"), {"leaning_labels": "only one", "licence": "CC0"}
    page = admin.post(f"{PAGES}do/change_settings/", typed, headers={"Referer": f"{PAGES}settings/"}, follow=True).text
    assert "needs 2 to 12" in page
    assert '"licence": ["CC0"]' in page
    assert admin.post(f"{PAGES}do/invite/", {"next": "//example.org/"}).url == "/"


def test_the_schema_describes_every_endpoint_and_every_form_has_one(member):
    response = member("reader").get("/api/v1/schema/")
    schema, served = response.json(), {route: set(operations.values()) for route, operations in routes()}
    described = {entry["operationId"] for methods in schema["paths"].values() for entry in methods.values()}
    assert described == {operation.__name__ for route in served if "/api/" in route for operation in served[route]}
    assert described > {operation.__name__ for route in served if "/do/" in route for operation in served[route]}
    assert set(re.findall(r'#/components/schemas/([\w.]+)"', response.text)) <= set(schema["components"]["schemas"])


NEW_PASSWORD = dict.fromkeys(("new_password1", "new_password2"), "tide tables at noon")


@pytest.mark.parametrize("how", ["changed", "reset", "command", "only hashed anew"])
def test_a_new_password_ends_the_tokens(project, member, monkeypatch, settings, how):
    admin, person = member("admin"), member("reader")
    person.user.set_password("the old one")
    person.user.save()
    person.force_login(person.user)
    program = Member(headers={"Authorization": f"Bearer {issue_token(person.user, 'notebook')}"})
    if how == "changed":
        person.post("/account/password/", {"old_password": "the old one", **NEW_PASSWORD})
    elif how == "reset":
        link = admin.call("POST", f"members/{project.memberships.get(user=person.user).pk}/reset/").json()["url"]
        (browser := Client()).post(browser.get(link).url, NEW_PASSWORD)
    elif how == "command":
        monkeypatch.setattr("getpass.getpass", lambda prompt: "tide tables at noon")
        call_command("changepassword", "reader")
    else:
        settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.ScryptPasswordHasher", *settings.PASSWORD_HASHERS]
        Client().post("/login/", {"username": "reader", "password": "the old one"})
        assert User.objects.get(username="reader").password.startswith("scrypt")
    assert program.get(API).status_code == (200 if how == "only hashed anew" else 401)


def test_a_reset_link_ends_with_a_newer_one_or_with_new_rights(project, member):
    admin, annotator = member("admin"), member("annotator")
    route = f"members/{project.memberships.get(user=annotator.user).pk}/reset/"
    older, newer = (admin.call("POST", route).json()["url"] for _ in range(2))
    assert [Client().get(link).status_code for link in (older, newer)] == [200, 302]  # a sound one leads to the form
    member("admin", "annotator", create_project("Other"))
    assert "has been used" in Client().get(newer).text


def test_trying_an_invitation_does_not_use_it_up(project, member):
    admin, root = member("admin"), Client()
    root.force_login(User.objects.create_superuser("root"))
    link = admin.call("POST", "invitations/").json()["url"]
    for client in (admin, root, member("reader")):
        assert "has not been used up" in client.post(link).text
    assert member("reader", "outsider", create_project("Other")).post(link).url == PAGES
    assert dict(project.memberships.values_list("user__username", "role")) == {
        "admin": "admin",
        "reader": "reader",
        "outsider": "annotator",
    }
