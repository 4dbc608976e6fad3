"""Three people, each in a browser of their own, run a pilot, a batch, adjudication and findings.

The worked case, by hand. Biased and judged sentences after the rulings:

    Courier   0: 1/4    1: 1/4 (ruled against two of three)    4: (1 + 2/3)/4 (left to the votes)    6: 2/2
    Lantern   2: 0/3    3: 1/4 (a tie, ruled biased)           5: 0/4                                7: 1/4

That is (17/3)/14 = 40.5% and 2/15 = 13.3%, 27.1 points apart, and (23/3)/29 = 26.4% in all. The pilot has 56 ratings
of biased or not, 14 of them biased, and three sentences with a disagreement that weighs 2 each, so that alpha is
1 - 6 / (2 * 14 * 42 / 55) = 0.72.
"""

import json

import pytest
from playwright.sync_api import expect

from tests.samples import jsonl
from tests.system.test_loop import check_accessibility, click, invited
from tests.system.test_workbench import press

pytestmark = pytest.mark.browser

OUTLETS = ["Courier", "Courier", "Lantern", "Lantern", "Courier", "Lantern", "Courier", "Lantern"]
TOPICS = ["ferry", "bridge", "market", "school", "clinic", "library", "stadium", "tunnel"]
KEYS = {  # the lead's, Ada's and Ben's; in the batch, whoever gets the article
    0: ("bnnn", "nnnn", "bnnn"),  # Ada revises hers
    1: ("bbnn", "bnnn", "bnzbnn"),  # Ben undoes a key
    2: ("nnnx", "nnnx", "nnnx"),
    3: ("nbnn", "nunn", "nnnn"),
    4: ("bnbn", "bnbn", "bnnn"),
    5: ("nnnn",) * 3,
    6: ("bbxx",) * 3,
    7: ("nbnn",) * 3,
}


def articles(numbers):
    def text(topic, outlet):
        return (
            f"The {topic} plan is a reckless {topic} gamble. Critics of the {topic} told the {outlet} so. "
            f"Work on the {topic} begins soon. Read more {topic} news inside."
        )

    return jsonl(*({"title": f"Story {n}", "source": OUTLETS[n], "text": text(TOPICS[n], OUTLETS[n])} for n in numbers))


def start_round(lead, name, kind, count, members):
    click(lead, "People")
    click(lead, "Rounds")
    lead.get_by_label("Name", exact=True).fill(name)
    lead.get_by_label("Kind").select_option(kind)
    lead.get_by_role("spinbutton", name="Articles").fill(str(count))
    for member in members:
        lead.get_by_label(member, exact=True).check()
    click(lead, "Start the round")


def label_at_once(pages):
    """Each person's keys take turns with the others', and all submit before any goes on."""
    titles = {person: page.get_by_role("heading", level=1).inner_text() for person, page in pages.items()}
    keys = {person: KEYS[int(title[-1])][person] for person, title in titles.items()}
    for place in range(max(map(len, keys.values()))):
        for person, page in pages.items():
            press(page, keys[person][place : place + 1])
    for page in pages.values():
        press(page, "<Enter><Enter>")
    for person, page in pages.items():
        expect(page.get_by_role("heading", level=1)).not_to_have_text(titles[person])


def revise(page, project, title, keys):
    page.goto(f"/{project}work/")
    click(page, title)
    expect(page.locator("#saved")).to_have_text("Submitted")
    press(page, keys)
    expect(page.locator("#saved")).to_contain_text("submit to make it count")
    check_accessibility(page)
    press(page, "<Enter><Shift+Enter>")
    expect(page.locator("#labelled")).to_be_visible()


def test_a_team_gets_the_worked_cases_figures(api, sign_in, visitor, write):
    project = api.new_project("Team", write("first.jsonl", articles(range(5))), blind_share=0.15)
    lead = sign_in()
    lead.goto(f"/{project}articles/")
    click(lead, "Story 0")
    expect(lead.locator("#hidden")).to_contain_text("no longer count as blind")
    check_accessibility(lead)
    ada, ben = (invited(lead, visitor, name) for name in ("ada", "ben"))
    start_round(lead, "Pilot", "pilot", 5, ["admin", "ada", "ben"])

    team = dict(enumerate([lead, ada, ben]))
    for page in team.values():
        page.goto(f"/{project}annotate/")
    expect(ada.locator("#text")).to_contain_text("told the ████ so")
    press(ben, "cIs a headline a sentence?<Enter>")
    for _ in range(4):
        label_at_once(team)
    label_at_once({0: lead, 1: ada})
    revise(ada, project, "Story 0", "b")

    click(lead, "Inbox 1 new")
    lead.get_by_label("Your reply").fill("No, leave it out.")
    check_accessibility(lead)
    click(lead, "Reply")
    ben.reload()
    expect(ben.locator("#unread")).to_have_text("Inbox: 1 new")
    check_accessibility(ben)
    label_at_once({2: ben})

    api.post(f"{project}imports/", files={"file": ("second.jsonl", articles(range(5, 8)))})
    api.wait_until_idle()
    click(lead, "Export")
    check_accessibility(lead)
    lead.get_by_label("Articles' text").select_option("false")
    with lead.expect_download() as download:
        click(lead, "Download now")
    exported = [json.loads(line) for line in download.value.path().read_text().splitlines()]
    assert [(row["text"], bool(row["prediction"])) for row in exported] == [("", True)] * 5 + [("", False)] * 3

    start_round(lead, "Batch", "batch", 3, ["ada", "ben"])
    for page in (ada, ben):
        page.goto(f"/{project}annotate/")
    label_at_once({1: ada, 2: ben})
    label_at_once({person: team[person] for person in (1, 2) if team[person].locator("#text").count()})
    lead.reload()
    expect(lead.locator("td.end")).to_have_text(["3 of 3 done", "5 of 5 done"])

    click(lead, "Review")
    for title, keys in (("Story 1", "2"), ("Story 3", ""), ("Story 3", "1"), ("Story 4", "")):
        expect(lead.get_by_role("heading", level=1)).to_have_text(title)
        expect(lead.locator(".question").first).to_be_focused()
        press(lead, f"{keys}<Enter>")
        if (title, keys) == ("Story 3", ""):
            expect(lead.locator("#ties")).to_contain_text("Not saved yet: 1 tie without an answer")
            check_accessibility(lead)
    expect(lead.get_by_role("heading", level=1)).to_have_text("No disagreement is waiting")

    # The lead has seen the scores by now, so a change of mind is no longer blind, and is a new disagreement.
    revise(lead, project, "Story 1", "jjb")
    click(lead, "Review")
    expect(lead.locator("#ruling > .question")).to_have_count(2)
    lead.get_by_text("Correct something that nobody disputes").click()
    check_accessibility(lead)
    click(lead, "Save and go on")
    click(lead, "Articles")
    click(lead, "Story 1")
    expect(lead.locator("#sentence-1")).to_contain_text("Not biasedadjudicated2 biased, 1 not biased")
    check_accessibility(lead)

    for scope in ("coverage", "corpus"):
        lead.goto(f"/{project}findings/?by=source&first=Courier&second=Lantern&scope={scope}")
        expect(lead.locator("tbody tr td:nth-of-type(1)")).to_have_text(["26.4%", "40.5%", "13.3%"])
        expect(lead.locator("#difference")).to_contain_text("+27.1 points")
        check_accessibility(lead)
    expect(lead.get_by_text("All 8 articles were labelled without seeing any suggestion.")).to_be_visible()
    click(lead, "Agreement")
    expect(lead.get_by_role("columnheader").nth(2)).to_have_text("Blind, in Pilot")
    expect(lead.get_by_role("row", name="Sentences").first.locator("td").nth(2)).to_contain_text("0.72")
    check_accessibility(lead)
