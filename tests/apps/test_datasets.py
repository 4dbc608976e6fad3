import hashlib
import io
import json
import zipfile

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from slantlab_annotations.articles.columns import sizes_by
from slantlab_annotations.formats.writers.jsonl import write_jsonl
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.projects.setup import create_project
from tests.apps.conftest import API, PAGES, configure, documents, run_jobs


def snapshot(client, **options):
    made = client.call("POST", "snapshots/", **options).json()
    run_jobs("snapshot")
    content = client.get(f"{API}snapshots/{made['id']}/file/").getvalue()
    assert hashlib.sha256(content).hexdigest() == client.read(f"snapshots/{made['id']}/")["checksum"]
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_an_export_imports_as_it_was(project, member, write, add_articles):
    votes = [{"annotator": "a", "bias": [True, True], "untouched": [1]}, {"annotator": "b", "bias": [False, None]}]
    add_articles([0.5, 0.5])
    member("annotator").label(True, None, accept_suggestions=True, quoted=[True, None])
    add_articles(
        [0.5, 0.5], annotations=votes, labels={"bias": [True, False]}, desk={"city": [1, 2.5]}, date="2026-01-02"
    )
    add_articles(None, annotations=votes)
    add_articles(None, labels={"leaning": "left"})
    before, copy = documents(project), create_project("Copy")
    assert [document.labels.bias for document in before] == [[True, False], [True, False], [None, True], [None, None]]
    file = write("export.jsonl", b"".join(write_jsonl(before)))
    import_paths(copy, [file])
    assert documents(copy) == before
    assert import_paths(project, [file]).report["annotations"] == 0


def test_an_outlets_spellings_become_one_and_its_articles_stay_the_same_ones(project, add_articles, write):
    names = ["Café Times", "Café Times", "CAFE\u0301\u00a0TIMES", "café  times.", "Cafe Post"]
    add_articles(*[None] * 5, source=names.__getitem__)
    exported = documents(project)
    assert [document.source for document in exported] == [*["Café Times"] * 4, "Cafe Post"]
    assert [document.meta.get("source_as_imported") for document in exported] == [None, None, *names[2:4], None]
    assert import_paths(project, [write("export.jsonl", b"".join(write_jsonl(exported)))]).report["added"] == 0


def test_common_and_rare_words_are_found_in_this_project_only(member, add_articles, write):
    import_paths(create_project("Other"), [write("other.txt", "A walrus took the ferry.")])
    add_articles(*[None] * 6, text=lambda n: f"Ferry {n} left." + " A walrus came." * (n == 4))
    run_jobs("grouping", "search")
    reader = member("reader")
    for words, titles in (("ferry", "012345"), ("walrus", "4"), ("-walrus", "01235"), ("the", ""), ("'\\ & (", "")):
        assert "".join(row["title"][-1] for row in reader.read("articles/", q=words)["results"]) == titles


@pytest.mark.parametrize("column", ["kind", "story", "source", "year", "quarter", "month"])
def test_a_filter_by_value_finds_the_articles_of_that_group_however_rare(project, member, add_articles, column):
    kinds = [*["city"] * 5, "7", 7, 7.0, 1e-7, 1e30, True, "true", None, [1, "a"], {"a": 1}, "[1", "é" * 600]
    days = [*["2025-12-31"] * 5, "2026-01-01", "2026-12-31", "0001-01-01", *[None] * 9]
    names = [*["Lantern"] * 5, "Beacon", *[""] * 11]
    fields = {"kind": kinds, "date": days, "story": names, "source": names}
    add_articles(*[None] * len(kinds), **{name: values.__getitem__ for name, values in fields.items()})
    reader, absent = member("reader"), dict.fromkeys(["absent", "1999", "0000", "1e999", "null"], 0)
    for value, size in (sizes_by(project, column) | absent).items():
        assert len(reader.read("articles/", column=column, value=value)["results"]) == size, value


@pytest.mark.parametrize("few", [1, 500])
def test_scores_filter_alike_whether_few_or_many_match(member, add_articles, monkeypatch, few):
    monkeypatch.setattr("slantlab_annotations.datasets.filters._FEW", few)
    add_articles([0.0, 0.0], [0.5, 0.5], [1.0, 1.0], None)
    reader = member("reader")
    for query, titles in (
        ({"max_score": 0}, "0"),
        ({"min_score": 0}, "012"),
        ({"min_score": 0.5, "max_score": 0.9}, "1"),
    ):
        assert "".join(row["title"][-1] for row in reader.read("articles/", **query)["results"]) == titles


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ({"q": "ferries"}, "1"),
        ({"q": '"talks failed" -ferry'}, "02"),
        ({"source": "Lantern"}, "2"),
        ({"since": "2026-01-02", "until": "2026-01-02"}, "1"),
        ({"until": "2026-01-01"}, "0"),
        ({"status": "unlabelled"}, "1"),
        ({"status": "disputed"}, "2"),
        ({"label": "biased"}, "0"),
        ({"label": "left"}, "0"),
        ({"min_score": "0.3", "order": "-score"}, "10"),
        ({"order": "-date"}, "102"),
        ({"column": "desk__'", "value": "city"}, "0"),
        ({"column": "month", "value": ""}, "2"),
    ],
)
def test_the_browsers_filters_page_by_page(member, add_articles, query, titles):
    add_articles(
        [0.4, 0.4], date="2026-01-01", labels={"bias": [True, False], "leaning": "left"}, **{"desk__'": "city"}
    )
    add_articles([0.9, 0.9], date="2026-01-02", text="Talks failed. Drivers struck the ferry.")
    add_articles(None, source="Lantern", annotations=[{"bias": [label, False]} for label in (True, False)])
    run_jobs("grouping", "search")
    reader, found = member("reader"), ""
    page = reader.read("articles/", limit=1, **query)
    while True:
        found += "".join(row["title"][-1] for row in page["results"])
        if not page["next"]:
            break
        page = reader.get(page["next"]).json()
    assert found == titles


@pytest.mark.parametrize(
    "query", [{"colour": "red"}, {"order": "text"}, {"since": "soon"}, {"cursor": "x"}, {"column": "none"}]
)
def test_only_declared_filters_are_taken(member, query):
    assert member("reader").get(f"{API}articles/", query).status_code == 400


def test_a_snapshot_never_changes_and_has_its_card(project, member, add_articles):
    configure(project, overlap_share=1, blind_share=1, licence="CC BY 4.0")
    add_articles(*[None] * 3, url="https://example.org/a")
    admin, reader = member("admin"), member("reader")
    admin.label(True, False)
    member("annotator", "ada").label(False, False)
    files = snapshot(reader, name="First", status="labelled", text=False)
    assert not any(word in files["articles.jsonl"] for word in ("Talks", "ada", "admin"))
    for fact in (
        "CC BY 4.0",
        "| Articles | 1 |",
        "| Unresolved ties | 1 |",
        "Of 2 annotations, 2 were made without",
        "What counts as biased",
        "Too little data",
    ):
        assert fact in files["README.md"]
    admin.label(True, True)
    assert reader.call("POST", "snapshots/", name="First").status_code == 409
    assert reader.call("POST", "snapshots/", name="Named", annotators="names").status_code == 403
    assert '"annotator":"ada"' in snapshot(admin, name="Named", annotators="names")["articles.jsonl"]
    assert [row["name"] for row in reader.read("snapshots/")["results"]] == ["First"]
    resolved = snapshot(reader, name="Resolved", annotators="none")
    assert ("annotator-" in resolved["articles.jsonl"], "Of 3 annotations" in resolved["README.md"]) == (False, True)


def test_markup_in_an_article_stays_text(member, add_articles):
    markup = "</script><img src=x>"
    [article] = add_articles(None, title=markup, text=markup, source=markup, labels={"bias": [True]})
    admin = member("admin")
    admin.call("POST", "guidelines/", text=f"{markup} [a](javascript:alert(1))")
    pages = (
        "articles/",
        f"articles/{article.pk}/",
        "findings/?by=source",
        "findings/sentences/",
        "outlets/",
        "guidelines/",
        "audit/",
    )
    for page in (*pages, f"review/{article.pk}/", "annotate/", "work/"):
        text = admin.get(PAGES + page, follow=True).text
        assert ("<img" in text, 'href="javascript' in text) == (False, False), page


@pytest.mark.parametrize(
    "route",
    [
        f"{API}articles/",
        f"{API}export/",
        f"{API}threads/",
        f"{API}findings/sentences/",
        *(PAGES + page for page in ("", "articles/", "work/", "findings/?by=source", "imports/", "inbox/")),
    ],
)
def test_queries_do_not_grow_with_the_data(member, add_articles, route):
    admin, counts = member("admin"), []
    for more in (2, 9):
        for _ in add_articles(*[[0.5, 0.5]] * more, labels={"bias": [True, False]}, source=str):
            admin.call("POST", f"assignments/{admin.label(True, True)['id']}/comments/", text="A note")
        admin.get(route)
        with CaptureQueriesContext(connection) as queries:
            assert len(admin.get(route).getvalue()) > 300
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("common", [1, 99])
def test_search_finds_every_word_as_people_type_it(member, add_articles, monkeypatch, common):
    monkeypatch.setattr("slantlab_annotations.articles.search._COMMON", common)
    texts = [
        "They voted against Okafor. The WHO agreed.",
        "They voted for Okafor’s plan—“reckless”, said\u00a0Émile.",
        "Ferries and/or <b>buses</b> serve well-known ports at 9:30.",
        "The harbour " * 9000 + "stood against the wall.",
    ]
    add_articles(*[None] * 4, text=texts.__getitem__)
    run_jobs("grouping", "search")
    reader = member("reader")
    for words, titles in {
        '"against Okafor"': "0",
        "“for Okafor”": "1",
        "WHO": "0",
        "okafor": "01",
        "reckless plans émile": "1",
        "Okafor's": "1",
        "ferry b serving": "2",
        "known well-known 9:30": "2",
        "okafor -against": "1",
        'who or "the wall"': "03",
        '-"against the wall" against': "0",
        '"the against"': "",
        "-" * 33: "",
        "-" * 400 + "who": "123",
        "or or " * 80: "",
        "a " * 250: "",
    }.items():
        assert "".join(row["title"][-1] for row in reader.read("articles/", q=words)["results"]) == titles, words
    assert "<h1>2 of 4 articles</h1>" in reader.get(f"{PAGES}articles/?q=okafor").text
    assert "<h1>4 articles</h1>" in reader.get(f"{PAGES}articles/?order=-date").text


def test_an_export_by_words_does_not_wait_for_a_worker(project, add_articles):
    add_articles(None, None)
    assert [document.title for document in documents(project, q="dock1")] == ["Article 1"]


def test_the_export_pages_download_follows_its_choices(member, add_articles):
    add_articles([0.5, 0.5], [0.5, 0.5], source=lambda n: "AB"[n])
    member("annotator").label(True, False)
    reader = member("reader")
    assert f"{API}export/" not in reader.get(f"{PAGES}datasets/").text
    choices = {"name": "For Jo", "format": "jsonl", "annotators": "none", "text": "false", "source": "A"}
    response = reader.post(f"{PAGES}do/download/", choices)
    [line] = map(json.loads, response.getvalue().splitlines())
    assert (line["text"], line["annotations"], line["labels"]["bias"]) == ("", [], [True, False])
    assert "harbour-news-for-jo-articles.jsonl" in response["Content-Disposition"]
    assert reader.post(f"{PAGES}do/download/", {"annotators": "names"}).status_code == 403
