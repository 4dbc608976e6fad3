"""The archives' exports, documents and crawls."""

import gzip
import zipfile

import pytest

from slantlab_annotations.formats import pdf_text
from slantlab_annotations.formats.parsers import documents
from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.formats.reading import Choices, Reading
from tests.formats import exports
from tests.formats.exports import EXPECTED, KINDS, LAYOUTS, PARAGRAPHS
from tests.formats.test_kinds import STORY
from tests.formats.test_read import read, refusal


def fields_of(found):
    return [(d.title, d.source, d.date, d.meta["section"], d.meta["byline"], d.text) for d in found]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_in_every_kind_of_file(write, layout, kind):
    assert fields_of(read(write(f"export.{kind.upper()}", KINDS[kind](list(layout()))))) == EXPECTED


def test_factivas_page_and_xml(write):
    assert fields_of(read(write("a.html", exports.factiva_page()))) == EXPECTED
    assert fields_of(read(write("a.xml", exports.factiva_xml()))) == EXPECTED


def test_an_article_without_a_date_keeps_its_title_and_outlet(write):
    lines = ["Pier", "Lantern", "Correction Appended", "Copyright 2026", "Body", "It shut.", "End of Document"]
    [found] = read_documents([write("a.txt", "\n".join(lines))], reading := Reading())
    assert (found.title, found.source, found.date) == ("Pier", "Lantern", None)
    assert reading.notes.counts == {"date not understood": 1}


@pytest.mark.parametrize("kind", ["txt", "docx", "pdf"])
@pytest.mark.parametrize("heading", [["Headline: Pier"], ["Pier", "412 words"], ["=" * 30, "Pier", "14 March 2026"]])
def test_many_articles_in_an_unknown_layout_never_pass_as_one(write, kind, heading):
    path = write(f"a.{kind}", KINDS[kind]([*heading, *PARAGRAPHS[0]] * 3))
    assert "seems to hold many articles" in refusal(path)
    assert len(list(read_documents([path], Reading(Choices(one_article=True))))) == 1


def test_a_page_of_whole_articles_is_many_but_a_transcript_or_a_live_report_is_one(write):
    page = "".join(f"<article><h2>Day {number}</h2><p>{STORY * 4}</p></article>" for number in range(3))
    assert "seems to hold many articles" in refusal(write("a.html", page))
    for repeated in ("MAYOR: It is shut.\nHOST: Why?\n", "14 March 2026 09:30\nIt is shut.\n", "Source: AP\nA pier.\n"):
        assert len(read(write("a.txt", repeated * 5))) == 1


@pytest.mark.parametrize("kind", ["txt", "docx", "rtf", "pdf"])
def test_a_document_is_one_article_that_keeps_its_files_name(write, kind):
    [found] = read(write(f"pier.{kind}", KINDS[kind](PARAGRAPHS[0])))
    assert (found.text, found.meta) == ("\n\n".join(PARAGRAPHS[0]), {"file": f"pier.{kind}"})


def test_rtf_loses_its_links_targets_and_keeps_its_emoji(write):
    link = r'{\field{\*\fldinst{HYPERLINK "https://example.org/a"}}{\fldrslt{pier}}}'
    [found] = read(write("a.doc", rf"{{\rtf1\ansi The {link} shut \u-10179?\u-8704?.}}"))
    assert found.text == "The pier shut 😀."


def test_what_cannot_be_read_says_what_to_do(write):
    assert "text recognition" in refusal(write("a.pdf", exports.as_pdf([])))
    assert "save a Word document as .docx" in refusal(write("a.doc", b"\xd0\xcf\x11\xe0"))


def test_the_limits_hold_for_documents_and_xml(write, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("word/document.xml", " " * 2000)
    monkeypatch.setattr(documents, "LARGEST_DOCUMENT", 1000)
    assert "unpacks to over" in refusal(tmp_path / "a.docx")
    monkeypatch.setattr(pdf_text, "MOST_SECONDS", 0)
    assert "reading it takes over" in refusal(write("a.pdf", exports.as_pdf(PARAGRAPHS[0])))
    deep = exports.factiva_xml().replace("<byline>", "<byline>" + "<a>" * 5000 + "</a>" * 5000)
    assert "nested too deeply" in refusal(write("a.xml", deep))


def test_xml_reads_no_other_file(write):
    secret = write("secret", "not for the article")
    entity = f'<!DOCTYPE a [<!ENTITY s SYSTEM "{secret.as_uri()}">]>'
    found = read(write("a.xml", entity + exports.factiva_xml().replace("five to four", "&s;")))
    assert found[0].text.endswith("it was close: &s;.")


def test_a_crawl_gives_the_pages_that_were_served(write):
    page = f"<html><title>Łódź</title><body><article><p>{STORY}</p></article></body></html>".encode("iso-8859-2")
    pages = [(404, "text/html", page), (200, "image/png", b"\x89PNG"), (200, "text/html; charset=ISO-8859-2", page)]
    [found] = read(write("a.warc.gz", gzip.compress(exports.crawl(*pages))))
    assert (found.title, found.url, found.text) == ("Łódź", "https://example.org/2", STORY.strip())


def test_a_saved_page_glues_no_words_together(write):
    inner = "<ul><li>First point</li><li>Second point</li></ul><p>One line<br>another line</p>"
    quotation = "<blockquote><p>She spoke</p><p>He did not</p></blockquote>"
    [found] = read(write("a.html", f"<html><body><article><p>{STORY}</p>{inner}{quotation}</article></body></html>"))
    parts = ["First point", "Second point", "One line", "another line", "She spoke", "He did not"]
    assert found.text.split("\n\n")[1:] == parts
