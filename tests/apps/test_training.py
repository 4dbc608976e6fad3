import io
import zipfile
from pathlib import Path

import pytest
import torch
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.core.files.uploadedfile import SimpleUploadedFile
from django_celery_beat.models import PeriodicTask

from slantlab.celery import app
from slantlab_annotations.projects.setup import create_project
from slantlab_annotations.training import automatic, runs
from slantlab_annotations.versions import store
from slantlab_ml.bundle import Bundle
from slantlab_ml.manifest import MODEL_FILES, STARTER, VARIABLES
from slantlab_ml.progress import silent
from tests.apps.conftest import API, EVENTS, PAGES, configure, documents, run_jobs

CONTRARY = {
    "text": lambda n: f"Ferry {n} left dock {n}. Crooked {n} shameless {n} owners cheated.",
    "labels": {"bias": [True, False]},
}

STARTER_FILES = set(MODEL_FILES) - {VARIABLES}


def test_without_held_out_data_an_admin_decides_and_open_work_keeps_its_suggestions(project, member, add_articles):
    admin, annotator = member("admin"), member("annotator")
    assert "nothing to learn from" in admin.call("POST", "retrain/").json()["detail"]
    add_articles([0.25, 0.75], labels={"bias": [True, False]})
    work = annotator.take()
    assert [admin.call("POST", "retrain/").status_code for _ in range(2)] == [200, 409]
    version, outcome = runs.train_now(project, "quick", silent)
    assert (version.number, admin.read("")["serving_version"]) == (1, 0)
    assert "An admin decides. Bias F1: too little held-out data, 0 of the 10" in outcome
    assert len(project.jobs.get(kind="training").losses["bias model"]) > 1
    assert runs.train_now(project, "quick", silent) == (
        version,
        "Nothing has changed since version 1, so nothing was trained.",
    )
    for number in (1, 0):
        admin.call("POST", f"versions/{number}/promote/")
        run_jobs("selection", "analysis")
        [document] = documents(project)
        assert (document.prediction.model, document.labels.bias) == (
            "version 1" if number else "starter",
            [True, False],
        )
        assert annotator.take() == work
    assert zipfile.ZipFile(io.BytesIO(admin.get(f"{API}versions/1/model/").getvalue())).namelist() == sorted(
        STARTER_FILES
    )


def test_a_better_version_promotes_itself_and_the_test_set_waits_to_be_asked(project, member, add_articles):
    configure(project, held_out_share=0.5)
    add_articles(*[None] * 40, **CONTRARY)
    admin, (version, _) = member("admin"), runs.train_now(project, "quick", silent)
    assert (version.serving, version.scores[0]["articles"], version.test_scores) == (True, 10, None)
    assert b'"part":"test"' not in admin.get(f"{API}versions/1/training-set/").getvalue()
    admin.call("POST", "versions/1/test/")
    run_jobs("test")
    assert admin.read("versions/")["results"][0]["test_scores"][0]["value"] > 0.6
    assert "On the test set" in admin.get(f"{PAGES}models/").text


def test_what_passes_the_gate_is_promoted_while_the_rest_waits_for_an_admin(project, member, add_articles):
    configure(project, held_out_share=0.5)
    add_articles(*[None] * 40, **CONTRARY)
    edge = {"source": 0, "target": 1, "family": "causal", "type": "none"}
    [corrected] = add_articles(None, labels={"events": EVENTS, "relations": [edge]})
    project.articles.filter(pk=corrected.pk).update(part="train")
    admin, (whole, outcome) = member("admin"), runs.train_now(project, "quick", silent)
    assert "Relation F1: too little held-out data" in outcome
    assert "What it learnt of bias passed, and was promoted as version 2." in outcome
    serving, starter = store.serving_version(project), project.versions.get(number=0)
    assert serving.note.endswith("and keeps event graph as in starter.")
    mixed, others = store.load_bundle(serving.folder), [store.load_bundle(v.folder) for v in (whole, starter)]
    differences = [[mixed.differs(other, head) for head in ("bias", "extractor")] for other in others]
    assert differences == [[False, True], [True, False]]
    assert mixed.manifest.extractor.seen == ""
    assert admin.get(f"{PAGES}models/").text.count("Trained on public corpora") == 1
    assert runs.train_now(project, "quick", silent)[1].startswith("Nothing has changed since version 1")


def test_a_scheduled_full_training_passes_the_gate_without_labels_for_the_other_heads(project, member, add_articles):
    configure(project, held_out_share=0.5)
    add_articles(*[None] * 40, **CONTRARY)
    admin = member("admin")
    admin.call("PATCH", "settings/", retrain_mode="full")
    automatic.retrain_unasked(project.pk)
    run_jobs("training", "selection", "analysis")

    version = store.serving_version(project)
    assert (version.number, [score["name"] for score in version.scores if score["held_out"]]) == (
        1,
        ["Bias F1", "Key edges as before", "Leanings as before"],
    )
    tuned, starter = (store.load_bundle(one.folder) for one in (version, store.base_version(project)))
    assert tuned.differs(starter, "extractor")
    assert not tuned.has_other_weights(starter, "extractor")
    assert len(admin.get(f"{API}versions/1/model/").getvalue()) < 15e6
    assert "Key edges as before" in admin.get(f"{PAGES}models/").text

    # A quick training then goes back to the starter's encoder, and needs no more labels for that.
    quick, _ = runs.train_now(project, "quick", silent)
    assert "too little held-out data" not in quick.note


def test_the_measuring_sample_is_never_trained_on(project, member, add_articles):
    add_articles(None, labels={"bias": [True, False]})
    add_articles(None)
    configure(project, goal="measure")
    project.articles.filter(title="Article 0").update(lot=0.9)
    admin = member("admin")
    assert admin.label(True, True)["title"] == "Article 1"
    assert runs.train_now(project, "quick", silent)[0].training_run.snapshot.articles == 1


def test_retraining_starts_after_enough_annotations_and_on_a_schedule(project, member, add_articles):
    add_articles(None, None, None)
    admin, started = member("admin"), []
    admin.call("PATCH", "settings/", retrain_after=2, retrain_schedule="nightly")
    for _ in range(3):
        admin.label(True, False)
        automatic.retrain_those_due()
        started.append(project.jobs.filter(kind="training").update(status="failed"))
    assert started == [0, 1, 1]
    scheduled = PeriodicTask.objects.get(task="slantlab.retrain")
    assert (scheduled.crontab.hour, scheduled.crontab.minute) == ("2", "0")
    app.tasks[scheduled.task].run(project_id=project.pk)
    assert project.jobs.filter(kind="training", status="queued").count() == 1
    admin.call("PATCH", "settings/", retrain_schedule="never")
    assert not PeriodicTask.objects.filter(task="slantlab.retrain").exists()


def test_old_weights_are_pruned_but_not_the_way_back(project, member):
    store.serving_version(project)
    versions = [store.add_version(project, STARTER, number) for number in range(1, 10)]
    for version in versions[:3]:
        runs.promote(version)
    runs.prune(project)
    assert list(project.versions.filter(folder="").order_by("number").values_list("number", flat=True)) == [1, 4]
    assert "no longer kept" in member("admin").call("POST", "versions/1/promote/").json()["detail"]
    assert storages["models"].exists(f"{versions[0].folder}/manifest.json")  # other versions share the folder


@pytest.mark.parametrize("damaged", [0, 1])
def test_a_damaged_model_is_mended_or_rolled_back(project, add_articles, damaged):
    add_articles(None, labels={"bias": [True, False]})
    version = runs.train_now(project, "quick", silent)[0] if damaged else store.serving_version(project)
    runs.promote(version)
    with storages["models"].open(name := f"{version.folder}/bias.safetensors") as file:
        content = file.read()
    storages["models"].save(name, ContentFile(content[:-9] + b"\1" + content[-8:]))  # one bit would do
    store.load_bundle.cache_clear()
    run_jobs("analysis")
    assert documents(project)[0].prediction.model == "starter"


def test_an_explanation_is_made_once_for_a_version_and_hides_the_outlet(project, member, add_articles, demo):
    [article] = add_articles(None, text=f"<i>Courier</i> staff saw it. {demo[0].text}", source="Courier")
    run_jobs("analysis")
    annotator, reader = member("annotator"), member("reader")
    own, any_ = f"assignments/{annotator.take()['id']}/explanation/", f"articles/{article.pk}/explanation/"
    assert reader.get(API + any_).status_code == 404
    assert [client.call("POST", route).json()["status"] for client, route in ((annotator, own), (reader, any_))] == [
        "queued"
    ] * 2
    run_jobs("explanation")
    answer = annotator.call("POST", own, html=True)
    assert ("Courier" in answer.text, "<i>█" in answer.json()["html"]) == (False, False)
    assert "Courier" in str(reader.read(any_))
    assert project.jobs.filter(kind="explanation").count() == 1
    for question in ({"samples": 10_001}, {"level": "bias"}, {"level": "bias", "sentence": 99}):
        assert reader.call("POST", any_, **question).status_code == 400
    for question in ({"level": "structure"}, {"level": "bias", "sentence": 1}):
        reader.call("POST", any_, **question)
        run_jobs("explanation")
        assert "Lowers it by" in reader.call("POST", any_, html=True, **question).json()["html"]


def test_an_upgrade_changes_nothing_until_an_admin_adopts_its_starter(
    project, member, add_articles, monkeypatch, tmp_path
):
    add_articles(None, labels={"bias": [True, False]})
    admin, newer = member("admin"), Bundle.load(STARTER)
    assert "Adopt" not in admin.get(f"{PAGES}models/").text
    with torch.no_grad():
        next(newer.segmenter.parameters()).add_(1)  # which no retraining changes
    newer.save(tmp_path / "newer")
    monkeypatch.setattr(store, "STARTER", tmp_path / "newer")

    def trained_from_the_newer():
        version, _ = runs.train_now(project, "quick", silent)
        return version.number, not store.load_bundle(version.folder).differs(newer, "segmenter")

    assert trained_from_the_newer() == (1, False)
    assert "Adopt the newer starter" in admin.get(f"{PAGES}models/").text
    assert [admin.call("PUT", "base/").json()["number"] for _ in range(2)] == [2, 2]
    assert (trained_from_the_newer(), admin.read("")["serving_version"]) == ((3, True), 0)
    assert [admin.call("PUT", "base/", number=number).status_code for number in (1, 0)] == [400, 200]
    assert trained_from_the_newer() == (1, False)
    assert [version["base"] for version in admin.read("versions/")["results"]] == [2, None, 0, None]


def test_a_newer_starter_is_compared_on_the_projects_labels_before_it_is_adopted(
    project, member, add_articles, monkeypatch, tmp_path
):
    add_articles(*[None] * 10, labels={"bias": [True, True]})
    project.articles.update(part="dev")
    admin, newer = member("admin"), Bundle.load(STARTER)
    store.serving_version(project)
    newer.bias.threshold.fill_(0)  # so it flags everything, and is always right
    newer.save(tmp_path / "newer")
    monkeypatch.setattr(store, "STARTER", tmp_path / "newer")
    for which in ({}, {}, {"number": 1}, {"number": 0}):
        admin.call("POST", "base/compare/", **which)
        run_jobs("comparison")
    assert project.jobs.latest("id").outcome == "There is nothing to compare: starter serves already."

    compared, first = admin.read("versions/")["results"]
    assert [(version["serving"], version["is_base"]) for version in (compared, first)] == [(False, False), (True, True)]
    bias = compared["scores"][0]
    assert (bias["articles"], bias["value"], bias["before"] < 0.5) == (10, 1, True)
    page = admin.get(f"{PAGES}models/").text
    assert all(words in page for words in ("<strong>100.0%</strong> on 10 held-out", "Retrain from this one"))


def test_deleting_a_project_deletes_its_files_and_no_others(
    project, member, add_articles, write, django_capture_on_commit_callbacks
):
    def files():
        folders = (Path(storages[name].location) for name in ("models", "snapshots", "uploads"))
        return {file for folder in folders for file in folder.rglob("*") if file.is_file()}

    starter = store.serving_version(create_project("Other"))
    before, admin = files(), member("admin")
    add_articles(None, labels={"bias": [False, True]}, text="The deleted ferry left. It never came back.")
    runs.train_now(project, "quick", silent)
    admin.call("POST", "snapshots/", name="All")
    run_jobs("snapshot")
    admin.post(f"{API}imports/", {"file": SimpleUploadedFile("waiting.txt", b"It waits."), "start": "false"})
    assert len(files() - before) == len(STARTER_FILES) + 3
    with django_capture_on_commit_callbacks(execute=True):
        assert admin.call("DELETE", "", confirm="harbour-news").status_code == 204
    assert files() == before
    assert storages["models"].exists(f"{starter.folder}/manifest.json")
