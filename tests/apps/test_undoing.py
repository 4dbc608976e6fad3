"""Taking an import back, and importing again what is there already."""

import datetime
import io
import zipfile

import pytest
from django.urls import reverse

from slantlab_annotations.formats.reading import Choices, Reading
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.indexing import fingerprints
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.projects.setup import create_project
from tests.apps.conftest import API, EVENTS, PAGES, documents, run_jobs, text_of
from tests.codebooks import variable
from tests.samples import jsonl


@pytest.fixture
def admin(member):
    return member("admin")


@pytest.fixture
def bring(project, write):
    def bring(*records, name="a.jsonl", into=project, **choices):
        content = records[0] if isinstance(records[0], str | bytes) else jsonl(*records)
        return import_paths(into, [write(name, content)], Reading(Choices(**choices)))

    return bring


def undo(admin, record, **body):
    job = admin.call("POST", f"imports/{record.pk}/undo/", **body).json()
    run_jobs(Kind.UNDOING, Kind.GROUPING, Kind.SEARCH)
    return admin.read(f"jobs/{job['id']}/")["outcome"]


def said(number, **people):
    return {"text": text_of(number), "annotations": [{"annotator": name, "bias": own} for name, own in people.items()]}


def test_exactly_its_articles_and_labels_go_and_earlier_ones_hold_again(project, admin, bring):
    bring(said(0, kim=[True, False]), said(1))
    run_jobs(Kind.GROUPING)
    before = documents(project)
    wrong = bring(said(0, kim=[False, False], ari=[False, True]), said(1, gpt4=[True, True]), said(2, kim=[True, True]))
    effects = {"articles": 1, "worked_on": 0, "annotations": 3, "suggestions": 1, "obstacle": None}
    assert admin.read(f"imports/{wrong.pk}/undo/") == effects
    assert undo(admin, wrong) == "Articles removed: 1. Annotations removed: 3."
    assert documents(project) == before
    assert (admin.read("machines/"), admin.read("")["articles"], admin.read("")["labelled"]) == ([], 2, 1)
    assert "This import was taken back" in admin.get(f"{PAGES}imports/{wrong.pk}/").text
    assert bring(said(2)).report["added"] == 1


def test_articles_that_people_worked_on_stay_unless_the_admin_says_otherwise(project, admin, member, bring):
    record, ada = bring(*(said(number) for number in range(3))), member("annotator")
    ada.label(True, False)
    still_open = ada.take()
    assert "People have worked on 2 of those articles" in admin.get(f"{PAGES}imports/{record.pk}/").text
    assert undo(admin, record).endswith("kept, since people have worked on them: 2.")
    assert ada.submit(still_open, bias=[False, False]).status_code == 200
    assert undo(admin, record, with_work=True) == "Articles removed: 2. Annotations removed: 0."
    assert (project.articles.count(), project.annotations.count(), ada.take()) == (0, 0, None)
    assert admin.read("findings/")["figures"][0]["value"] is None


def test_a_wrong_leaning_column_is_not_for_good(project, admin, member, bring):
    table = f"text,desk\n{text_of(0)},sport\n{text_of(1)},city\n"
    record = bring(table, name="a.csv", columns={"leaning": "desk"})
    assert admin.read("settings/")["leaning_labels"] == ["city", "sport"]
    member("annotator").label(True, False)
    assert undo(admin, record).endswith("The leaning labels are left, center, right again.")
    assert admin.read("settings/")["leaning_labels"] == ["left", "center", "right"]
    assert [(own.labels.bias, own.labels.leaning) for own in documents(project)] == [([True, False], None)]


def test_earlier_labels_come_back_on_the_sentences_that_there_are_now(project, admin, bring):
    bring(said(0, kim=[True, False]))
    later = bring(said(0, kim=[False, False]))
    assert admin.call("POST", f"articles/{project.articles.get().pk}/merge/", start=0).status_code < 300
    undo(admin, later)
    assert documents(project)[0].labels.bias == [True]


def test_what_stands_in_the_way_is_said(project, admin, bring):
    first, second = bring(said(0, kim=[True, False])), bring(said(0, kim=[False, False]), name="later.jsonl")
    refused = admin.call("POST", f"imports/{first.pk}/undo/")
    assert (refused.status_code, "later.jsonl) changed some of its labels" in refused.json()["detail"]) == (409, True)
    project.imports.filter(pk=second.pk).update(is_traced=False)
    assert "made by an earlier release" in admin.get(f"{PAGES}imports/{second.pk}/").text


@pytest.mark.django_db(transaction=True)
def test_a_job_that_loses_its_articles_goes_round_again(project, admin, bring, monkeypatch):
    wrong, _ = bring(said(0)), bring(said(1))
    fingerprint_of = fingerprints.fingerprint_of

    def after_the_undoing(article):
        if admin.read(f"imports/{wrong.pk}/undo/")["articles"]:
            admin.call("POST", f"imports/{wrong.pk}/undo/")
            run_jobs(Kind.UNDOING)
        return fingerprint_of(article)

    monkeypatch.setattr(fingerprints, "fingerprint_of", after_the_undoing)
    monkeypatch.setattr(runner, "publish_on_commit", lambda job: None)
    run_jobs(Kind.GROUPING)
    assert not Job.objects.filter(status="failed").exists()
    assert project.articles.get().group


def test_a_corrected_article_is_known_by_its_file_and_by_its_export(project, admin, bring):
    bring(original := {"text": text_of(0), "title": "Strike", "date": "2026-03-14"})
    form = reverse("correct_metadata", args=[project.slug, project.articles.get().pk])
    admin.post(form, {"title": "The strike", "date": ""})
    assert [(own.title, own.date) for own in documents(project)] == [("The strike", None)]
    exported = b"".join(admin.get(f"{API}export/").streaming_content)
    assert [bring(own).report["added"] for own in (original, exported)] == [0, 0]


def test_a_better_reading_does_not_double_what_an_earlier_release_imported(project, bring):
    page = f"<p>Café {text_of(0)}</p>"
    record = bring({"text": page.replace("é", "Ž"), "title": "NA", "sentences": [{"start": 0, "end": 9}]}, said(1))
    project.imports.filter(pk=record.pk).update(is_traced=False)
    project.articles.filter(title="NA").update(source="NA", date=datetime.date(2061, 3, 14))
    project.articles.exclude(title="NA").update(source="Lantern")
    table = f"title,newspaper,date,text\nNA,Lantern,14-Mar-61,{page}\nNA,Beacon,NA,{text_of(1)}\n"
    for added in (1, 0):  # the other outlet's copy is new
        assert bring(table, name="a.csv").report["added"] == added


def test_brats_labels_do_not_vote_again_under_their_folders_name(project, bring, write):
    bring(said(0, brat=[True, False]))
    write("kim/a.ann", "T1\tbiased 0 13\tTalks failed.\n")
    assert bring(text_of(0), name="kim/a.txt").report["annotations"] == 0


@pytest.mark.parametrize("format_", ["csv", "articles-csv", "maven-ere"])
def test_an_export_imports_back_to_the_labels_that_it_holds(project, admin, bring, format_):
    variables = [
        variable("frame", "article", "one", "money", "conflict"),
        variable("voice", "sentence", "one", "a", "b"),
    ]
    admin.call("PUT", "codebook/", variables=variables)
    edge = {"source": 0, "target": 1, "family": "causal", "type": "caused_by"}
    answers = {"frame": "money", "voice": ["a", None]}
    labels = {"bias": [True, None], "leaning": "left", "events": EVENTS, "relations": [edge], "answers": answers}
    bring({"text": text_of(0).replace(". ", ".\n"), "title": "=Strike", "source": "Lantern", "labels": labels}, said(1))
    exported = b"".join(admin.get(f"{API}export/", {"format": format_}).streaming_content)
    name, copy = "a.jsonl" if format_ == "maven-ere" else "a.csv", create_project("Copy")
    project.reload_settings()
    copy.memberships.create(user=admin.user, role="admin")
    admin.call("PUT", "/api/v1/projects/copy/codebook/", variables=variables)
    bring(exported, name=name, into=copy)
    held = {"csv": ("bias", "leaning", "answers"), "articles-csv": ("leaning",), "maven-ere": ("events", "relations")}
    for before, after in zip(documents(project), documents(copy), strict=True):
        assert (after.title, after.source, after.sentences) == (before.title, before.source, before.sentences)
        assert [getattr(after.known, own) for own in held[format_]] == [
            getattr(before.known, own) for own in held[format_]
        ]
    assert bring(exported, name=name).report["added"] == 0


def test_a_snapshot_imports_without_a_word_about_its_card(project, admin, bring):
    bring(said(0))
    key = admin.call("POST", "snapshots/", name="First").json()["id"]
    run_jobs(Kind.SNAPSHOT)
    packed = b"".join(admin.get(f"{API}snapshots/{key}/file/").streaming_content)
    assert any(name.endswith("README.md") for name in zipfile.ZipFile(io.BytesIO(packed)).namelist())
    assert bring(packed, name="a.zip").report["notes"]["counts"] == {"already there": 1}
