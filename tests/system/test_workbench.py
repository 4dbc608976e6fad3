import pytest
from playwright.sync_api import expect

from tests.samples import TEXT, jsonl
from tests.system.running import wait_for
from tests.system.test_loop import check_accessibility

pytestmark = pytest.mark.browser


def press(page, keys):
    """Words in <angles> are named keys, and everything else is typed."""
    for number, part in enumerate(keys.replace(">", "<").split("<")):
        (page.keyboard.press if number % 2 else page.keyboard.type)(part)


def edges_in(article, graph):
    words = [article["text"][event["start"] : event["end"]] for event in graph["events"]]
    return {(words[edge["source"]], edge["type"], words[edge["target"]]) for edge in graph["relations"]}


def looks(page):
    return [
        next((c for c in ("biased", "neutral", "unsure") if c in look.split()), None)
        for look in page.locator("#text .sentence").evaluate_all("all => all.map(s => s.className)")
    ]


def submitted(page, api, project):
    press(page, "<Enter><Enter>")
    expect(page.get_by_role("heading", level=1)).to_have_text("Nothing left for you to label")
    [article] = api.exported(project)
    [assignment] = api.call("GET", f"{project}assignments/")["results"]
    assert len(api.call("GET", f"{project}assignments/{assignment['id']}/history/")) == 1
    return article


def test_a_long_article_is_done_without_a_mouse(bench, api, demo):
    sentences = [article.quote(span) for article in demo * 2 for span in article.sentences][:60]
    sentences[1], sentences[53] = "Dockers boycotted the pier.", "Prices soared afterwards."
    page, project = bench("\n\n".join(sentences), ask_details=True)
    [before] = api.exported(project)
    assert (len(before["sentences"]), len(before["prediction"]["relations"]) >= 150) == (60, True)

    press(page, "bjuxnzz<Shift+Z>")  # the last label is undone, and the one before it undone and redone
    press(page, "kkqsboy<Tab>pier<Tab><Tab><Tab>Dockers<Enter>")
    expect(page.locator("#spans")).to_have_text("boycotted the pier lexical, negative, Dockers")
    press(page, "elboy<Enter>54 soar<Enter>causes<Enter>")
    expect(page.locator("#edges [aria-current]")).to_contain_text("54: Prices soared afterwards.")
    assert page.locator("#edges li").count() < 25
    press(page, "lboy<Enter>54 soar<Enter>after<Enter>")
    expect(page.locator("#contradiction")).to_contain_text("This is a cycle in time")
    check_accessibility(page)
    press(page, "v")
    expect(page.locator("#contradiction")).to_be_hidden()
    press(page, "+pier<Enter>")
    press(page, "rax")
    expect(page.locator("#estimate")).to_contain_text("with your edges")
    press(page, "<Escape>d l<Enter>")
    expect(page.locator("#confirm")).to_contain_text("Accept 55 suggestions untouched")
    press(page, "<Escape>")

    labels = (article := submitted(page, api, project))["labels"]
    assert (labels["bias"][:4], labels["unsure"], labels["not_content"]) == ([True, True, None, None], [2], [3])
    assert (len(labels["untouched"]), labels["quoted"][1], labels["leaning"] is not None) == (55, True, True)
    assert {("boycotted", "causes", "soared"), ("boycotted", "before", "soared")} < edges_in(article, labels)
    assert [edge["type"] == "none" for edge in labels["relations"]].count(True) == 1
    assert (len(labels["relations"]), "pier" in [article["text"][e["start"] : e["end"]] for e in labels["events"]]) == (
        4,
        True,
    )


def test_a_flag_says_what_it_found_and_that_is_no_label(bench, api):
    attack = '"😀 Senator Marlow is a liar who has betrayed every family in this state," a rival said.'
    page, project = bench(f"Senator Marlow presented a tax bill on Monday. {attack}", "Marlow presents tax bill")
    expect(page.locator("#reason")).to_be_hidden()
    press(page, "j")
    expect(page.locator("#reason")).to_contain_text("against Senator Marlow:")
    check_accessibility(page)
    shown = page.locator("#reason q").text_content()
    press(page, "b")
    article = submitted(page, api, project)
    [reason] = article["prediction"]["reasons"]
    assert (article["text"][reason["start"] : reason["end"]], article["labels"]["biased_spans"]) == (shown, [])


def test_the_story_comes_first_and_every_other_edge_is_one_key_away(bench, api, demo):
    page, project = bench(demo[4].text, demo[4].title)
    [before] = api.exported(project)
    made, text = before["prediction"], before["text"]
    key, rows = [made["relations"][index] for index in made["key_relations"]], page.locator("#edges li[data-row]")
    assert 2 <= len(key) <= min(20, len(made["relations"]) / 2)

    def in_first_sentence(edges):
        return [edge for edge in edges if made["events"][edge["source"]]["end"] <= before["sentences"][0]["end"]]

    expect(rows).to_have_count(shown := len(in_first_sentence(key)))
    more = int(page.locator("#all-edges").inner_text().split()[1])
    check_accessibility(page)
    press(page, ".")
    expect(rows).to_have_count(shown + more)
    press(page, ".<Shift+O>")
    expect(rows).to_have_count(len(key))
    steps = page.locator("#timeline li")
    phrases = [" ".join(text[part["start"] : part["end"]] for part in made["phrases"][e]) for e in made["timeline"]]
    expect(steps).to_have_text(phrases)
    check_accessibility(page)

    # Reject the first edge and change one's mind, reject it after all, and take an event off the timeline.
    press(page, "xkakx")
    expect(rows.first).to_contain_text("rejected")
    expect(rows).to_have_count(len(key))
    steps.last.get_by_role("button").click()
    press(page, "-<Shift+O>")
    expect(steps).to_have_text(phrases[:-1])
    press(page, "<Escape>b")
    article = submitted(page, api, project)
    assert [edge["type"] for edge in article["labels"]["relations"]] == ["none"]

    [listed] = api.call("GET", f"{project}articles/")["results"]
    page.goto(f"/{project}articles/{listed['id']}/")
    expect(page.locator("#story ol li")).to_contain_text(phrases[:-1])
    assert page.locator("#story em").count() < len(key)
    check_accessibility(page)


def test_a_hidden_edge_is_listed_once_a_decision_contradicts_it(bench, api, demo):
    page, project = bench(demo[4].text, demo[4].title)
    [article] = api.exported(project)
    made = article["prediction"]
    hidden = (edge for index, edge in enumerate(made["relations"]) if index not in made["key_relations"])
    edge = next(edge for edge in hidden if edge["type"] == "causes" and edge["source"] < 2)
    earlier, later = (made["events"][edge[end]] for end in ("source", "target"))
    number = sum(sentence["start"] <= later["start"] for sentence in article["sentences"])
    first, second = (article["text"][event["start"] : event["end"]] for event in (earlier, later))

    press(page, f"el{first}<Enter>{number} {second}<Enter>after<Enter><Shift+O>")
    expect(page.locator("#contradiction")).to_contain_text("This is a cycle in time")
    assert page.locator("#edges li[data-row]").count() > len(made["key_relations"]) + 1


def test_mentions_merge_and_split_and_events_go(bench, api):
    page, project = bench("The strike began. The walkout spread. The stoppage ended. Fares rose.", blind_share=1)
    press(
        page,
        "emstrike<Enter>2 walk<Enter>mstrike<Enter>3 stop<Enter>lstrike<Enter>4 rose<Enter>causes<Enter><ArrowRight>",
    )
    expect(page.locator("#graph-title")).to_have_text("“strike”, one of 3 mentions")
    press(page, "<Shift+J>pwalk<Enter><Shift+J><Shift+J>-rose<Enter><Escape>")
    press(page, "b")
    article = submitted(page, api, project)
    assert edges_in(article, article["labels"]) == {
        ("strike", "none", "walkout"),
        ("strike", "coreference", "stoppage"),
    }
    assert (article["labels"]["bias"], article["labels"]["untouched"]) == ([False, False, False, True], [])


def test_spans_are_exact_and_markup_stays_text(bench, api):
    sentences = ["👩‍👩‍👧 <b>Talks</b>  failed 😀 today.", "Then  محمد علي and שרה 👍🏽 protested loudly."]
    page, project = bench("\r\n".join(sentences), "<img src=x onerror=alert(1)>", ask_details=True)
    press(page, "jelprot<Enter>1 fail<Enter>caused<Enter><Escape>s<ArrowDown><Tab><ArrowUp><ArrowUp><Enter>c")
    page.keyboard.type("<i>odd</i>")
    press(page, "<Enter>")
    wait_for(lambda: api.call("GET", f"{project}threads/")["results"])
    expect(page.locator("#saved")).to_have_text("Saved")
    page.reload()
    expect(page.locator("#text .sentence")).to_have_text(sentences)
    expect(page.get_by_role("heading", level=1)).to_have_text("<img src=x onerror=alert(1)>")
    assert "".join(page.locator("#text .span").all_text_contents()) == "محمد علي and שרה 👍🏽"
    press(page, "c")
    expect(page.locator("#threads")).to_have_text("admin <i>odd</i>")
    press(page, "<Escape>")
    article = submitted(page, api, project)
    [span] = article["labels"]["biased_spans"]
    assert article["text"][span["start"] : span["end"]] == "محمد علي and שרה 👍🏽"
    assert edges_in(article, article["labels"]) == {("failed", "causes", "protested")}


def test_work_survives_a_dropped_connection_and_a_reload_before_it_was_sent(bench, api):
    page, project = bench()
    page.context.set_offline(True)
    press(page, "bn")
    expect(page.locator("#trouble")).to_contain_text("The server does not answer")
    page.route("**/draft/", lambda route: route.abort())
    page.context.set_offline(False)
    page.reload()
    page.unroute("**/draft/")
    assert looks(page) == ["biased", "neutral", None, None]
    expect(page.locator("#saved")).to_have_text("Saved")
    assert submitted(page, api, project)["labels"]["bias"][:2] == [True, False]


@pytest.mark.parametrize("route", ["draft", "annotation"])
def test_a_save_whose_answer_was_lost_is_neither_a_conflict_nor_doubled(bench, api, route):
    page, project = bench()

    def lose_the_answer(call):
        call.fetch()
        call.abort()

    page.route(f"**/{route}/", lose_the_answer, times=1)
    press(page, "b" if route == "draft" else "bn<Enter><Enter>")
    expect(page.locator("#trouble")).to_be_visible()
    press(page, "n" * (route == "draft"))
    assert submitted(page, api, project)["labels"]["bias"][:2] == [True, False]


def test_work_survives_an_expired_session_and_lease(bench, api, sign_in, server):
    page, project = bench()
    expiry = "from django.contrib.sessions.models import Session; Session.objects.all().delete(); "
    expiry += "Assignment.objects.update(expires_at='2020-01-01T00:00Z')"
    assert server.run("django", "shell", "-c", expiry).returncode == 0
    press(page, "bn")
    expect(page.locator("#trouble")).to_contain_text("You were signed out")
    sign_in(page.context.new_page())
    expect(page.locator("#saved")).to_have_text("Saved")
    assert submitted(page, api, project)["labels"]["bias"][:2] == [True, False]


@pytest.mark.parametrize(("choice", "first"), [("Load the saved version", "biased"), ("Keep this one", "unsure")])
def test_a_second_tabs_stale_save_is_a_conflict(bench, choice, first):
    page, _ = bench()
    other = page.context.new_page()
    other.goto(page.url)
    press(page, "b")
    expect(page.locator("#saved")).to_have_text("Saved")
    press(other, "u")
    expect(other.locator("#trouble")).to_contain_text("changed from somewhere else")
    other.get_by_role("button", name=choice).click()
    expect(other.locator("#saved")).to_have_text("Saved")
    page.reload()
    assert looks(page)[0] == looks(other)[0] == first


def test_a_duplicated_tab_that_is_reloaded_does_not_overwrite_the_first(bench, api):
    page, project = bench()
    with page.expect_popup() as opened:
        page.evaluate("open(location.href)")  # as duplicating does, this copies the tab's own storage
    expect((other := opened.value).locator("#saved")).to_have_text("Saved")
    press(page, "bb")
    expect(page.locator("#saved")).to_have_text("Saved")
    press(other, "u")
    other.reload()
    expect(other.locator("#trouble")).to_contain_text("changed from somewhere else")
    press(page, "n")
    expect(page.locator("#saved")).to_have_text("Saved")
    other.reload()
    expect(other.locator("#trouble")).to_contain_text("changed from somewhere else")
    assert looks(other) == ["unsure", None, None, None]
    assert api.call("POST", f"{project}assignments/next/")["draft"]["bias"] == [True, True, False, None]


@pytest.mark.parametrize("reloaded", [False, True])
def test_a_submission_made_offline_is_sent_later(bench, api, reloaded):
    page, project = bench()
    page.route("**/api/**", lambda route: route.abort())
    press(page, "bn<Enter><Enter>")
    expect(page.locator("#saved")).to_have_text("Not submitted yet")
    if reloaded:
        page.once("dialog", lambda warning: warning.accept())
        page.reload()
        expect(page.locator("#saved")).to_have_text("Not submitted yet")
    page.unroute("**/api/**")
    expect(page.locator("#saved")).to_have_text("Submitted")
    [article] = api.exported(project)
    assert (article["labels"]["bias"][:2], article["labels"]["untouched"]) == ([True, False], [2, 3])


def test_a_key_never_labels_a_sentence_that_is_out_of_sight(bench, demo):
    page, _ = bench("\n\n".join(article.text for article in demo))
    press(page, "b" * 30)
    expect(page.locator("#saved")).to_have_text("Saved")
    page.reload()
    expect(page.locator("#text [aria-current]")).to_be_in_viewport()
    press(page, "nk")
    page.evaluate("scrollTo(0, 0)")
    press(page, "u")
    expect(page.locator("#text [aria-current]")).to_be_in_viewport()
    assert looks(page)[:32] == [*["biased"] * 30, "neutral", None]


def test_nothing_chosen_in_one_dialog_turns_up_in_another(api, sign_in, write):
    file = write("a.jsonl", jsonl({"text": TEXT}, {"text": "Ferries sank. Owners fled."}))
    project, page = api.new_project("Dialogs", file, ask_details=True), sign_in()
    page.goto(f"/{project}annotate/")
    first = page.url
    press(page, "s<Tab><Tab><Tab>p<Tab>The mayor<Enter>c<Tab> <Enter>")
    [flag] = wait_for(lambda: api.call("GET", f"{project}threads/")["results"])
    assert flag["flag"]
    press(page, "cHalf a thought<Escape><Enter>")
    page.locator("#rest").uncheck()
    page.get_by_role("button", name="Submit and go on").click()
    expect(page).not_to_have_url(first)
    press(page, "c")
    expect(page.get_by_label("To the reviewers")).to_be_empty()
    press(page, "<Escape>s<Enter>")
    expect(page.locator("#spans")).to_contain_text("lexical, negative")
    expect(page.locator("#spans")).not_to_contain_text("mayor,")
    expect(page.locator("#saved")).to_have_text("Saved")

    page.goto(first)
    press(page, "n<Enter>")
    expect(page.locator("#rest")).not_to_be_checked()


def test_reversing_an_edge_without_a_direction_decides_nothing(bench):
    page, _ = bench("The drivers' strike began on Monday. The strike spread to the ferries.")
    press(page, ".")
    page.locator("#edges li:not(.decided)", has_text="same event as").first.click()
    expect(page.get_by_role("button", name="Reverse")).to_be_disabled()
    press(page, "v")
    expect(page.locator("#edges .decided")).to_have_count(0)


def test_unsent_work_survives_a_reviewers_split(bench, api):
    page, project = bench()
    reviewer = api.invite(project, "splitter", "reviewer")
    page.route("**/draft/", lambda route: route.abort())
    press(page, "bnu")
    [article] = reviewer.call("GET", f"{project}articles/")["results"]
    reviewer.call("POST", f"{project}articles/{article['id']}/split/", start=0, before="failed")
    page.unroute("**/draft/")
    page.get_by_role("button", name="Keep this one").click()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert looks(page) == [None, None, "neutral", "unsure", None]
    assert api.call("POST", f"{project}assignments/next/")["draft"]["unsure"] == [3]


def test_a_submission_that_a_merge_overtook_says_that_it_is_not_submitted(bench, api):
    page, project = bench()
    reviewer = api.invite(project, "merger", "reviewer")
    page.route("**/api/**", lambda route: route.abort())
    press(page, "bbnn<Enter><Enter>")
    [article] = reviewer.call("GET", f"{project}articles/")["results"]
    reviewer.call("POST", f"{project}articles/{article['id']}/merge/", start=0)
    page.unroute("**/api/**")
    page.get_by_role("button", name="Keep this one").click()
    expect(page.locator("#trouble")).to_contain_text("It is not submitted")
    assert submitted(page, api, project)["labels"]["bias"] == [True, False, False]
