import json

from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.predictions.outline import outline
from tests.apps.conftest import documents
from tests.apps.test_imports import upload
from tests.samples import jsonl


def change(client, **settings):
    return client.call("PATCH", "settings/", **settings)


def test_the_outlet_is_hidden_from_annotators_unless_the_project_shows_it(project, member, add_articles):
    add_articles(None, title="Courier exclusive", text="The Courier saw it. It rained.", source="Courier")
    annotator = member("annotator")
    work = annotator.take()
    assert (work["title"], work["text"][:15], work["source"]) == ("████ exclusive", f"The █{6 * chr(0x2060)} saw", None)
    assert annotator.submit(work, leaning="left").status_code == 200
    for page in ("", "work/", f"annotate/{work['id']}/"):
        assert "Courier" not in annotator.get(f"/projects/harbour-news/{page}").text
    assert change(annotator, show_outlet=True).status_code == 403
    change(member("admin"), show_outlet=True)
    assert "Courier exclusive" in annotator.get(f"/projects/harbour-news/annotate/{work['id']}/").text
    assert [(found.text[:11], found.labels.leaning) for found in documents(project)] == [("The Courier", "left")]


def test_the_label_set_belongs_to_the_project_and_covers_its_labels(member, add_articles):
    add_articles(None)
    admin = member("admin")
    assert change(admin, leaning_labels=["pro", "Pro"]).status_code == 400
    assert change(admin, leaning_labels=["pro", "anti"]).json()["leaning_labels"] == ["pro", "anti"]
    work = admin.take()
    assert admin.submit(work, leaning="left").json() == {"detail": "The leaning must be one of pro, anti."}
    admin.submit(work, leaning="anti")
    assert "already labelled anti" in change(admin, leaning_labels=["pro", "other"]).json()["detail"]


def test_hyperpartisan_brings_its_labels_and_a_later_stranger_is_refused(project, member, write, tmp_path):
    articles = (
        '<articles><article id="1" title="A">Lead. <p>One <a>link</a>.</p></article>'
        '<article id="2"><p>Two.</p></article></articles>'
    )
    truth = '<articles><article id="2" hyperpartisan="true"/><article id="1" hyperpartisan="false"/></articles>'
    write("corpus/articles-test-byarticle-1.xml", articles)
    write("corpus/ground-truth-test-byarticle-1.xml", truth)
    import_paths(project, [tmp_path / "corpus"])
    found = [(article.text, article.labels.leaning) for article in documents(project)]
    assert found == [("Lead.\n\nOne link.", "mainstream"), ("Two.", "hyperpartisan")]
    assert project.settings.leaning_labels == ["hyperpartisan", "mainstream"]

    admin = member("admin")
    refused = upload(admin, {"a.jsonl": jsonl({"text": "A.", "labels": {"leaning": "left"}}).encode()})
    assert "'left' is not among the project's labels" in refused["job"]["outcome"]
    upload(admin, {"a.jsonl": jsonl({"text": "B.", "labels": {"leaning": " Mainstream"}}).encode()})
    assert [article.labels.leaning for article in documents(project)][2:] == ["mainstream"]


def test_allsides_brings_its_raw_text_and_labels(project, write, tmp_path):
    fields = {"title": "T", "source": "Courier", "url": "", "source_url": "", "topic": "", "date": "9/5/18"}
    write(
        "data/jsons/a.json",
        json.dumps({"ID": "a", "bias": 2, "content": "It ' s .", "content_original": "It's."} | fields),
    )
    write("data/splits/media/test.tsv", "ID\tbias\na\t2\n")
    import_paths(project, [tmp_path])
    [found] = documents(project)
    assert (found.text, found.labels.leaning, str(found.date), found.meta["split"]) == (
        "It's.",
        "right",
        "2018-09-05",
        "test",
    )


def test_the_outline_puts_each_unit_under_its_head():
    rows = [(row.number, row.dependents, len(row.closes)) for row in outline([2, 0, -1, 2, -1], "ABCDE")]
    assert rows == [(3, 2, 0), (1, 1, 0), (2, 0, 2), (4, 0, 2), (5, 0, 1)]
