"""Tables and JSON as R, pandas, Stata, Excel and news APIs write them."""

import datetime
import json

import pandas
import pytest

from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.formats.reading import Choices, Reading
from slantlab_ml.errors import SlantlabError
from tests.formats.test_read import read, refusal
from tests.samples import jsonl

DAY = datetime.date(2026, 3, 14)
ROWS = [("Pier", "It shut.", DAY), ("Café", '"Never," she said in C:\\town.', DAY)]


def noted(path, **choices):
    reading = Reading(Choices(**choices))
    return list(read_documents([path], reading)), reading.notes


def rows_in(found):
    return [(document.title, document.text, document.date) for document in found]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("r.tsv", '"title"\t"text"\t"date"\n"1"\t"Pier"\t"It shut."\t{0}\n"2"\t"Café"\t"\\"Never,\\" {1}"\t{0}\n'),
        ("r.txt", '"title" "text" "date"\n"1" "Pier" "It shut." {0}\n"2" "Café" "\\"Never,\\" {1}" {0}\n'),
        ("stata.tsv", 'title\ttext\tdate\nPier\tIt shut.\t14mar2026\nCafé\t"Never," {1}\t14mar2026\n'),
        ("excel.txt", 'title\ttext\tdate\nPier\tIt shut.\t{0}\nCafé\t"""Never,"" {1}"\t14. März 2026\n'),
    ],
)
def test_quotation_marks_and_row_names(write, name, saved):
    assert rows_in(read(write(name, saved.format(DAY, "she said in C:\\town.")))) == ROWS


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
def test_every_way_that_pandas_writes_json(write, orient):
    frame = pandas.DataFrame(ROWS, columns=["title", "text", "date"])
    assert rows_in(read(write("a.json", frame.to_json(orient=orient, date_format="iso")))) == ROWS


def test_rs_missing_values_are_missing_but_a_country_stays(write):
    table = '"","title","source","story","country","text"\n"1",NA,NA,NA,"NA","It shut."\n"2","Pier",NA,NA,NA,NA\n'
    [found], notes = noted(write("a.csv", table))
    assert (found.title, found.source, found.story, found.meta["country"]) == ("", "", "", "NA")
    assert notes.counts == {"empty": 1}


@pytest.mark.parametrize(("number", "style"), [(20526, "r"), (24179, "stata"), (46095, "excel")])
def test_day_numbers(write, number, style):
    path = write("a.csv", f"text,date\nIt shut.,{number}\n")
    assert noted(path, dates=style)[0][0].date == DAY
    assert noted(path)[1].counts == ({} if style == "excel" else {"day numbers": 1})


def test_a_year_of_two_digits_is_not_in_the_future(write):
    found = read(write("a.csv", "text,date\nA.,14-Mar-61\nB.,14-Mar-26\nC.,14 March 2061\n"))
    assert [document.date.year for document in found] == [1961, 2026, 2061]


def test_what_excel_spoilt_and_a_bare_link_are_left_out(write):
    rows = ["#NAME?", "a" * 32_767, "https://example.org/a", "It began... [210 chars]", "It shut."]
    found, notes = noted(write("a.csv", "\n".join(["text", *rows])))
    assert ([document.text for document in found], notes.counts) == (["It shut."], {"refused": 2, "cut off": 2})


@pytest.mark.parametrize("title", ["Pier study", "Pier study, March", "Pier study;;;"])
def test_a_title_above_unfamiliar_columns_leaves_them_to_choose_from(write, title):
    path = write("a.csv", f"{title}\n\nKopf;Wortlaut;Blatt\nPier;It shut, at last.;Lantern\n")
    assert "(found: Kopf, Wortlaut, Blatt)" in refusal(path)
    assert noted(path, columns={"text": "Wortlaut"})[0][0].text == "It shut, at last."


@pytest.mark.parametrize(
    "answer",
    [
        {
            "response": {
                "results": [{"webTitle": "Pier", "webPublicationDate": f"{DAY}", "fields": {"bodyText": "It shut."}}]
            }
        },
        {
            "hits": {"hits": [{"_source": {"headline": "Pier", "date": f"{DAY}", "body": "It shut."}}]},
            "tags": [{"a": 1}],
        },
        [{"title": {"rendered": "Pier"}, "date": f"{DAY}T09:00:00", "content": {"rendered": "It shut."}}],
        {"response": {"docs": [{"headline": {"main": "Pier"}, "pub_date": f"{DAY}", "lead_paragraph": "It shut."}]}},
    ],
)
def test_an_apis_nested_answer(write, answer):
    found, notes = noted(write("a.json", json.dumps(answer, indent=1)))
    assert rows_in(found) == ROWS[:1]
    assert notes.counts == ({"summary only": 1} if "lead_paragraph" in str(answer) else {})


def test_html_in_a_text_becomes_text_unless_offsets_point_into_it(write):
    page = "<p>Fish &amp; chips.</p><script>x()</script><p>It <a href='/a'>shut</a>.</p>"
    kept = [{"text": page, "label": [[3, 7, "biased"]]}, {"text": "If a <b and c > d, AT&T wins."}]
    found, notes = noted(write("a.jsonl", jsonl({"text": page}, {"text": "It&#8217;s shut."}, *kept)))
    assert [own.text for own in found] == ["Fish & chips.\n\nIt shut.", "It’s shut.", *(own["text"] for own in kept)]
    assert notes.counts == {"HTML made text": 1}


@pytest.mark.parametrize(
    ("encoding", "name", "text"),
    [
        ("cp1252", "Windows-1252", "The señor paid £5 – a lot."),
        ("cp1250", "Windows-1250", "Rada zamknęła molo w środę. Pasażerowie są oburzeni, a miasto podniosło opłaty."),
        ("cp1251", "Windows-1251", "Правление порта закрыло старый причал. Моряки очень недовольны."),
        ("mac_roman", "Mac Roman", "The board’s café has shut — “a sad day,” she said."),
        ("gb18030", "GB18030", "港务局关闭了旧码头。水手们表示不满。"),
        ("cp932", "Shift_JIS", "港の理事会は古い桟橋を閉鎖した。船員は不満だ。"),
    ],
)
def test_a_guessed_encoding_is_named_and_a_chosen_one_is_not(write, encoding, name, text):
    path = write("a.txt", text, encoding)
    [found], notes = noted(path)
    assert (found.text, f"read as {name}." in notes.examples["encoding guessed"][0]) == (text, True)
    [found], notes = noted(path, encoding=name)
    assert (found.text, notes.counts) == (text, {})


def test_a_declared_encoding_holds_unless_the_page_was_saved_again_as_utf_8(write):
    feed = "<?xml version='1.0' encoding='ISO-8859-2'?><feed xmlns='http://www.w3.org/2005/Atom'>"
    feed += "<entry><content>Łódź won.</content></entry></feed>"
    assert [read(write("a.xml", feed, own))[0].text for own in ("iso-8859-2", "utf-8")] == ["Łódź won."] * 2


def test_a_stray_byte_and_a_wrong_encoding_are_named(write):
    path = write("a.csv", "text\nThe board’s vote.\n".encode() + b"The caf\xe9.\n")
    assert "line 3: not text in UTF-8" in refusal(path)
    for name in ("klingon", "base64"):
        with pytest.raises(SlantlabError, match="There is no encoding called"):
            noted(path, encoding=name)
