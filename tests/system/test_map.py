"""The map, the workbench without a keyboard, and edge checks."""

from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.samples import TEXT, jsonl
from tests.system.test_loop import check_accessibility, click
from tests.system.test_workbench import edges_in, looks, press, submitted

pytestmark = pytest.mark.browser
LAPTOP = {"width": 1366, "height": 657}


def button(page, name):
    page.get_by_role("button", name=name).locator("visible=true").first.click()


def node(page, word):
    return page.locator(".node", has=page.locator("tspan", has_text=word))


def drag_over(page, sentence, start, end):
    """From one fraction of the sentence's width to another."""
    box = page.locator("#text .sentence").nth(sentence).bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + box["height"] / 2)
    page.mouse.up()


def test_a_graph_is_made_on_the_map_by_mouse(bench, api):
    page, project = bench("The strike began. The walkout spread. Fares rose.", blind_share=1)
    page.set_viewport_size(LAPTOP)
    button(page, "Map")
    for word in ("strike", "walkout", "rose"):
        page.locator("#text .sentence", has_text=word).click()
        button(page, "Add event")
        page.get_by_role("option", name=word).filter(has=page.get_by_text(word, exact=True)).click()
        expect(node(page, word)).to_be_visible()

    node(page, "strike").drag_to(node(page, "rose"))
    button(page, "Cancel")
    node(page, "strike").drag_to(node(page, "rose"))
    page.get_by_role("option", name="caused by").click()
    expect(page.locator(".link.selected title")).to_have_text("“rose” causes “strike”")
    button(page, "Reverse")
    expect(page.locator(".link.selected title")).to_have_text("“strike” causes “rose”")

    node(page, "strike").drag_to(node(page, "walkout"))
    page.get_by_role("option", name="same event as").click()
    expect(page.locator(".node")).to_have_count(2)
    node(page, "strike").hover()
    expect(page.locator("#text .pointed")).to_have_text(["strike", "walkout"])
    page.locator("#text .event", has_text="rose").hover()
    expect(page.locator(".node.pointed")).to_contain_text("rose")
    check_accessibility(page)

    page.locator("#mentions").get_by_role("button", name="walkout").click()
    button(page, "Split")
    expect(page.locator(".node")).to_have_count(3)
    button(page, "Undo")
    expect(page.locator(".node")).to_have_count(2)
    with page.expect_download() as download:
        button(page, "Download")
    assert "Time runs down" in "".join(ElementTree.parse(download.value.path()).getroot().itertext())
    article = submitted(page, api, project)
    assert edges_in(article, article["labels"]) == {("strike", "causes", "rose"), ("strike", "coreference", "walkout")}


def test_the_models_map_is_corrected_by_keys_and_shown_on_the_articles_page(bench, api, demo):
    page, project = bench(demo[4].text, demo[4].title)
    press(page, "o")
    expect(page.locator(".node")).to_have_count(12)
    first = page.locator(".link.selected title").text_content()
    press(page, "xa")
    expect(page.locator(".link.rejected title")).to_have_text(first)
    expect(page.locator(".link.decided")).to_have_count(1)
    press(page, "z")
    expect(page.locator(".link.decided")).to_have_count(0)
    while "+" not in (page.locator(".node.selected").all_text_contents() or [""])[0]:
        press(page, "<ArrowRight>")
    press(page, "n")
    expect(page.locator(".node")).not_to_have_count(12)
    press(page, "<Escape>b")
    assert {edge["type"] for edge in submitted(page, api, project)["labels"]["relations"]} == {"none"}

    [listed] = api.call("GET", f"{project}articles/")["results"]
    page.goto(f"/{project}articles/{listed['id']}/")
    expect(page.locator(".node")).to_have_count(12)
    assert first not in page.locator(".link title").all_text_contents()
    page.locator(".node.biased").first.hover()
    expect(page.locator("#sentences .pointed").first).to_be_visible()
    button(page, "More")
    expect(page.locator(".node").nth(12)).to_be_visible()
    check_accessibility(page)


def test_words_and_voice_go_to_the_sentence_just_called_biased(bench, api):
    page, project = bench(TEXT.replace(". ", ".\n"))
    press(page, "bqsfail<Enter><Enter>")
    expect(page.locator("#text .sentence").first).to_have_attribute("data-answers", "quoted")
    page.locator("#text .event", has_text="protested").click()
    press(page, "n")  # the click did not give the keys to the edges
    drag_over(page, 2, 0.3, 0.9)
    button(page, "Mark these words")
    assert looks(page) == ["biased", "neutral", "biased", None]
    article = submitted(page, api, project)
    marked = [article["text"][span["start"] : span["end"]] for span in article["labels"]["biased_spans"]]
    assert (marked, article["labels"]["quoted"][:2]) == (["failed", "mayor resigned"], [True, None])


def test_a_first_article_on_a_phone(api, sign_in, write, demo):
    project = api.new_project("Phone", write("a.jsonl", jsonl({"text": demo[0].text}, {"text": TEXT})))
    page = sign_in(viewport={"width": 390, "height": 780}, has_touch=True)
    page.goto(f"/{project}annotate/")
    expect(page.locator("#guide")).to_be_visible()
    check_accessibility(page)
    for name in ("Biased", "Not biased", "Submit", "Submit and go on"):
        page.get_by_role("button", name=name, exact=True).tap()
    expect(page.locator("#guide")).to_be_hidden()
    page.reload()
    expect(page.locator("#guide")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert [found["labels"]["bias"][:2] for found in api.exported(project) if found["labels"]] == [[True, False]]


def test_edges_are_checked_with_one_key_each(api, sign_in, write, demo):
    project, page = api.new_project("Checks", write("a.jsonl", jsonl({"text": demo[4].text}))), sign_in()
    page.goto(f"/{project}")
    click(page, "Check edges")
    expect(page.locator("#passages mark")).to_have_count(2)
    check_accessibility(page)
    words = page.locator("#passages mark").all_text_contents()
    for count, key in enumerate("yn", 1):
        press(page, key)
        expect(page.locator("#count")).to_have_text(f"{count} answered")
    press(page, "zz")
    expect(page.locator("#passages mark")).to_have_text(words)
    expect(page.locator("[aria-pressed=true]")).to_contain_text("Yes")
    press(page, "u")
    expect(page.locator("#count")).to_have_text("1 answered")
    [article] = api.exported(project)
    assert [edge["type"] for edge in article["labels"]["relations"]] == ["none"]
