import json
from urllib.request import Request, urlopen

import msgspec
import pytest
from playwright.sync_api import expect

from slantlab_annotations.imports.importing import DEMO
from slantlab_ml.document import Document
from slantlab_ml.events.corrections import edges_by_span
from slantlab_ml.select import uncertainty
from tests.samples import jsonl
from tests.system.conftest import wait_for

pytestmark = pytest.mark.browser


def create_project(admin, name, file):
    admin.get_by_label("Project name").fill(name)
    admin.get_by_role("button", name="Create project").click()
    admin.get_by_label("Files").set_input_files(file)
    admin.get_by_role("button", name="Import").click()


def add_member(admin, name, role):
    admin.get_by_role("link", name="People").click()
    admin.get_by_label("Username").fill(name)
    admin.get_by_label("Role").select_option(role)
    admin.get_by_role("button", name="Save member").click()
    return name, admin.locator("#secret").inner_text()


def test_import_predict_correct_retrain_export(server, sign_in):
    admin = sign_in("admin", server.password)
    create_project(admin, "Harbour", DEMO)
    expect(admin.locator("#analysed")).to_have_text("6")
    expect(admin.get_by_text("No worker is alive")).to_be_hidden()
    annotator, researcher = (sign_in(*add_member(admin, role, role)) for role in ("annotator", "reader"))

    researcher.get_by_role("link", name="reader").click()
    researcher.get_by_label("What is the token for?").fill("notebook")
    researcher.get_by_role("button", name="Create token").click()
    headers = {"Authorization": f"Bearer {researcher.locator('#secret').inner_text()}"}

    def download(route):
        with urlopen(Request(f"{server.url}/api/v1/projects/harbour/{route}/", headers=headers)) as response:
            return {found.id: found for found in (msgspec.json.decode(line, type=Document) for line in response)}

    before = max(download("export").values(), key=lambda d: uncertainty(d.prediction.bias, d.prediction.threshold))
    suggested = [score > before.prediction.threshold for score in before.prediction.bias]
    annotator.get_by_role("link", name="Harbour").click()
    annotator.get_by_role("link", name="Start annotating").click()
    expect(annotator.get_by_role("heading", level=1)).to_have_text(before.title)
    expect(annotator.locator("#position")).to_have_text(f"Sentence 1 of {len(suggested)}")
    for key in ("f", "j", "Space", "k", "k", "l", "l"):
        annotator.keyboard.press(key)

    rows = annotator.locator("#edges li")
    in_order = rows.filter(has=annotator.locator("option:checked", has_text="before")).or_(
        rows.filter(has=annotator.locator("option:checked", has_text="after"))
    )
    in_order.first.get_by_role("combobox").select_option("overlap")
    in_order.first.get_by_role("button", name="Delete").click()
    annotator.get_by_label("Relation", exact=True).select_option("contains")
    annotator.get_by_label("To event").select_option(index=len(before.prediction.events) - 1)
    annotator.get_by_role("button", name="Add edge").click()
    for state in ("retyped", "deleted", "added"):
        expect(rows.filter(has_text=state)).to_have_count(1)
    annotator.get_by_role("button", name="Submit").click()
    expect(annotator.get_by_role("heading", level=1)).not_to_have_text(before.title)

    admin.get_by_role("link", name="Harbour").click()
    expect(admin.locator("#labelled")).to_have_text("1")
    admin.get_by_role("button", name="Retrain").click()
    expect(admin.get_by_text("Edge labels learnt")).to_be_visible()
    assert download("export")[before.id].prediction == before.prediction
    admin.get_by_role("button", name="Promote").click()
    wait_for(lambda: {found.prediction.model for found in download("export").values()} == {"version 1"})

    after, [trained_on] = download("export")[before.id], download("versions/1/training-set").values()
    assert trained_on.labels == after.labels
    assert after.labels.bias == [not suggested[0], *suggested[1:]]
    assert after.labels.untouched == list(range(2, len(suggested)))
    decided = {kind: key for key, (kind, _) in edges_by_span(after.labels).items()}
    assert set(decided) == {"overlap", "none", "contains"}

    assert after.labels.leaning == sorted(before.prediction.leaning, key=before.prediction.leaning.get)[1]
    assert after.prediction.leaning[after.labels.leaning] > before.prediction.leaning[after.labels.leaning]

    old, new = edges_by_span(before.prediction), edges_by_span(after.prediction)
    assert (after.prediction.bias[0] > after.prediction.threshold) != suggested[0]
    assert decided["none"] in old
    assert decided["none"] not in new
    assert old[decided["overlap"]][0] != "overlap"
    assert new.get(decided["overlap"], ["overlap"])[0] == "overlap"


def test_offsets_and_work_survive_emoji_markup_and_a_dropped_connection(server, sign_in, write):
    sentences = ["👩‍👩‍👧 <b>Talks</b>  failed 😀 today.", "Drivers protested and the mayor resigned."]
    admin = sign_in("admin", server.password)
    create_project(admin, "Emoji", write("a.jsonl", jsonl({"text": "\r\n".join(sentences)})))
    expect(admin.locator("#analysed")).to_have_text("1")
    admin.get_by_role("link", name="Start annotating").click()
    expect(admin.locator("#text .sentence")).to_have_text(sentences)
    admin.keyboard.press("b")
    admin.get_by_label("From event").select_option(label="protested")
    admin.get_by_label("Relation", exact=True).select_option("caused_by")
    admin.get_by_label("To event").select_option(label="failed (1)")
    admin.get_by_role("button", name="Add edge").click()

    admin.context.set_offline(True)
    admin.keyboard.press("Control+Enter")
    expect(admin.get_by_role("alert")).to_contain_text("Your work is still here")
    admin.context.set_offline(False)
    admin.keyboard.press("Control+Enter")
    expect(admin.get_by_role("heading", level=1)).to_have_text("Nothing left for you to label")

    saved = json.loads(admin.request.get("/api/v1/projects/emoji/export/").body())
    [edge], events = saved["labels"]["relations"], saved["labels"]["events"]
    words = [saved["text"][event["start"] : event["end"]] for event in events]
    assert (words[edge["source"]], edge["type"], words[edge["target"]]) == ("failed", "causes", "protested")
    admin.get_by_role("link", name="Back to the project").click()
    admin.get_by_role("link", name="Talks").click()
    expect(admin.locator("#text .sentence").first).to_have_class("sentence biased")
