"""The kinds of file beyond CSV and JSON, and other tools' labels."""

import datetime
import gzip
import json

import openpyxl
import pyarrow.parquet
import pytest

from slantlab_annotations.formats import text
from slantlab_annotations.formats.parsers import objects
from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.formats.reading import Choices, Reading
from slantlab_ml.errors import SlantlabError
from tests.formats.test_read import CLEAN, TEXT, read, refusal
from tests.samples import jsonl

DAY = datetime.date(2026, 3, 14)
STORY = "The harbour council met on Tuesday and voted to keep the ferry running through the winter months. " * 4


def test_a_workbook_reads_like_its_csv(write, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("Articles")
    for row in (
        ["March"],
        [],
        ["Title", "Text", "Outlet", "Date", "Desk"],
        [],
        ["Ferry", TEXT.replace("\n", "_x000D_\n"), "Courier", DAY, "city"],
    ):
        sheet.append(row)
    book.save(tmp_path / "a.XLSX")
    assert read(tmp_path / "a.XLSX") == read(write("a.csv", CLEAN))


def test_parquet_and_gzip_read_like_the_csv(write, tmp_path):
    row = {"Title": "Ferry", "Text": TEXT, "Outlet": "Courier", "Date": DAY, "Desk": "city"}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "a.parquet")
    assert (
        read(tmp_path / "a.parquet")
        == read(write("a.csv.gz", gzip.compress(CLEAN.encode())))
        == read(write("a.csv", CLEAN))
    )


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.gz", "a.rss", "a.docx", "a.pdf", "a.warc"])
def test_a_damaged_file_is_named(write, name):
    assert name in refusal(write(name, "Not what its name says."))


def test_a_gzip_bomb_is_refused_early(write):
    assert "unpacks to over" in refusal(write("a.txt.gz", gzip.compress(b"a" * 10**7) * 100))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_encoding_is_found_far_down_a_file_and_across_blocks(write, monkeypatch, encoding):
    monkeypatch.setattr(text, "_SAMPLE", 256)
    for padding in range(4):
        lines = ["text", *["Plain" + "." * padding] * 90, *["“The café has shut,” she said."] * 90]
        assert [found.text for found in read(write("a.csv", "\n".join(lines), encoding))] == lines[1:]


def test_a_large_array_is_streamed_to_the_same_result(write, monkeypatch):
    path = write("a.json", json.dumps([{"text": TEXT, "score": 0.5}] * 3, indent=1))
    whole = read(path)
    monkeypatch.setattr(objects, "_READ_WHOLE", 0)
    assert read(path) == whole
    assert "item 2: not valid JSON" in refusal(write("b.json", '[{"text": "A."}, {"text"]'))


@pytest.mark.parametrize("indent", [None, 2])
def test_an_apis_envelope_gives_its_whole_articles_only(write, indent):
    items = [
        {"source": {"id": None, "name": "Courier"}, "content": body}
        for body in (TEXT, None, "[Removed]", "It… [+90 chars]")
    ]
    found = read_documents(
        [write("a.json", json.dumps({"status": "ok", "articles": items}, indent=indent))], reading := Reading()
    )
    assert ([(d.source, d.text) for d in found], reading.notes.counts) == (
        [("Courier", TEXT)],
        {"empty": 2, "cut off": 1},
    )


def test_a_saved_page_loses_its_menus(write):
    page = f"""<html><head><title>Ferry stays</title><meta property="og:site_name" content="Courier">
    <meta property="article:published_time" content="2026-03-14T08:00:00Z"></head><body><nav><a href="/">Home</a></nav>
    <article><h1>Ferry stays</h1><p>{STORY}</p>
    <p>The café <a href="/b">stays open</a> too, its owner said later.</p></article></body></html>"""
    [found] = read(write("a.html", page, "cp1252"))
    assert (found.title, found.source, found.date) == ("Ferry stays", "Courier", DAY)
    assert found.text == f"{STORY.strip()}\n\nThe café stays open too, its owner said later."


@pytest.mark.parametrize(
    "feed",
    [
        '<rss xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel><title>Courier</title>'
        "<item><title>Café</title>"
        "<pubDate>Sat, 14 Mar 2026 23:30:00 -0500</pubDate>"
        "<content:encoded><![CDATA[<p>One &amp; two.</p><p>Three.</p>]]>"
        "</content:encoded></item><item><description>It began […]</description></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><title>Courier</title>'
        "<entry><title>Café</title><updated>2026-03-14T23:30:00-05:00"
        '</updated><content type="html">&lt;p&gt;One &amp;amp; two.&lt;/p&gt;Three.</content></entry></feed>',
    ],
    ids=["rss", "atom"],
)
def test_a_feed_in_an_undeclared_encoding(write, feed):
    [found] = read_documents([write("a.xml", feed, "cp1252")])
    assert (found.title, found.source, found.date, found.text) == ("Café", "Courier", DAY, "One & two.\n\nThree.")


@pytest.mark.parametrize(
    ("opening", "article"),
    [
        (
            "Download Request\n\n",
            "   1 of 2 DOCUMENTS\n\n   Courier\n\n   March 14, 2026 Saturday\n\nFerry\n\nLENGTH: 6 words\n\n"
            "HARBOUR: It\nsailed.\n\nIt came back.\n\nLOAD-DATE: March 15, 2026\n\n   Copyright 2026\n\n",
        ),
        (
            "",
            "Ferry\nCourier\nMarch 14, 2026 Saturday\nCopyright 2026\nLength: 6 words\nBody\n"
            "HARBOUR: It sailed.\nIt came back.\n"
            "Load-Date: March 15, 2026\nEnd of Document\n",
        ),
    ],
    ids=["numbered", "ended"],
)
def test_a_nexis_export_is_many_articles(write, opening, article):
    found = read(write("a.TXT", (opening + article * 2).replace("\n", "\r\n"), "utf-8-sig"))
    assert [(d.title, d.source, d.date, d.text, d.meta["length"]) for d in found] == [
        ("Ferry", "Courier", DAY, "HARBOUR: It sailed.\n\nIt came back.", "6 words")
    ] * 2


EMOJI = "😀 Talks failed. Drivers struck."


def peer_file(write, tool, shift):
    """One loaded word, two events with a cause between them, and a name. `shift` 1 counts as a browser does."""
    spans = [(2, 7, "LOADED"), (8, 14, "event"), (24, 30, "Event"), (16, 23, "PER")]
    if tool == "brat":
        lines = [f"T{n}\t{label} {a} {b}\t{EMOJI[a:b]}" for n, (a, b, label) in enumerate(spans)]
        write("a.ann", "\n".join([*lines, "R1\tCauses Arg1:T1 Arg2:T2"]))
        return write("a.txt", EMOJI)
    if tool == "doccano":
        entities = [
            {"id": n, "label": label, "start_offset": a + shift, "end_offset": b + shift}
            for n, (a, b, label) in enumerate(spans)
        ]
        return write(
            "ada.jsonl",
            jsonl({"text": EMOJI, "entities": entities, "relations": [{"from_id": 1, "to_id": 2, "type": "causes"}]}),
        )
    result = [
        {
            "id": str(n),
            "type": "labels",
            "value": {"start": a + shift, "end": b + shift, "text": EMOJI[a:b], "labels": [label]},
        }
        for n, (a, b, label) in enumerate(spans)
    ]
    result.append({"type": "relation", "from_id": "2", "to_id": "1", "direction": "left", "labels": ["causes"]})
    made = [
        {"completed_by": {"email": "ada"}, "result": result},
        {"completed_by": 2, "was_cancelled": True, "result": result},
    ]
    return write(
        "a.json", json.dumps([{"data": {"text": EMOJI}, "annotations": made, "predictions": [{"result": result}]}])
    )


@pytest.mark.parametrize(
    ("tool", "shift"), [("brat", 0), ("doccano", 0), ("doccano", 1), ("label studio", 0), ("label studio", 1)]
)
def test_another_tools_labels_are_mapped_or_reported(write, tool, shift):
    path = peer_file(write, tool, shift)
    [found] = read_documents([path], reading := Reading(Choices(labels={"LOADED": "lexical"})))
    [made] = found.annotations
    assert (made.annotator, made.bias, reading.notes.unknown_labels) == (
        path.parent.name if tool == "brat" else "ada",
        [True, False],
        {"PER": 2 if tool == "label studio" else 1},  # its prediction has one too
    )
    assert [(found.quote(span), span.type) for span in made.biased_spans] == [("Talks", "lexical")]
    assert [
        (found.quote(made.events[e.source]), e.type, found.quote(made.events[e.target])) for e in made.relations
    ] == [("failed", "causes", "struck")]


def test_a_choice_that_fits_nothing_is_refused(write):
    for choices, message in [
        (Choices(columns={"title": "Heading"}), "No file has a column called 'Heading'"),
        (Choices(columns={"colour": "Title"}), "There is no field or variable called 'colour'"),
        (Choices(labels={"A": "wicked"}), "cannot mean 'wicked'"),
    ]:
        with pytest.raises(SlantlabError, match=message):
            list(read_documents([write("a.csv", CLEAN)], Reading(choices)))
