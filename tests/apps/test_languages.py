import json

import pytest
from sklearn.metrics import roc_auc_score

from slantlab_annotations.imports.checking import check_now
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.versions.store import copy_folder
from slantlab_ml.progress import silent
from tests.apps.conftest import API, PAGES, configure, documents, run_jobs
from tests.codebooks import variable
from tests.languages import ARABIC, GERMAN, german_article
from tests.samples import TEXT, jsonl


@pytest.fixture
def bring(project, write):
    def bring(*records):
        record = import_paths(project, [write("articles.jsonl", jsonl(*records))])
        check_now(record, silent)
        run_jobs(Kind.SEARCH, Kind.ANALYSIS, Kind.SELECTION)
        return record.report

    return bring


def test_a_german_article_in_an_english_project_gets_no_flags_and_dilutes_no_figure(project, member, bring):
    report = bring({"text": TEXT}, {"text": f"{TEXT} It was a shameless disgrace."}, {"text": GERMAN})
    admin = member("reader")
    assert report["notes"]["examples"]["not English"][0].endswith("apparently in German")
    *english, german = documents(project)
    assert (len(german.sentences), german.prediction.bias, german.prediction.leaning) == (5, [], None)
    scores = [score for article in english for score in article.prediction.bias]
    [figure] = admin.read("findings/")["figures"]
    assert figure["value"] == pytest.approx(sum(scores) / len(scores), abs=1e-4)
    assert "on 2 articles" in figure["note"]
    assert [row["score"] is None for row in admin.read("articles/")["results"]] == [False, False, True]
    assert len(admin.read("articles/", order="-score")["results"]) == 2
    assert admin.read("")["proposed_language"] is None
    assert "seems to be in German" in admin.get(f"{PAGES}articles/{project.articles.last().pk}/").text
    annotator = member("annotator")
    work = [annotator.label(*[False] * len(own["sentences"])) for own in iter(annotator.take, None)]
    assert [(bool(own["prediction"]), "German" in own["silence"]) for own in work].count((False, True)) == 1


def test_the_language_is_proposed_and_sets_the_search_and_the_model(project, member, bring):
    bring({"text": GERMAN, "title": "Bonn"}, {"text": german_article(1)[0]}, {"text": TEXT, "title": "English"})
    admin = member("admin")

    def found(words):
        return [row["title"] for row in admin.read("articles/", q=words)["results"]]

    assert (admin.read("")["proposed_language"], found("Haus")) == ("de", [])
    assert "Change it to German" in admin.get(PAGES).text
    assert admin.call("PUT", "codebook/language/", language="de").json()["language"] == "de"
    assert not project.predictions.exists()
    run_jobs(Kind.SEARCH, Kind.ANALYSIS, Kind.SELECTION)
    assert (admin.read("")["proposed_language"], found("Haus"), found("gespräch")) == (None, ["Bonn"], ["Bonn"])
    assert {(tuple(own.prediction.bias), "only English" in own.prediction.note) for own in documents(project)} == {
        ((), True)
    }
    assert admin.read("findings/")["figures"][0]["value"] is None
    assert admin.call("POST", "versions/0/promote/").json() == {
        "detail": "The starter is for another language than the codebook's."
    }
    assert admin.call("POST", f"articles/{project.articles.first().pk}/explanation/").status_code == 400
    assert admin.call("POST", "edge-checks/next/").status_code == 409

    admin.call("PUT", "codebook/language/", language="en")
    run_jobs(Kind.SEARCH, Kind.ANALYSIS)
    assert (admin.read("")["serving_version"], found("Haus"), found("protest")) == (0, [], ["English"])
    assert [bool(own.prediction.bias) for own in documents(project)] == [False, False, True]


@pytest.mark.parametrize(
    ("language", "text", "words", "absent"),
    [
        ("zh", "今天下雨。政府宣布了新的计划。", "政府", "府政"),
        ("ar", ARABIC, "وَزِير", "ملك"),
        ("hi", "सरकार ने योजना बनाई।", "योजना", "य"),
    ],
)
def test_search_in_other_scripts(project, member, bring, language, text, words, absent):
    admin = member("admin")
    admin.call("PUT", "codebook/language/", language=language)
    bring({"text": text})
    assert [len(admin.read("articles/", q=own)["results"]) for own in (words, absent)] == [1, 0]
    assert admin.take()["direction"] == ("rtl" if language == "ar" else "ltr")


def test_a_german_project_learns_bias_and_its_own_variable(project, member, bring, tmp_path):
    import slantlab

    admin, articles = member("admin"), list(map(german_article, range(50)))
    admin.call("PUT", "codebook/", language="de", variables=[variable("Thema", "article", "one", "Geld", "Verkehr")])
    labelled = [{"text": text, "labels": {"bias": bias, "answers": {"Thema": topic}}} for text, bias, topic in articles]
    bring(*labelled[:35], *({"text": text} for text, *_ in articles[35:]))
    configure(project, auto_promote=True)
    admin.call("POST", "retrain/", mode="full")
    run_jobs(Kind.TRAINING, Kind.ANALYSIS, Kind.SELECTION)
    [version, _] = admin.read("versions/")["results"]
    assert (version["serving"], version["english"]) == (True, False), version

    new = documents(project)[35:]
    truth = [label for _, bias, _ in articles[35:] for label in bias]
    assert roc_auc_score(truth, [score for own in new for score in own.prediction.bias]) > 0.95
    assert [max(topics := own.prediction.answers["Thema"], key=topics.get) for own in new] == [
        t for *_, t in articles[35:]
    ]
    assert all(own.prediction.leaning is None and not own.prediction.events for own in new)
    scores = [score for own in documents(project) for score in own.prediction.bias]
    assert admin.read("findings/", what="bias", by="source")["figures"][0]["basis"] == "people"
    assert sum(project.predictions.values_list("totals__0", flat=True)) == pytest.approx(sum(scores))
    work = member("annotator").take()
    assert (len(work["prediction"]["bias"]), work["silence"], list(work["suggested_answers"])) == (6, "", ["Thema"])
    assert "Nothing has changed" in json.dumps(_retrained(admin, "full"))

    copy_folder(project.versions.get(serving=True).folder, tmp_path / "model")
    [again] = slantlab.analyze(new[0], tmp_path / "model")
    assert again.prediction.bias == new[0].prediction.bias
    assert admin.get(f"{API}export/?format=articles-csv").status_code == 200


def _retrained(admin, mode):
    job = admin.call("POST", "retrain/", mode=mode).json()
    run_jobs(Kind.TRAINING)
    return admin.read(f"jobs/{job['id']}/")
