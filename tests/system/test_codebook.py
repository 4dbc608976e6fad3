"""A study with questions of its own, from the Codebook page to a table of findings."""

import csv
import io

import pytest
from playwright.sync_api import expect

from tests.samples import jsonl
from tests.system.running import wait_for
from tests.system.test_loop import check_accessibility, click, invited
from tests.system.test_team import start_round
from tests.system.test_workbench import press

pytestmark = pytest.mark.browser
PILOT = 16


def article(number):
    """Every other one is about a quarrel."""
    lead = "Rivals clashed in a bitter feud" if number % 2 else "Neighbours calmly planted a garden"
    return {
        "title": f"Story {number}",
        "text": f"{lead} at site{number} on day{number}. Witness{number} saw lot{number}.",
    }


def number_in(page):
    return int(page.get_by_role("heading", level=1).inner_text().split()[-1])


def submit(page, keys):
    title = page.get_by_role("heading", level=1).inner_text()
    press(page, f"{keys}<Enter><Enter>")
    expect(page.get_by_role("heading", level=1)).not_to_have_text(title)


def add_question(page, question, name, unit, kind, *options):
    click(page, "A question of your own")
    press(page, f"{question}<Tab>{name}")
    card = page.locator(".variable").last
    card.get_by_label("Asked of").select_option(unit)
    card.get_by_label("Answered with").select_option(kind)
    for place, option in enumerate(options, 1):
        card.get_by_label(f"Option {place}").fill(option)


def test_a_framing_study(api, sign_in, visitor, write):
    project = api.new_project("Frames", write("a.jsonl", jsonl(*map(article, range(PILOT + 4)))), retrain_after=0)
    lead = sign_in()
    lead.goto(f"/{project}")
    click(lead, "Choose your questions")
    expect(lead.locator("#state")).to_have_text("Everything is saved.")
    click(lead, "Generic news frames")
    for built_in in ("Is each sentence biased?", "Which way does the article lean?", "Review the event graph"):
        lead.get_by_label(built_in).uncheck()
    expect(lead.locator("#preview .ask")).to_have_count(5)
    check_accessibility(lead)
    click(lead, "Save the codebook")
    expect(lead.get_by_role("heading", level=1)).to_have_text("Codebook, version 2")

    ada, ben = (invited(lead, visitor, name) for name in ("ada", "ben"))
    start_round(lead, "Pilot", "pilot", PILOT, ["ada", "ben"])
    for page in (ada, ben):
        page.goto(f"/{project}annotate/")
    expect(ada.locator("#definitions")).to_contain_text("is presented as the cause")
    check_accessibility(ada)
    quarrels = 0
    for turn in range(PILOT):
        quarrels += number_in(ada) % 2
        submit(ada, f"2{2 - number_in(ada) % 2}222")
        submit(ben, f"2{2 - number_in(ben) % 2}22" + ("1" if turn < 2 else "1z2"))

    lead.goto(f"/{project}dashboard/")
    api.wait_until_idle()
    lead.reload()
    expect(lead.get_by_role("row", name="conflict 1.00").first).to_be_visible()
    check_accessibility(lead)
    lead.locator("a[href*='confused=morality']").first.click()
    expect(lead.get_by_role("link", name="Story")).to_have_count(2)

    click(lead, "Codebook")
    click(lead, "Train on the answers so far")
    api.wait_until_idle()
    lead.goto(f"/{project}codebook/")
    expect(lead.locator("#learning summary")).to_contain_text("for 1 of 5 questions")
    wait_for(lambda: all(found["prediction"]["answers"] for found in api.exported(project)))
    submit(ada, "22222")  # she had this one open before there were suggestions
    expect(ada.locator(".likely")).to_have_text("yes 1" if number_in(ada) % 2 else "no 2")

    click(lead, "Findings")
    check_accessibility(lead)
    with lead.expect_download() as download:
        click(lead, "CSV")
    rows = {row["figure"]: row for row in csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))}
    assert float(rows["conflict: yes"]["estimate"]) == pytest.approx(quarrels / (PILOT + 1), abs=1e-4)
    assert float(rows["morality: yes"]["estimate"]) == pytest.approx(1 / (PILOT + 1), abs=1e-4)


def test_sentences_spans_and_text_and_a_question_that_comes_late(api, sign_in, write):
    text = "The minister spoke. ADVERTISEMENT. Drivers struck."
    project = api.new_project("Kinds", write("a.jsonl", jsonl({"title": "Strike", "text": text})), graph_review=False)
    page = sign_in()
    page.goto(f"/{project}codebook/")
    page.get_by_label("Is each sentence biased?").uncheck()
    click(page, "Sourcing")
    add_question(page, "Anything odd?", "note", "article", "text")
    click(page, "Save the codebook")
    expect(page.get_by_role("heading", level=1)).to_have_text("Codebook, version 2")
    page.goto(f"/{project}annotate/")
    page.get_by_role("textbox", name="Anything odd?").click()
    submit(page, "A 1 in a box<Enter>12 2x ")
    before = {"note": "A 1 in a box", "sources": [["official", "expert"], None, []], "named": ["anonymous", None, None]}
    [labelled] = api.exported(project)
    assert (labelled["labels"]["answers"], labelled["labels"]["not_content"]) == (before, [1])

    page.goto(f"/{project}codebook/")
    add_question(page, "Who has a role?", "role", "span", "one", "hero", "villain")
    click(page, "Save the codebook")
    expect(page.locator("#effects")).to_contain_text("gets it back for “role” alone")
    page.locator("#effects").get_by_role("button", name="Save the codebook").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Codebook, version 3")
    page.goto(f"/{project}annotate/")
    expect(page.locator(".ask")).to_have_count(1)
    press(page, "2min<Enter><Enter>")
    expect(page.locator(".marks")).to_contain_text("minister villain")
    check_accessibility(page)
    submit(page, "")
    marks = [[{"start": 4, "end": 12, "value": "villain"}], None, []]
    assert api.exported(project)[0]["labels"]["answers"] == before | {"role": marks}
