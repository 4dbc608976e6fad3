import random

import pytest

from slantlab_annotations.labelling.models import Annotation
from tests.apps.conftest import EVENTS, PAGES, configure, documents, run_jobs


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
    assert documents(project)[0].labels.bias == [None, False]
    history = [
        (row.content["bias"], row.sentence_offsets and len(row.sentence_offsets) // 2)
        for row in Annotation.objects.order_by("id")
    ]
    assert history == [([True, False], 2), ([True, None, None], 3), ([True, True, False], 3), ([None, False], None)]


def test_a_withdrawn_article_is_nowhere_until_it_is_put_back(project, member, add_articles):
    [article], reviewer = add_articles([0.6, 0.4], labels={"bias": [True, False]}), member("reviewer")
    reviewer.call("PUT", f"articles/{article.pk}/withdrawal/")
    assert (member("annotator").take(), documents(project), reviewer.read("")["labelled"]) == (None, [], 0)
    assert len(reviewer.read("articles/", status="withdrawn")["results"]) == 1
    reviewer.call("PUT", f"articles/{article.pk}/withdrawal/", withdrawn=False)
    assert documents(project)[0].labels.bias == [True, False]
