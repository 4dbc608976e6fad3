import random
import re

import pytest

from slantlab_annotations.labelling.changes import changing
from slantlab_annotations.labelling.models import Annotation
from slantlab_ml.study.compared import Compared
from tests.apps.conftest import API, EVENTS, PAGES, configure, documents, run_jobs


def edge(kind):
    return {"events": EVENTS, "relations": [{"source": 0, "target": 1, "family": "causal", "type": kind}]}


def report(client):
    client.read("report/")
    run_jobs("report")
    state = client.read("report/")
    assert state["up_to_date"]
    return state["report"]


@pytest.fixture
def disputed(project, member, add_articles):
    configure(project, overlap_share=1, blind_share=1)
    [article] = add_articles([0.6, 0.4])
    member("annotator", "a").label(True, False, leaning="left", **edge("causes"))
    member("annotator", "b").label(False, False, leaning="right", **edge("none"))
    return f"articles/{article.pk}/"


def test_a_tie_stays_open_until_a_reviewer_settles_it(project, member, disputed):
    reviewer, [before] = member("reviewer"), documents(project)
    assert (before.labels.bias, before.labels.leaning, before.labels.relations) == ([None, False], None, [])
    assert reviewer.get(f"{PAGES}review/").url == PAGES + disputed.replace("articles", "review")
    case = reviewer.read(f"{disputed}adjudication/")
    assert [(q["kind"], q["views"]) for q in case["questions"]] == [
        ("sentence", {"a": "biased", "b": "not biased"}),
        ("edge", {"a": "causes", "b": "none"}),
        ("leaning", {"a": "left", "b": "right"}),
    ]

    def rule(seen=case["seen"], **answers):
        return reviewer.call("PUT", f"{disputed}adjudication/", seen=seen, answers=answers).status_code

    assert [rule(seen=0), rule(**{"0": "left"}), rule(**{"0": "biased", "1": "caused_by", "2": "center"})] == [
        409,
        400,
        204,
    ]
    [after] = documents(project)
    assert (after.labels.bias, after.labels.leaning, after.labels.relations[0].type) == (
        [True, False],
        "center",
        "caused_by",
    )
    assert [(tally.origin, tally.votes) for tally in after.labels.provenance.bias] == [
        ("adjudicated", {"biased": 1, "not biased": 1}),
        ("blind", {"not biased": 2}),
    ]
    assert len(after.annotations) == 3
    assert "No disagreement" in reviewer.get(f"{PAGES}review/").text


def test_gold_checks_look_like_blind_work_and_only_score_the_person(project, member, add_articles):
    articles, reviewer, first = add_articles(*[[0.6, 0.4]] * 3), member("reviewer"), member("annotator", "first")
    for article in articles:
        first.label(True, False)
        route = f"articles/{article.pk}/adjudication/"
        reviewer.call("PUT", route, seen=reviewer.read(route)["seen"], gold=True)
    configure(project, gold_share=0.5, blind_share=1)
    add_articles(*[[0.6, 0.4]] * 9)
    checked = member("annotator", "checked")
    assert {
        (work["selected_by"], work["why"], work["feedback"]) for work in (checked.label(True, True) for _ in range(12))
    } == {(None, "", None)}
    assert [len(d.annotations) for d in documents(project)[:3]] == [2] * 3
    people = {person["name"]: person for person in report(reviewer)["people"]}
    assert [people["checked"][name] for name in ("articles", "gold_articles", "gold_accuracy")] == [9, 3, 0.5]
    assert (people["first"]["accepted"], people["first"]["gold_accuracy"]) == (1, None)
    assert all(person["name"].startswith("annotator-") for person in report(member("reader"))["people"])


def test_scripted_annotators_with_a_known_pull_give_that_anchoring_gap(project, member, add_articles):
    """On their own they match the model half the time. A pull of 0.4 makes that 0.7."""
    chance, count = random.Random(1), 40
    configure(project, blind_share=0.4, overlap_share=1)
    scores = [[chance.choice([0.1, 0.9]) for _ in range(count)] for _ in range(50)]
    add_articles(
        *scores, text=lambda n: "Talks failed. Drivers struck. " + "".join(f"On{n} day{k}. " for k in range(count - 2))
    )
    for annotator in (member("annotator", name) for name in "ab"):
        while work := annotator.take():
            shown = work["prediction"]["bias"] if work["prediction"] else [None] * count
            annotator.submit(
                work, bias=[s > 0.5 if s and chance.random() < 0.4 else chance.random() < 0.5 for s in shown]
            )
    found = report(member("admin"))
    *_, gap = found["anchoring"]["Sentences"]
    assert gap["low"] < 0.2 < gap["high"] < gap["low"] + 0.08
    blind, assisted = (kind["alpha"][0] for kind in found["agreement"])
    assert blind["low"] < 0 < blind["high"]
    assert assisted["low"] < 0.4**2 < assisted["high"]
    assert [pair["annotators"] for pair in found["pairs"]] in ([["a", "b"]] * 2, [["b", "a"]] * 2)


def test_too_little_data_says_so(member, disputed):
    found = report(admin := member("admin"))
    assert found["agreement"][0]["alpha"][0] == {
        "name": "Sentences",
        "articles": 1,
        "note": "Too little data: 1 of the 5 articles needed.",
    }
    assert "too little data" in admin.get(f"{PAGES}dashboard/").text


def test_splitting_a_sentence_reopens_only_its_label(project, member, add_articles):
    [article] = add_articles([0.6, 0.4])
    annotator, reviewer = member("annotator"), member("reviewer")
    work = annotator.label(True, False, biased_spans=[{"start": 0, "end": 5}], **edge("causes"))
    assert (
        "occur 0 times"
        in reviewer.call("POST", f"articles/{article.pk}/split/", start=14, before="Buses").json()["detail"]
    )
    reviewer.call("POST", f"articles/{article.pk}/split/", start=14, before="struck")
    [document] = documents(project)
    assert list(map(document.quote, document.sentences)) == ["Talks failed.", "Drivers", "struck n0 at dock0 on day0."]
    assert (document.labels.bias, len(document.labels.biased_spans), len(document.labels.relations)) == (
        [True, None, None],
        1,
        1,
    )
    again = annotator.take()
    assert (again["id"], again["state"], again["draft"]["bias"]) == (work["id"], "reopened", [True, None, None])
    assert again["prediction"]["bias"] == [0.6, 0.4, 0.4]
    assert annotator.submit(work, bias=[True, True], revision=1).status_code == 409
    annotator.submit(work, bias=[True, True, False], revision=again["revision"])
    reviewer.call("POST", f"articles/{article.pk}/merge/", start=0)
    assert documents(project)[0].labels.bias == [True, False]
    history = [
        (row.content["bias"], row.sentence_offsets and len(row.sentence_offsets) // 2)
        for row in Annotation.objects.order_by("id")
    ]
    assert history == [([True, False], 2), ([True, None, None], 3), ([True, True, False], 3), ([True, False], None)]


def test_a_withdrawn_article_is_nowhere_until_it_is_put_back(project, member, add_articles):
    [article], reviewer = add_articles([0.6, 0.4], labels={"bias": [True, False]}), member("reviewer")
    reviewer.call("PUT", f"articles/{article.pk}/withdrawal/")
    assert (member("annotator").take(), documents(project), reviewer.read("")["labelled"]) == (None, [], 0)
    assert len(reviewer.read("articles/", status="withdrawn")["results"]) == 1
    reviewer.call("PUT", f"articles/{article.pk}/withdrawal/", withdrawn=False)
    assert documents(project)[0].labels.bias == [True, False]


def rule(reviewer, article, **answers):
    """Each keyword is a question's first word, or `leaning`."""
    route = f"articles/{article}/adjudication/"
    case = reviewer.read(route)
    places = {
        "leaning" if q["kind"] == "leaning" else q["subject"].split()[0]: q["place"]
        for q in reversed(case["questions"] + case["others"])
        if q["kind"] in ("sentence", "leaning")
    }
    chosen = {places[name]: answer for name, answer in answers.items()}
    assert reviewer.call("PUT", route, seen=case["seen"], answers=chosen).status_code == 204


def revise(annotator, work, *bias, **body):
    revision = annotator.read(f"assignments/{work['id']}/")["revision"]
    assert annotator.submit(work, bias=bias, revision=revision, **body).status_code == 200


def in_review(reviewer):
    return reviewer.get(f"{PAGES}review/").status_code == 302


@pytest.fixture
def pair(project, member, add_articles):
    configure(project, overlap_share=1, blind_share=1)
    [article] = add_articles([0.6, 0.4])
    return article.pk, member("annotator", "a"), member("annotator", "b"), member("reviewer")


def test_a_dispute_that_arises_after_a_ruling_returns_to_review_and_the_ruling_stays(project, pair):
    key, first, second, reviewer = pair
    first.label(True, False)
    work = second.label(False, False)
    rule(reviewer, key, Talks="biased")
    revise(second, work, False, False, leaning="left")
    assert not in_review(reviewer)
    revise(second, work, False, True)
    assert (in_review(reviewer), reviewer.read("articles/", status="adjudicated")["results"]) == (True, [])
    assert [q["open"] for q in reviewer.read(f"articles/{key}/adjudication/")["questions"]] == [False, True]
    rule(reviewer, key, Drivers="not biased")
    assert (in_review(reviewer), documents(project)[0].labels.bias) == (False, [True, False])


def test_a_ruling_that_everyone_now_disagrees_with_returns_to_review(pair):
    key, first, second, reviewer = pair
    work = first.label(True, False)
    second.label(False, False)
    rule(reviewer, key, Talks="biased")
    revise(first, work, False, False)
    assert "answered otherwise since" in reviewer.get(f"{PAGES}review/", follow=True).text


def test_a_tie_without_an_answer_is_not_settled(pair):
    key, first, second, reviewer = pair
    first.label(True, False, leaning="left")
    second.label(False, False, leaning="right")
    rule(reviewer, key, Talks="biased")
    assert (in_review(reviewer), reviewer.read("articles/")["results"][0]["disputes"]) == (True, 1)
    assert "Only an adjudicated" in reviewer.call("PUT", f"articles/{key}/gold/").json()["detail"]
    rule(reviewer, key, leaning="left")
    assert not in_review(reviewer)


def test_a_reviewer_corrects_a_unanimous_mistake_and_takes_it_back(project, pair):
    key, first, second, reviewer = pair
    for annotator in (first, second):
        annotator.label(True, False, leaning="left")

    def state():
        [document], [figure] = documents(project), reviewer.read("findings/", scope="corpus")["figures"]
        return document.labels.bias, document.labels.leaning, figure["value"], in_review(reviewer)

    reviewer.get(f"{PAGES}articles/{key}/")
    rule(reviewer, key, Drivers="biased", leaning="right")
    assert state() == ([True, True], "right", 1, False)
    rule(reviewer, key, Drivers="")
    assert state() == ([True, False], "right", 0.5, False)
    reviewer.read(f"articles/{key}/")  # with the scores
    rule(reviewer, key, Talks="not biased")
    assert state() == ([False, False], "right", 0.5, False)


def test_two_reviewers_do_not_overwrite_each_other(member, pair):
    key, first, second, reviewer = pair
    first.label(True, False)
    second.label(False, False)
    route, other = f"articles/{key}/adjudication/", member("admin")
    seen = other.read(route)["seen"]
    statuses = [
        client.call("PUT", route, seen=seen, answers={0: answer}).status_code
        for client, answer in ((reviewer, "biased"), (other, "not biased"), (reviewer, "not content"))
    ]
    assert statuses == [204, 409, 204]


def test_a_reviewer_outranks_an_adjudication_that_came_in_a_file(project, member, add_articles):
    votes = [{"annotator": name, "bias": [label, False]} for name, label in (("a", True), ("b", False))]
    [article], reviewer = add_articles(None, annotations=votes, labels={"bias": [True, False]}), member("reviewer")
    assert not in_review(reviewer)
    rule(reviewer, article.pk, Talks="not biased")
    assert documents(project)[0].labels.bias == [False, False]


@pytest.mark.parametrize("ending", ["labels", "skips", "leaves", "closed"])
def test_a_pilots_article_waits_for_everyone_who_is_due(project, member, add_articles, ending):
    [article], admin = add_articles([0.6, 0.4]), member("admin")
    first, second, last = (member("annotator", name) for name in "abc")
    made = admin.call("POST", "rounds/", name="Pilot", members=["a", "b", "c"], articles=1).json()
    first.label(True, False)
    second.label(False, False)
    route = f"{API}articles/{article.pk}/adjudication/"
    assert (in_review(admin), admin.get(route).status_code, admin.call("PUT", route, seen=9).status_code) == (
        False,
        409,
        409,
    )
    assert "will come once everyone" in admin.get(f"{PAGES}review/").text
    if ending == "labels":
        last.label(True, False)
    elif ending == "skips":
        last.call("POST", f"assignments/{last.take()['id']}/skip/")
    elif ending == "leaves":
        project.memberships.filter(user=last.user).update(active=False)
    else:
        admin.call("POST", f"rounds/{made['id']}/close/")
    assert in_review(admin)


def test_a_ruling_does_not_take_an_article_from_a_third_annotator(project, member, add_articles):
    configure(project, overlap=3, overlap_share=1)
    [article], reviewer = add_articles([0.6, 0.4]), member("reviewer")
    member("annotator", "a").label(True, False)
    member("annotator", "b").label(False, False)
    rule(reviewer, article.pk, Talks="biased")
    assert member("annotator", "c").take()["title"] == "Article 0"


def test_suggestions_left_untouched_are_no_agreement(project, member, add_articles):
    configure(project, overlap_share=1)
    add_articles(*[[0.9, 0.1]] * 6)
    for name in "ab":
        for _ in range(6):
            member("annotator", name).label(accept_suggestions=True)
    _, assisted = (found := report(member("admin")))["agreement"]
    assert (
        assisted["alpha"][0]["articles"],
        "value" in assisted["alpha"][0],
        found["pairs"][0]["kappa"][0]["articles"],
    ) == (0, False, 0)


def test_votes_are_printed_with_their_answers(project, member, add_articles):
    votes = [{"annotator": name, "bias": [name != "a", name == "a"]} for name in "abc"]
    [article] = add_articles(None, annotations=votes)
    page = member("reader").get(f"{PAGES}articles/{article.pk}/").text
    assert re.findall(r"\d (?:not )?biased, \d (?:not )?biased", page) == [
        "2 biased, 1 not biased",
        "2 not biased, 1 biased",
    ]


def test_merging_keeps_what_agrees_and_every_ruling_import_and_span(project, member, add_articles):
    configure(project, overlap_share=1, blind_share=1)
    [ours], [imported] = add_articles([0.6, 0.4]), add_articles(None, labels={"bias": [False, True]})
    first, second, reviewer = member("annotator", "a"), member("annotator", "b"), member("reviewer")
    agreeing = first.label(True, True, biased_spans=[{"start": 0, "end": 5}])
    differing = second.label(False, True)
    rule(reviewer, ours.pk, Talks="biased")
    for article in (ours, imported):
        assert reviewer.call("POST", f"articles/{article.pk}/merge/", start=0).status_code == 204
    merged, other = documents(project)
    assert (merged.labels.bias, merged.labels.provenance.bias[0].origin) == ([True], "adjudicated")
    assert (len(merged.labels.biased_spans), other.labels.bias) == (1, [True])
    states = [client.read("assignments/")["results"][-1]["state"] for client in (first, second)]
    assert (states, first.read(f"assignments/{agreeing['id']}/")["draft"]["bias"]) == (
        ["submitted", "reopened"],
        [True],
    )

    for article in (ours, imported):  # the reviewer thinks again
        assert reviewer.call("POST", f"articles/{article.pk}/split/", start=0, before="Drivers").status_code == 204
    again = second.read(f"assignments/{differing['id']}/")
    assert (again["state"], again["draft"]["bias"]) == ("submitted", [False, True])
    assert [document.labels.bias for document in documents(project)] == [[True, True], [False, True]]


def test_a_split_after_two_people_have_labelled_asks_both_again(project, pair):
    key, first, second, reviewer = pair
    first.label(True, False)
    second.label(True, True)
    assert reviewer.call("POST", f"articles/{key}/split/", start=0, before="failed").status_code == 204
    assert [first.take()["draft"]["bias"], second.take()["draft"]["bias"]] == [[None, None, False], [None, None, True]]
    assert (in_review(reviewer), reviewer.read("articles/")["results"][0]["sentences"]) == (False, 3)


def test_a_second_reviewer_does_not_make_a_correction_blind(member, pair):
    key, first, second, reviewer = pair
    first.label(False, False, leaning="left")
    second.label(False, False, leaning="right")
    reviewer.read(f"articles/{key}/")
    rule(reviewer, key, Talks="biased")
    rule(admin := member("admin"), key, leaning="left")
    assert admin.read("findings/", scope="corpus")["figures"][0]["value"] == 0


def mark_furniture(project, key, *sentences):
    with changing(project, [key], sentences=True):
        project.articles.filter(pk=key).update(not_content=sentences)


def test_page_furniture_moves_no_question_and_is_no_disagreement(project, pair):
    key, first, second, reviewer = pair
    first.label(True, True)
    second.label(False, False)
    case = reviewer.read(route := f"articles/{key}/adjudication/")
    mark_furniture(project, key, 0)
    reviewer.call("PUT", route, seen=case["seen"], answers={1: "biased"})
    [document] = documents(project)
    assert (document.labels.bias, in_review(reviewer)) == ([None, True], False)
    shared = Compared.of(document).shared(project.codebook.bias)
    assert {place: sorted(answers) for place, answers in shared.items()} == {1: ["biased", "not biased"]}


def test_a_gold_check_does_not_take_an_article_from_someone_who_is_due(project, member, add_articles, monkeypatch):
    configure(project, overlap=3, overlap_share=1, gold_share=0.5)
    monkeypatch.setattr("slantlab_annotations.assigning.drawing.chance.random", lambda: 0)
    [article], reviewer = add_articles([0.6, 0.4]), member("reviewer")
    for name in "ab":
        member("annotator", name).label(True, False)
    route = f"articles/{article.pk}/adjudication/"
    reviewer.call("PUT", route, seen=reviewer.read(route)["seen"], gold=True)
    member("annotator", "c").label(True, True)
    assert reviewer.read("articles/")["results"][0]["people"] == 3
