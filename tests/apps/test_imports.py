import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from msgspec.structs import replace

from slantlab_annotations.datasets.documents import export
from slantlab_annotations.formats.write import write_jsonl
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.projects.setup import create_project
from slantlab_ml.errors import SlantlabError
from tests.samples import basil_files, jsonl

API = "/api/v1/projects/harbour-news"


def upload(client, files):
    return client.post(f"{API}/import/", {"file": [SimpleUploadedFile(name, data) for name, data in files.items()]})


def test_importing_twice_adds_nothing(project, member):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in basil_files().items():
            archive.writestr(name, content)
    admin, files = member("admin"), {"basil.zip": packed.getvalue(), "a.csv": b"id,text\n1,\n2,One.\n3,One."}
    skipped = ["a.csv, line 2: the text is empty"]
    assert upload(admin, files).json() == {"added": 4, "already_there": 1, "annotations": 3, "skipped": skipped}
    assert upload(admin, files).json() == {"added": 0, "already_there": 5, "annotations": 0, "skipped": skipped}
    assert project.jobs.get().kind == "analysis"


def test_a_bad_line_in_the_last_file_imports_nothing(project, member):
    good = jsonl(*({"text": f"Item {number}."} for number in range(600))).encode()
    response = upload(member("admin"), {"good.jsonl": good, "bad.jsonl": b'{"text": "A."}\n{'})
    assert response.status_code == 400
    assert response.json()["detail"].startswith("bad.jsonl, line 2: not valid JSON")
    assert (project.articles.count(), project.jobs.count()) == (0, 0)


def test_two_outlets_copies_are_two_articles(project, write):
    path = write("a.jsonl", jsonl({"text": "Wire.", "source": "Courier"}, {"text": "Wire.", "source": "Lantern"}))
    assert import_paths(project, [path]).added == 2


def test_labels_join_an_article_that_is_already_there_if_they_fit(project, write):
    import_paths(project, [write("a.txt", "One. Two.")])
    import_paths(project, [write("b.jsonl", jsonl({"text": "One. Two.", "labels": {"bias": [True, False]}}))])
    other = {"text": "One. Two.", "sentences": [{"start": 0, "end": 9}], "labels": {"bias": [False]}}
    with pytest.raises(SlantlabError, match="other sentence boundaries"):
        import_paths(project, [write("c.jsonl", jsonl(other))])
    assert [document.labels.bias for document in export(project)] == [[True, False]]


def test_an_export_imports_as_it_was(project, write, add_articles):
    votes = [{"annotator": "a", "bias": [True, True], "untouched": [1]}, {"annotator": "b", "bias": [False, None]}]
    add_articles(
        [0.5, 0.5], annotations=votes, labels={"bias": [True, False]}, desk={"city": [1, 2.5]}, date="2026-01-02"
    )
    add_articles(None, annotations=votes)
    add_articles(None, labels={"leaning": "left"})
    before, copy = list(export(project)), create_project("Copy")
    assert [document.labels.bias for document in before] == [[True, False], [None, True], [None, None]]
    import_paths(copy, [write("export.jsonl", b"".join(write_jsonl(before)))])
    assert list(export(copy)) == [replace(document, prediction=None) for document in before]


def test_markup_in_an_article_stays_text(member, add_articles):
    markup = "</script><img src=x>"
    [article] = add_articles(None, title=markup, text=markup, source=markup)
    admin = member("admin")
    for page in ("articles/", f"articles/{article.pk}/", "annotate/"):
        text = admin.get(f"/projects/harbour-news/{page}", follow=True).text
        assert "&lt;img src=x&gt;" in text
        assert "<img" not in text


@pytest.mark.parametrize("route", [f"{API}/articles/", f"{API}/export/", "/projects/harbour-news/articles/"])
def test_queries_do_not_grow_with_the_articles(member, add_articles, route):
    admin, counts = member("admin"), []
    for more in (1, 20):
        add_articles(*[[0.5, 0.5]] * more, labels={"bias": [True, False]})
        with CaptureQueriesContext(connection) as queries:
            assert b"Article 0" in admin.get(route).getvalue()
        counts.append(len(queries))
    assert counts[0] == counts[1]
