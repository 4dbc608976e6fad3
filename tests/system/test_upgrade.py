"""What a release stored opens whole today. Each release's own code makes it, from the repository's history."""

import json
import os
import subprocess
import tarfile
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pytest

from slantlab_annotations.imports.importing import DEMO
from slantlab_ml.leaning.settings import NO_CLEAR_LEANING
from tests.system.damage import check_refuses_damage
from tests.system.running import PASSWORD, Api, Installation, new_installation, wait_for

RELEASES = ["e5cd9ac"]
PROJECT = "projects/harbour/"
LISTS = ("settings/", "guidelines/", "members/", "rounds/", "threads/", "versions/", "snapshots/", "imports/")


def installed(commit, folder, home):
    archive = subprocess.run(["git", "archive", commit], cwd=Path(__file__).parent.parent.parent, capture_output=True)
    assert archive.returncode == 0, f"This test needs the repository's history, back to {commit}."
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as source:
        source.extractall(folder, filter="data")
    release = Installation(home)
    release.environment["PYTHONPATH"] = os.pathsep.join(
        str(folder / root) for root in ("platform", "annotations", "ml")
    )
    return release


def run_a_study(admin):
    """Something of everything: a pilot, a ruling, a merge, a draft, a thread, a snapshot and a retrained version."""
    admin.new_project("Harbour", DEMO, retrain_after=0)
    ada, ben = (admin.invite(PROJECT, name) for name in ("ada", "ben"))
    admin.call("POST", f"{PROJECT}rounds/", name="Pilot", members=["ada", "ben"], articles=2)
    for person, step in ((ada, 2), (ben, 3)):
        for _ in range(2):
            work = person.call("POST", f"{PROJECT}assignments/next/")
            bias = [index % step == 0 for index in range(len(work["sentences"]))]
            person.call("PUT", f"{PROJECT}assignments/{work['id']}/annotation/", bias=bias, leaning="left")
    thread = ben.call("POST", f"{PROJECT}assignments/{work['id']}/comments/", text="Is this whole?")
    admin.call("POST", f"{PROJECT}threads/{thread['id']}/", text="It is.")

    ruled, _ = admin.call("GET", f"{PROJECT}articles/", status="disputed")["results"]
    case = admin.call("GET", route := f"{PROJECT}articles/{ruled['id']}/adjudication/")
    admin.call("PUT", route, seen=case["seen"], answers=dict.fromkeys(range(len(case["questions"])), "biased"))
    ada.call(
        "PUT",
        f"{PROJECT}assignments/{ada.call('POST', f'{PROJECT}assignments/next/')['id']}/annotation/",
        accept_suggestions=True,
    )
    [assisted] = [row for row in admin.call("GET", f"{PROJECT}articles/")["results"] if row["people"] == 1]
    admin.call("POST", f"{PROJECT}articles/{assisted['id']}/merge/", start=0)
    work = ben.call("POST", f"{PROJECT}assignments/next/")
    ben.call("PUT", f"{PROJECT}assignments/{work['id']}/draft/", leaning="right")
    admin.wait_until_idle()
    for route, body in (("snapshots/", {"name": "First"}), ("retrain/", {}), ("versions/1/promote/", {})):
        admin.call("POST", PROJECT + route, **body)
        admin.wait_until_idle()
    return ben


def state_of(admin, ben):
    state = {route: admin.call("GET", PROJECT + route) for route in LISTS}
    files = ("snapshots/{id}/file/".format(**state["snapshots/"]["results"][0]), "versions/1/training-set/")
    return state | {
        "export": admin.exported(PROJECT),
        "disputed": [row["id"] for row in admin.call("GET", f"{PROJECT}articles/", status="disputed")["results"]],
        "draft": ben.call("POST", f"{PROJECT}assignments/next/")["draft"],
        **{route: admin.get(PROJECT + route).content for route in files},
    }


def holds(now, before):
    """Later releases may add fields."""
    if isinstance(before, dict):
        return isinstance(now, dict) and all(key in now and holds(now[key], before[key]) for key in before)
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == before


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with new_installation() as today:
        release = installed(request.param, folder / "source", today.home)
        with release.up(), Api.signed_in(release.url, "admin", release.password) as admin:
            assert "basis" not in admin.get("schema/").text  # it really is the old code
            state = state_of(admin, ben := run_a_study(admin))
            (folder / "model.zip").write_bytes(admin.get(f"{PROJECT}versions/1/model/").content)
        for command in (("backup", folder / "backup.tar"), ("export", "harbour", "--output", folder / "export.jsonl")):
            assert release.run(*command).returncode == 0
        analysed = release.run("analyze", DEMO, "--model", folder / "model.zip").stdout
        tokens = [client.headers["Authorization"] for client in (admin, ben)]
        yield SimpleNamespace(today=today, folder=folder, state=state, analysed=analysed, tokens=tokens)


def check_opens_whole(installation, released):
    with installation.up():
        admin, ben = (
            Api(base_url=f"{installation.url}/api/v1/", headers={"Authorization": token}, timeout=120, trust_env=False)
            for token in released.tokens
        )
        assert ben.call("POST", f"{PROJECT}assignments/next/")["unread"] == 1
        now = state_of(admin, ben)
        assert [name for name, before in released.state.items() if not holds(now[name], before)] == []
        assert Api.signed_in(installation.url, "ben", PASSWORD).get(PROJECT).is_success
        assert len(list(installation.home.glob("backups/before-upgrade-*.tar"))) == 1
        assert len(admin.call("GET", f"{PROJECT}articles/", status="blind")["results"]) == 2
        wait_for(lambda: len(admin.call("GET", f"{PROJECT}articles/", q="the")["results"]) == 6)

        again = installation.run("import", "harbour", DEMO)
        assert "Articles added: 0. Already there: 6." in again.stdout, again.stderr
        [key] = now["disputed"]
        case = admin.call("GET", route := f"{PROJECT}articles/{key}/adjudication/")
        admin.call("PUT", route, seen=case["seen"], answers={0: "biased"})
        admin.call("POST", f"{PROJECT}retrain/")
        admin.wait_until_idle()
        newest = admin.call("GET", f"{PROJECT}versions/")["results"][0]
        assert (newest["number"], newest["base"], newest["parent"]) == (2, 0, 1)


def test_a_home(released):
    check_opens_whole(released.today, released)
    with released.today.up():
        admin = Api(
            base_url=f"{released.today.url}/api/v1/", headers={"Authorization": released.tokens[0]}, trust_env=False
        )
        before = admin.exported(PROJECT)
        assert not any(article["prediction"]["main"] for article in before)
        admin.call("POST", f"{PROJECT}base/compare/")
        admin.wait_until_idle()
        assert admin.call("PUT", f"{PROJECT}base/")["note"] == "It was compared with version 1."
        for route in ("retrain/", "versions/4/promote/", "analyse/"):
            admin.call("POST", PROJECT + route)
            admin.wait_until_idle()
        now = admin.exported(PROJECT)
        assert all(article["prediction"]["phrases"] for article in now)
        assert [article["labels"] for article in now] == [article["labels"] for article in before]


def test_a_backup(released):
    with new_installation() as copy:
        check_refuses_damage(copy, released.folder / "backup.tar", every_byte_is_checked=False)
        assert copy.run("restore", released.folder / "backup.tar").returncode == 0
        check_opens_whole(copy, released)


def test_a_model_and_an_export(released):
    with new_installation() as other:
        analysed = other.run("analyze", DEMO, "--model", released.folder / "model.zip").stdout
        now, before = ([json.loads(line) for line in text.splitlines()] for text in (analysed, released.analysed))
        for article in now:
            if article["prediction"]["leaning_note"] == NO_CLEAR_LEANING:  # which no release said yet
                article["prediction"]["leaning_note"] = None
        assert (len(before), holds(now, before)) == (6, True)
        assert other.run("import", "Copy", released.folder / "export.jsonl").returncode == 0
        assert holds(other.exported("copy"), released.state["export"])
