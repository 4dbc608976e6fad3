import io
import zipfile
from collections import Counter

import pytest
from django.core.files.storage import storages
from django.core.files.uploadedfile import SimpleUploadedFile

from slantlab_annotations.datasets.snapshots import read_training_set, take_training_set
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.indexing.jobs import regroup
from slantlab_annotations.predictions.models import Prediction
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import silent
from tests.apps.conftest import API, configure, documents, run_jobs, text_of
from tests.samples import basil_files, jsonl


def upload(client, files, **fields):
    """The import's state once the workers are done with it."""
    sent = client.post(
        f"{API}imports/", {"file": [SimpleUploadedFile(*file) for file in files.items()], **fields}
    ).json()
    try:
        run_jobs("import", "grouping")
    except SlantlabError:
        assert client.read(f"imports/{sent['id']}/")["job"]["status"] == "failed"
    return client.read(f"imports/{sent['id']}/")


def test_importing_twice_adds_nothing(member):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in basil_files().items():
            archive.writestr(name, content)
    admin, files = member("admin"), {"basil.zip": packed.getvalue(), "a.csv": b"id,text\n1,\n2,One.\n3,One."}
    first, second = (upload(admin, files) for _ in range(2))
    assert (first["report"]["added"], first["report"]["annotations"]) == (4, 3)
    assert first["report"]["notes"]["examples"]["already there"] == ["a.csv, line 4"]
    assert (second["report"]["added"], second["report"]["annotations"]) == (0, 0)
    assert second["report"]["notes"]["counts"] == {"already there": 5, "empty": 1}
    assert not storages["uploads"].exists(f"{first['id']}/0")


def test_the_report_names_each_row_that_was_odd(member, demo):
    rows = [demo[0].text, "It began… [+2100 chars]", "El consejo aprobó ayer los presupuestos para el próximo año."]
    rows += [
        demo[0].text.replace("the", "a", 2),
        "word " * 200_001,
        "It was in the cell. " * 16_000,
        "Nul \0 and \ud800.",
    ]
    report = upload(member("admin"), {"a.jsonl": jsonl(*({"text": text} for text in rows)).encode()})["report"]
    assert report["added"] == 5
    assert {kind: [note.split(":")[0] for note in notes] for kind, notes in report["notes"]["examples"].items()} == {
        "cut off": ["a.jsonl, line 2"],
        "not English": ["a.jsonl, line 3"],
        "near-duplicate": ["a.jsonl, line 4"],
        "refused": ["a.jsonl, line 5"],
    }


def test_a_bad_line_in_the_last_file_imports_nothing(project, member):
    good = jsonl(*({"text": f"Item {number}."} for number in range(600))).encode()
    state = upload(member("admin"), {"good.jsonl": good, "bad.jsonl": b'{"text": "A."}\n{'})
    assert state["job"]["outcome"].startswith("bad.jsonl, line 2: not valid JSON")
    assert (project.articles.count(), state["report"]) == (0, None)


def test_a_preview_shows_the_columns_to_choose_from(project, member):
    admin = member("admin")
    waiting = upload(admin, {"a.csv": b"Words,Side,When\nIt rained.,Left,01/02/2026"}, start="false")
    route = f"imports/{waiting['id']}/"
    found = admin.read(f"{route}preview/")
    assert (found["columns"], "no field holds" in found["problem"]) == (["Words", "Side", "When"], True)
    admin.call("PUT", route, columns={"text": "Words", "leaning": "Side", "date": "When"}, dates="day-first")
    run_jobs("import")
    assert [(d.text, d.labels.leaning, str(d.date)) for d in documents(project)] == [
        ("It rained.", "left", "2026-02-01")
    ]
    assert admin.call("PUT", route).status_code == 409


def test_brats_two_files_are_one_article(project, member):
    files = {"a.ann": b"T1\tLoaded 6 12\tfailed\n", "a.txt": b"Talks failed. It rained."}
    upload(member("admin"), files, **{"labels.Loaded": "lexical"})
    assert [d.labels.bias for d in documents(project)] == [[True, False]]


def test_labels_join_an_article_that_is_already_there_if_they_fit(project, write):
    import_paths(project, [write("a.txt", "One. Two.")])
    rows = ({"text": "One. Two.", "labels": {"bias": [label, False]}} for label in (True, False))
    assert import_paths(project, [write("b.jsonl", jsonl(*rows))]).report["notes"]["counts"]["refused"] == 1
    other = {"text": "One. Two.", "sentences": [{"start": 0, "end": 9}], "labels": {"bias": [False]}}
    with pytest.raises(SlantlabError, match="other sentence boundaries"):
        import_paths(project, [write("c.jsonl", jsonl(other))])
    assert [document.labels.bias for document in documents(project)] == [[True, False]]


def test_an_imported_prediction_is_neither_a_label_nor_a_suggestion(project, member, add_articles):
    add_articles(None, prediction={"bias": [0.9, 0.1], "model": "theirs"})
    [document] = documents(project)
    assert (document.prediction.model, document.labels, member("annotator").take()["prediction"]) == (
        "theirs",
        None,
        None,
    )


def test_held_out_parts_keep_stories_and_copies_whole_as_the_project_grows(project, add_articles, demo):
    configure(project, held_out_share=0.4)
    add_articles(*[None] * 60, story=lambda n: f"story {n // 3}")
    before = {d.title: d.part for d in documents(project)}
    assert Counter(before.values()) == {"train": 36, "dev": 12, "test": 12}
    add_articles(*[None] * 20, story=lambda n: f"story {n - 60}")
    add_articles(*[None] * 30, text=lambda n: f"{demo[n % 5].text} Filed {n}.")
    after = documents(project)
    assert {d.title: d.part for d in after[:60]} == before
    assert len({(d.story or d.text[:40], d.part) for d in after}) == 25
    assert Counter(d.part == "train" for d in after[80:]) == {True: 18, False: 12}


def test_an_outlets_repeated_line_is_not_content_until_an_admin_says_so(project, member, add_articles, demo, starter):
    def text(n):
        return f"{demo[n % 6].text}\n\nStory Continued Below\n\nThe end of number {n} came."

    add_articles(*[None] * 6, text=text, source="Courier")
    add_articles(*[None] * 6, text=lambda n: text(0), source="Wire")  # copies of one story repeat every line
    admin, (first, *_, copy) = member("admin"), documents(project)
    assert ([first.quote(first.sentences[i]) for i in first.not_content], copy.not_content) == (
        ["Story Continued Below"],
        [],
    )
    assert starter.analyze(first).bias[-2] == 0
    assert member("annotator").take()["not_content"] == first.not_content
    [line] = admin.read("furniture/")["results"]
    admin.call("PATCH", f"furniture/{line['id']}/", is_content=True)
    regroup(project, silent)
    assert documents(project)[0].not_content == []


def test_outlets_merge_and_details_are_corrected_without_importing_twice(project, member, add_articles, tmp_path):
    first, _ = add_articles(
        [0.5, 0.5], [0.5, 0.5], source=lambda n: ("Courier - News", "Courier")[n], desk="city", page=3
    )
    admin = member("admin")
    assert admin.call("POST", "outlets/merge/", sources=["Courier - News"], into="Courier").json() == {"articles": 1}
    admin.call("PATCH", f"articles/{first.pk}/", title="New", date="2026-03-01", meta={"desk": None, "page": "3"})
    document = documents(project)[0]
    assert (document.title, str(document.date), document.meta) == (
        "New",
        "2026-03-01",
        {"page": 3, "source_as_imported": "Courier - News"},
    )
    assert (admin.read("outlets/"), Prediction.objects.count()) == ({"Courier": 2}, 1)
    assert import_paths(project, [tmp_path / "articles.jsonl"]).report["added"] == 0


def test_a_held_out_article_whose_group_meets_a_training_one_neither_trains_nor_scores(project, add_articles, demo):
    given = {"sentences": [{"start": 0, "end": 13}], "labels": {"bias": [True]}}
    add_articles(
        *[None] * 4, text=lambda n: demo[n].text, story=str, part=["train", "test", "dev", "test"].__getitem__, **given
    )
    add_articles(None, text=f"{demo[1].text} Filed late.", story="0")
    add_articles(None, text=f"{demo[3].text} Filed late.", story="2")
    regroup(project, silent)
    assert [document.part for document in documents(project)] == ["train", "aside", "dev", "aside", "train", "dev"]
    assert [d.title for d in read_training_set(take_training_set(project))] == ["Article 0", "Article 2"]
    assert (documents(project, part="test"), project.articles.filter(part_given=False).count()) == ([], 0)


def test_labels_that_come_after_their_article_send_it_to_the_back_of_the_queue(project, member, add_articles, write):
    add_articles(None, None)
    labelled = {"title": "Article 0", "text": text_of(0), "labels": {"bias": [True, False]}}
    import_paths(project, [write("labels.jsonl", jsonl(labelled))])
    assert member("annotator").take()["title"] == "Article 1"
