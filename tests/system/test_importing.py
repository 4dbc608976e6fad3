"""A file in another encoding is previewed, imported and taken back, while an annotator works."""

import pytest
from playwright.sync_api import expect

from tests.formats import exports
from tests.system.test_loop import check_accessibility, click

pytestmark = pytest.mark.browser


def test_an_encoding_is_chosen_and_an_import_is_taken_back(server, api, sign_in, write):
    page, project = sign_in(), "projects/piers/"
    page.get_by_label("Project name").fill("Piers")
    click(page, "Create project")
    files = [
        write("a.csv", "title,text\nPier,It is in Plzeň.\n", "cp1250"),
        write("b.docx", exports.as_docx(exports.nexis_uni())),
    ]
    page.get_by_label("Files").set_input_files(files)
    click(page, "Preview")
    expect(page.get_by_text("a.csv: read as Windows-1252")).to_be_visible()
    check_accessibility(page)
    page.get_by_label("Encoding").fill("Windows-1250")
    click(page, "Preview again")
    expect(page.get_by_text("It is in Plzeň.")).to_be_visible()
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#added")).to_have_text("3")

    with api.invite(project, "ada") as ada:
        work = ada.call("POST", f"{project}assignments/next/")
        page.reload()
        expect(page.locator("#undo")).to_contain_text("People have worked on 1 of those articles")
        check_accessibility(page)
        click(page, "Take it back")
        expect(page.locator("#undone")).to_contain_text("Articles removed: 2.")
        ada.call("PUT", f"{project}assignments/{work['id']}/annotation/", bias=[False] * len(work["sentences"]))
    number = server.run("undo-import", "Piers").stdout.split()[0]
    assert "Articles removed: 1." in server.run("undo-import", "Piers", number, "--with-work").stdout
    api.wait_until_idle()
    jobs = api.call("GET", f"{project}jobs/")["results"]
    assert (api.call("GET", project)["articles"], [job for job in jobs if job["status"] == "failed"]) == (0, [])
