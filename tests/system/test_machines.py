"""Outside models and other languages, through the pages, the commands and Python."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.chat_server import failure
from tests.languages import ARABIC
from tests.samples import jsonl
from tests.system.running import new_installation
from tests.system.test_loop import check_accessibility, click
from tests.system.test_workbench import press

pytestmark = pytest.mark.browser
KEY = "sk-never-to-be-seen"
MANUAL = Path(__file__).parents[2] / "docs/python.md"


def article(number):
    """Every other one has a loaded second sentence."""
    verdict = "It was a disgrace." if number % 2 else "It ended at noon."
    return {"id": f"a{number}", "title": f"Day {number}", "text": f"The council met on day {number}. {verdict}"}


def test_a_language_model_is_added_tried_stopped_by_its_cap_compared_and_shown(
    server, api, sign_in, chat, write, tmp_path
):
    project = api.new_project("Council", write("a.jsonl", jsonl(*map(article, range(16)))), blind_share=1)
    with api.invite(project, "ada") as ada:
        for _ in range(8):
            work = ada.call("POST", f"{project}assignments/next/")
            ada.call("PUT", f"{project}assignments/{work['id']}/annotation/", bias=[False, "disgrace" in work["text"]])
    page = sign_in()
    page.goto(f"/{project}machines/")
    page.get_by_text("A language model on a server").click()
    click(page, "Site page")
    form = page.locator("#add-server")
    for label, value in (("Name", "Ours"), ("Address", chat.url), ("Key", KEY)):
        form.get_by_label(label).fill(value)
    click(page, "Add the server")
    expect(page.locator("#servers")).to_contain_text("has a key")
    check_accessibility(page)
    assert KEY not in page.content()

    page.goto(f"/{project}machines/")
    page.get_by_label("The server's name for the model").fill("fake")
    page.locator("#add-chat").get_by_label("Call it").fill("Reader")
    check_accessibility(page)
    click(page, "See the prompt and the estimate")
    expect(page.locator("#run")).to_contain_text("127.0.0.1")
    check_accessibility(page)
    assert chat.requests == []
    chat.script += [failure(401, f"Incorrect API key provided: {KEY}")] * 16
    click(page, "Try it on ten articles")
    expect(page.locator("#outcome")).to_contain_text("does not accept the key")
    assert KEY not in page.content()
    chat.script.clear()
    chat.requests.clear()
    click(page, "Try it on ten articles")
    expect(page.locator("#outcome")).to_contain_text("has answered for 10 of 16")
    page.get_by_label("Stop before so many tokens").fill("5001")
    click(page, "Ask about all the rest")
    expect(page.locator("#outcome")).to_contain_text("cap")
    check_accessibility(page)
    assert "has answered for 16 of 16" in server.run("suggest", "Council", "--name", "Reader").stdout
    assert (len(chat.requests), set(chat.keys)) == (16, {f"Bearer {KEY}"})

    page.get_by_label("Show them to annotators").check()
    click(page, "Save")
    click(page, "Compare it with people")
    expect(page.locator("#comparison tr", has_text="Reader").first).to_contain_text("100")
    check_accessibility(page)
    api.call("PATCH", f"{project}settings/", blind_share=0)
    api.wait_until_idle()
    page.goto(f"/{project}annotate/")
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.locator("#text .suggested")).to_have_count(page.locator("#text").inner_text().count("disgrace"))
    expect(page.get_by_text("Reader").first).to_be_visible()
    check_accessibility(page)

    assert server.run("backup", backup := tmp_path / "backup.tar").returncode == 0
    with new_installation() as copy:
        assert copy.run("restore", backup).returncode == 0
        assert copy.exported("Council") == api.exported(project)
        again = copy.run("suggest", "Council", "--name", "Other", "--server", "Ours", "--model", "fake")
        assert "Backups hold no keys" in again.stderr


def test_a_machine_among_a_files_annotators_and_answers_in_a_table(server, api, sign_in, write):
    def annotated(number):
        said = {"Kim": [False, False], "coder 7": [False, True], "gpt-4o": [True, True]}
        return article(number) | {"annotations": [{"annotator": name, "bias": bias} for name, bias in said.items()]}

    page = sign_in()
    page.get_by_label("Project name").fill("Coded")
    click(page, "Create project")
    page.get_by_label("Files").set_input_files(write("coded.jsonl", jsonl(*map(annotated, range(6)))))
    click(page, "Preview")
    assert [page.get_by_label(name).input_value() for name in ("Kim", "gpt-4o")] == ["person", "machine"]
    check_accessibility(page)
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#added")).to_have_text("6")
    assert api.exported("projects/coded/")[0]["labels"]["bias"] == [False, None]

    click(page, "Machines")
    page.get_by_text("An imported annotator that is really a machine").click()
    page.locator("tr", has_text="coder 7").get_by_role("button").click()
    expect(page.locator("#machines")).to_contain_text("coder 7")
    assert api.exported("projects/coded/")[0]["labels"]["bias"] == [False, False]

    page.get_by_text("A machine's answers in a file").click()
    page.get_by_label("The machine's name").fill("Sheet")
    page.get_by_label("Its answers").set_input_files(write("s.csv", "ID;Sentence;Bias\na1;1;0,25\na1;2;yes\n"))
    click(page, "Check the file")
    check_accessibility(page)
    page.get_by_role("button", name="Import").click()
    api.wait_until_idle()
    later = write("later.jsonl", jsonl({"id": "a2", "prediction": {"bias": [0.5, 0.75]}}))
    assert server.run("suggest", "Coded", "--name", "sheet", "--file", later).returncode == 0
    given = {own["id"]: own["suggestions"].get("Sheet", {}).get("bias") for own in api.exported("projects/coded/")}
    assert (given["a0"], given["a1"], given["a2"]) == (None, [0.25, 1], [0.5, 0.75])


def test_arabic_is_proposed_and_is_marked_from_right_to_left(api, sign_in, write):
    project = api.new_project("Arabic", write("a.jsonl", jsonl({"text": ARABIC, "title": "فشل المحادثات"})))
    page = sign_in()
    page.goto(f"/{project}")
    check_accessibility(page)
    click(page, "Change it to Arabic")
    api.wait_until_idle()
    page.goto(f"/{project}annotate/")
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.locator("#text .suggested")).to_have_count(0)
    press(page, "nnbs")
    page.keyboard.insert_text("فضيحة")
    press(page, "<Enter><Enter>")
    expect(page.locator("#spans")).to_contain_text("فضيحة")
    assert page.locator("#text .sentence").first.evaluate("own => getComputedStyle(own).direction") == "rtl"
    check_accessibility(page)
    press(page, "<Enter><Enter>")
    expect(page.get_by_role("heading", level=1)).to_have_text("Nothing left for you to label")
    [labelled] = api.exported(project)
    [span] = labelled["labels"]["biased_spans"]
    assert (labelled["labels"]["bias"], ARABIC[span["start"] : span["end"]]) == ([False, False, True], "فضيحة")
    page.goto(f"/{project}articles/{api.call('GET', f'{project}articles/')['results'][0]['id']}/")
    check_accessibility(page)


def test_the_python_manuals_examples_run(server, api, write, tmp_path, demo):
    text = f"{demo[0].text} Its crooked owners cheated us.".replace('"', '""')
    write("articles.csv", f'title,source,text\nFerry,Lantern,"{text}"\n')
    token = api.headers["Authorization"].split()[1]
    environment = os.environ | {"SITE": server.url, "SLANTLAB_TOKEN": token, "no_proxy": "*"}
    alone, with_a_server = (
        subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=tmp_path, text=True)
        for code in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    )
    assert re.search(r"Lantern +0\.\d+.* → .*^(left|center|right) \S", alone, re.DOTALL | re.MULTILINE)
    assert with_a_server == "0.9\n"
