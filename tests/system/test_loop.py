"""A small study from start to finish, as its people would click through it."""

import csv
import io
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.system.running import PASSWORD, wait_for

pytestmark = pytest.mark.browser


def click(page, name):
    page.get_by_role("link", name=name, exact=True).or_(page.get_by_role("button", name=name, exact=True)).first.click()


def invited(admin, visitor, name):
    click(admin, "People")
    click(admin, "Make a link")
    page = visitor()
    page.goto(admin.locator("#secret").inner_text())
    check_accessibility(page)
    page.get_by_label("Username").fill(name)
    for field in page.get_by_label("Password").all():
        field.fill(PASSWORD)
    click(page, "Create account and join")
    return page


def check_accessibility(page):
    found = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == [], page.url


def test_a_study(server, api, sign_in, visitor, demo, write):
    rows = [["Harbour study"], [], ["Headline", "Words", "Outlet"], *([d.title, d.text, d.source] for d in demo)]
    csv.writer(table := io.StringIO(), delimiter=";").writerows(rows)
    admin, project = sign_in(), "projects/harbour/"
    admin.get_by_label("Project name").fill("Harbour")
    click(admin, "Create project")
    admin.get_by_label("Files").set_input_files(write("messy.csv", table.getvalue(), "cp1252"))
    click(admin, "Preview")
    admin.get_by_role("combobox", name="Text").select_option("Words")
    click(admin, "Preview again")
    check_accessibility(admin)
    admin.get_by_role("button", name="Import").click()
    expect(admin.locator("#added")).to_have_text("6")
    click(admin, "Settings")
    admin.get_by_label("Share of articles with overlap").fill("1")
    admin.get_by_label("Share of articles without suggestions").fill("0")
    click(admin, "Save settings")
    api.wait_until_idle()

    for name, key in (("ada", "b"), ("ben", "n")):
        annotator = invited(admin, visitor, name)
        click(annotator, "Start annotating")
        expect(annotator.locator("#saved")).to_have_text("Saved")
        title = annotator.get_by_role("heading", level=1).inner_text()
        for pressed in (key, "l", "r", "x", "Escape", "c", *"Odd", "Enter"):
            annotator.keyboard.press(pressed)
        wait_for(lambda: len(api.call("GET", f"{project}threads/")["results"]) == 1 + (key == "n"))  # noqa: B023
        for pressed in ("Enter", "Shift+Enter"):
            annotator.keyboard.press(pressed)
        expect(annotator.locator("#labelled")).to_have_text("1")

    click(admin, "Review")
    expect(admin.get_by_role("heading", level=1)).to_have_text(title)
    expect(admin.locator(".question").first).to_be_focused()
    check_accessibility(admin)
    [before] = [article for article in api.exported(project) if article["labels"]]
    flagged = before["prediction"]["bias"][0] > before["prediction"]["threshold"]
    for pressed in ("2" if flagged else "1", "Enter"):
        admin.keyboard.press(pressed)
    expect(admin.get_by_role("heading", level=1)).to_have_text("No disagreement is waiting")

    click(admin, "Models")
    click(admin, "Retrain")
    expect(admin.get_by_text("Edge labels learnt")).to_be_visible()
    for number, model in ((1, "version 1"), (0, "starter")):
        admin.locator(f"#version-{number}").get_by_role("button", name="Promote").click()
        wait_for(lambda: {article["prediction"]["model"] for article in api.exported(project)} == {model})  # noqa: B023
        [after] = [article for article in api.exported(project) if article["labels"]]
        assert after["labels"]["bias"][0] is not flagged
        assert (after["prediction"]["bias"][0] > after["prediction"]["threshold"]) == (flagged != bool(number))

    click(admin, "Articles")
    click(admin, title)
    click(admin, "Why this leaning?")
    expect(admin.locator("#why .marked").first).to_contain_text(before["text"][:40])
    check_accessibility(admin)
    admin.keyboard.press("Escape")

    click(admin, "Export")
    admin.get_by_label("Name", exact=True).fill("Final")
    admin.get_by_label("Format").select_option("csv")
    click(admin, "Make snapshot")
    with admin.expect_download() as download:
        click(admin, "Download")
    table = csv.DictReader(
        io.StringIO(zipfile.ZipFile(download.value.path()).read("sentences.csv").decode("utf-8-sig"))
    )
    assert [(row["title"], row["number"]) for row in table if row["origin"] == "adjudicated"] == [(title, "0")]

    # The workbench comes last, since the page of an article that you have open is refused.
    pages = """articles/ articles/1/ audit/ dashboard/ datasets/ findings/?by=source findings/sentences/
    guidelines/ imports/ imports/1/ inbox/ jobs/1/ machines/ models/ outlets/ people/ review/ rounds/ settings/
    work/ ./ annotate/"""
    in_the_dark = sign_in(color_scheme="dark", viewport={"width": 820, "height": 1100})
    for route in (
        "/",
        "/account/",
        "/account/password/",
        "/login/",
        "/site/",
        *(f"/{project}{p}" for p in pages.split()),
    ):
        for page in (admin, in_the_dark):
            assert page.goto(route).status == 200, route
            check_accessibility(page)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), route
    admin.goto("/api-docs/")
    expect(admin.locator("#swagger")).to_contain_text("workbench")
