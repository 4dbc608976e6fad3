import datetime
import io
import json
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slantlab_annotations.formats import archives
from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.formats.reading import Reading
from slantlab_annotations.formats.writers.jsonl import write_jsonl
from slantlab_ml.errors import SlantlabError
from tests.samples import basil_files, jsonl

TEXT = "“No,” said the café’s owner; she left.\nThen it rained."
CLEAN = f'Title,Text,Outlet,Date,Desk\nFerry,"{TEXT}",Courier,2026-03-14,city\n'


def read(*paths):
    """Nothing may be reported but a guessed encoding."""
    found = list(read_documents(paths, reading := Reading()))
    assert reading.notes.counts.keys() <= {"encoding guessed"}, reading.notes
    return found


def refusal(*paths):
    with pytest.raises(SlantlabError) as caught:
        list(read_documents(paths))
    return str(caught.value)


def test_a_clean_table(write):
    [found] = read(write("a.csv", CLEAN))
    assert (found.title, found.text, found.source, found.meta) == ("Ferry", TEXT, "Courier", {"Desk": "city"})
    assert found.date == datetime.date(2026, 3, 14)
    assert list(map(found.quote, found.sentences)) == ["“No,” said the café’s owner; she left.", "Then it rained."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f'Title;Text;Outlet;Date;Desk\nFerry;"{TEXT}";Courier;14.03.2026;city\n',
        f'sep=;\nTITLE;TEXT;OUTLET;DATE;Desk;\nFerry;"{TEXT}";Courier;3/14/2026;city;\n',
        f'headline\tFull Text\tsource\tpublishedAt\tDesk\nFerry\t"{TEXT}"\tCourier\t2026-03-14T23:30:00-05:00\tcity',
        "Articles for March,,,,\n\n" + CLEAN + ",,,,\n\n",
        "Text\n" + CLEAN,
    ],
)
def test_a_table_as_people_save_it(write, saved, encoding):
    assert read(write("b.CSV", saved, encoding)) == read(write("a.csv", CLEAN))


@pytest.mark.parametrize(
    "spelling",
    ["14 March 2026", "Mar 14, 2026", "Sat, 14 Mar 2026 08:00:00 GMT", "2026/03/14", "20260314", "14-Mar-26", "46095"],
)
def test_dates(write, spelling):
    [found] = read(write("a.jsonl", jsonl({"text": "A.", "date": spelling})))
    assert found.date == datetime.date(2026, 3, 14)


def test_one_date_settles_the_order_for_the_file(write):
    found = read(write("a.csv", "text,date\nA.,01/02/2026\nB.,13/02/2026\n"))
    assert found[0].date == datetime.date(2026, 2, 1)


@pytest.mark.parametrize("spelling", ["March 2026", "soon"])
def test_a_date_without_a_day_is_kept_and_reported_but_not_invented(write, spelling):
    [found] = read_documents([write("a.csv", f"text,date\nA.,{spelling}\n")], reading := Reading())
    assert (found.date, found.meta, reading.notes.counts) == (None, {"date": spelling}, {"date not understood": 1})


def test_a_single_column_keeps_its_commas(write):
    assert [found.text for found in read(write("a.csv", 'text\nYes, it did.\n"No, never."\n'))] == [
        "Yes, it did.",
        "No, never.",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "A."}\n\n{"text": \n', "a.jsonl, line 3: not valid JSON"),
        ("a.jsonl", '{"text": "A."}\n[1]\n', "a.jsonl, line 2: expected an object"),
        ("a.jsonl", '{"words": "A."}', "a.jsonl, line 1: no field holds the article's text (found: words)"),
        ("a.jsonl", '{"text": 7}', "a.jsonl, line 1: 'text' is not text"),
        ("a.jsonl", "[" * 100_000, "a.jsonl, line 1: values are nested more than 32 deep"),
        ("a.jsonl", '{"text": "A.", "x": ' + "[" * 40 + "]" * 40 + "}", "line 1: values are nested more than 32"),
        ("a.jsonl", jsonl({"text": "A.", "labels": {"bias": [True, True]}}), "2 bias labels for 1 sentences"),
        ("a.jsonl", jsonl({"text": "A.", "sentences": [{"start": 0, "end": 9}]}), "outside the text"),
        ("a.jsonl", jsonl({"text": "A.", "labels": {"bias": ["yes"]}}), "at `$.labels.bias[0]`"),
        ("a.jsonl", jsonl({"text": "a" * 1_000_001}), "the limit is 1,000,000"),
        ("a.csv", "title,url\nFerry,x\n", "a.csv, line 1: no field holds the article's text (found: title, url)"),
        ("a.csv", 'id,text\n1,"A.\nB."\n2,"never closed\n', "a.csv, line 4: a quotation mark is unclosed"),
        ("a.csv", "id,text\n1,Yes, it did.\n", "a.csv, line 2: 3 cells under 2 columns"),
        ("a.csv", "text,date\nA.,01/02/2026\n", "a.csv, line 2: the date '01/02/2026' could be day-first"),
        ("a.csv", "text,text\nA.,B.\n", "two columns are called 'text'"),
        ("a.txt", bytes(range(256)) * 9, "a.txt, line 1: this is not text"),
        ("a.txt", "", "No articles were found"),
        ("a.odt", "x", "a.odt: not a kind of file"),
        ("a.zip", "x", "a.zip: the archive is damaged"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_name_file_and_line(write, name, content, message):
    assert message in refusal(write(name, content))


@pytest.mark.parametrize("ending", ["\r", "\r\n", "\r\r\n"])
def test_line_endings_keep_paragraphs(write, ending):
    assert read(write("a.txt", f"One.{ending}{ending}Two.{ending}"))[0].text == "One.\n\nTwo."


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("content", ['[{"text": "A."},\n{"text": "B."}]', '{"text": "A."}\n{"text": "B."}'])
def test_json_and_jsonl_under_either_name(write, name, content):
    assert [found.text for found in read(write(name, content))] == ["A.", "B."]


def test_rows_without_an_article_are_reported(write):
    skipped = []
    path = write("a.jsonl", jsonl({"text": " "}, {"text": "A."}, {"content": "It began… [+2100 chars]"}))
    assert [found.text for found in read_documents([path], Reading(listener=skipped.append))] == ["A."]
    assert skipped == [f"{path}, line 1: the text is empty", f"{path}, line 3: the text is cut off"]


def test_a_folders_readme_is_no_article(write, tmp_path):
    skipped, readme = [], write("ReadMe.txt", "About these files.")
    write("a.txt", "News.")
    assert [found.text for found in read_documents([tmp_path], Reading(listener=skipped.append))] == ["News."]
    assert skipped == [f"{readme}: a note on the collection, to judge by its name"]


def test_what_postgresql_cannot_store_is_replaced_in_place(write):
    [found] = read(write("a.jsonl", '{"text": "a\\u0000b\\ud800c", "score": NaN}'))
    assert (found.text, found.meta) == ("a\ufffdb\ufffdc", {"score": None})


def test_basil_comes_with_its_sentences_and_labels(write, tmp_path):
    for name, content in basil_files().items():
        write(name, content)
    first, second, _ = read(tmp_path)
    assert first.labels.bias == [False, True, False]
    assert [first.quote(span) for span in first.labels.biased_spans] == ["shameless"]
    assert (first.story, first.id, second.source) == ("story0", "story0_1", "Fox News")


def test_an_archive_is_read_like_a_folder_and_named_in_messages(tmp_path):
    with zipfile.ZipFile(tmp_path / "good.zip", "w") as archive:
        archive.writestr("../../escape.txt", "Inside.")
        archive.writestr("__MACOSX/._escape.txt", "\0")
    assert [found.text for found in read(tmp_path / "good.zip")] == ["Inside."]
    with tarfile.open(tmp_path / "bad.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("news/a.jsonl")
        member.size = 1
        archive.addfile(member, io.BytesIO(b"{"))
    assert f"{tmp_path}/bad.tar.gz/news/a.jsonl, line 1" in refusal(tmp_path / "bad.tar.gz")


def test_an_archive_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_UNPACKED", 100)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", "a" * 101)
    assert "unpacks to over" in refusal(tmp_path / "a.zip")


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(str.strip))
def test_any_text_survives_reading_and_writing(write, text):
    [first] = read(write("a.jsonl", json.dumps({"text": text})))
    written = b"".join(write_jsonl([first]))
    assert first.text == text
    assert len(written.decode().splitlines()) == 1
    assert read(write("b.jsonl", written)) == [first]
