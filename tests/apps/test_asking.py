"""Runs of a language model, against a stand-in for its server."""

import json

import pytest

from slantlab_annotations.accounts.models import AuditEntry, User
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.suggestions.models import ServerKey
from slantlab_ml.errors import SlantlabError
from tests.apps.conftest import API, PAGES, Member, documents, run_jobs
from tests.chat_server import TOKENS, completion, failure
from tests.codebooks import FRAME, variable

KEY = "sk-very-secret-0123456789"


@pytest.fixture
def root(db):
    client = Member()
    client.force_login(User.objects.create_superuser("root"))
    return client


@pytest.fixture
def admin(project, add_articles, member, root, chat):
    admin = member("admin")
    admin.call("PUT", "codebook/", variables=[FRAME])
    add_articles(
        *[None] * 14,
        text=lambda n: f"The Lantern{'' if n else ' on money'}. A disgrace n{n} at dock{n}.",
        source="Lantern",
    )
    assert root.call("POST", "/api/v1/servers/", name="Local", url=f"{chat.url}/", api_key=KEY).status_code == 200
    return admin


def set_up(admin, name="fake", **options):
    response = admin.call("POST", "machines/chat/", name=name, server="Local", model="fake", **options)
    assert response.status_code == 200, response.text
    return f"machines/{response.json()['id']}/"


def run(admin, machine, **choices):
    job = admin.call("POST", f"{machine}run/", **choices).json()
    try:
        run_jobs(Kind.SUGGESTING)
    except SlantlabError as error:
        return str(error)
    return admin.read(f"jobs/{job['id']}/")["outcome"]


def test_a_trial_then_the_rest_and_no_answer_is_bought_twice(project, admin, chat):
    machine = set_up(admin)
    before = admin.read(machine)
    assert (chat.requests, before["waiting"], before["host"]) == ([], 14, chat.url.split("/")[2])
    assert (before["estimated_tokens"] > 2000, "Which frame?" in before["prompt"]) == (True, True)
    assert f"to <strong>{before['host']}</strong>" in admin.get(PAGES + machine).text

    assert (
        run(admin, machine, trial=True) == f"fake has answered for 10 of 14 articles. That took {10 * TOKENS:,} tokens."
    )
    assert admin.read(machine)["estimated_tokens"] == 4 * TOKENS
    renamed = variable(
        "angle", "article", "one", "conflict", {"name": "costs", "formerly": ["money"]}, formerly=["frame"]
    )
    admin.call("PUT", "codebook/", variables=[renamed], confirm=True)
    assert "14 of 14" in run(admin, machine)
    project.reload_settings()
    made = [document.suggestions["fake"] for document in documents(project)]
    assert [(own.bias, own.answers["angle"]["costs"]) for own in made] == [([0.1, 0.8], n == 0) for n in range(14)]
    assert (len(chat.requests), "Lantern" in json.dumps(chat.requests), project.annotations.count()) == (14, False, 0)
    assert admin.read(machine)["described"].startswith("“fake” (fake-2026-01; prompted with the codebook; asked on ")

    first = set_up(admin, "second", variables=["bias"])
    run(admin, first)
    admin.call("DELETE", first)
    assert run(admin, set_up(admin, "third", variables=["bias"])) == "third has answered for 14 of 14 articles."
    assert len(chat.requests) == 28


def test_the_cap_is_never_passed_and_a_run_goes_on_where_it_stopped(admin, chat):
    machine = set_up(admin)
    assert "cap of 5,000 tokens" in run(admin, machine, cap=5000)
    spent = admin.read(machine)
    assert 0 < spent["tokens"] == TOKENS * spent["articles"] <= 5000
    chat.script = [None, failure(401, f"Incorrect key {KEY}")]
    assert "does not accept the key" in run(admin, machine)
    assert "14 of 14" in run(admin, machine)
    assert (len(chat.requests), admin.read(machine)["unanswered"]) == (15, {})


def test_an_article_without_an_answer_holds_up_nothing_until_all_fail(admin, chat):
    machine, chat.script = set_up(admin), [None, completion("No JSON")]
    assert run(admin, machine).startswith("fake has answered for 13 of 14 articles. It could not for 1.")
    assert admin.read(machine)["unanswered"] == {"the answer is not the JSON that was asked for": 1}
    assert "13 of 14" in run(admin, machine)
    assert "14 of 14" in run(admin, machine, failed_again=True)
    chat.script = [completion("No JSON")] * 14
    assert "10 articles in a row" in run(admin, set_up(admin, "other", notes="Be brief."))
    assert len(chat.script) == 4


@pytest.mark.django_db(transaction=True)
def test_several_requests_at_a_time_and_a_cancelled_run(project, admin, root, chat):
    root.call("PATCH", f"/api/v1/servers/{root.get('/api/v1/servers/').json()[0]['id']}/", at_once=4)
    machine = set_up(admin, template="lei-huang-article")
    job = admin.call("POST", f"{machine}run/").json()
    assert [admin.call(*call).status_code for call in (("POST", f"{machine}run/"), ("DELETE", machine))] == [409, 409]
    admin.call("POST", f"jobs/{job['id']}/cancel/")
    assert run(admin, machine) == f"fake has answered for 14 of 14 articles. That took {28 * TOKENS:,} tokens."
    assert {tuple(document.suggestions["fake"].bias) for document in documents(project)} == {(0, 1)}


def test_only_the_sites_admin_names_a_server_or_a_model_and_the_key_shows_nowhere(project, admin, root, chat):
    assert admin.call("POST", "/api/v1/servers/", name="Mine", url=chat.url).status_code == 403
    assert "named no server" in admin.call("POST", "machines/chat/", name="x", server=chat.url, model="x").text
    assert admin.call("POST", "machines/hugging-face/", name="x", model="/").status_code == 403
    for url in (f"http://user:{KEY}@localhost/v1", f"http://localhost/v1?key={KEY}", "file:///etc", "localhost:8080"):
        refused = root.call("POST", "/api/v1/servers/", name="Other", url=url)
        assert (refused.status_code, KEY in refused.text) == (400, False)
    root.post("/do/add_server/", {"name": "Local", "url": chat.url, "api_key": KEY}, headers={"Referer": "/site/"})
    machine, chat.script = set_up(admin), [failure(401, f"Incorrect key {KEY}")]
    run(admin, machine)
    assert chat.keys == [f"Bearer {KEY}"]
    shown = [
        root.get(route).text
        for route in ("/site/", "/api/v1/servers/", PAGES + machine, API + machine, f"{PAGES}audit/")
    ]
    assert "There is already a server" in shown[0]
    assert KEY not in str([shown, list(Job.objects.values()), list(AuditEntry.objects.values())])

    ServerKey.objects.all().delete()  # as after a restore
    assert "enter that of Local again" in admin.call("POST", f"{machine}run/").text
    root.call("DELETE", f"/api/v1/servers/{root.get('/api/v1/servers/').json()[0]['id']}/")
    assert "has removed" in admin.call("POST", f"{machine}run/").text
