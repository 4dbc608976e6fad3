import pytest

from slantlab_annotations.labelling.models import Annotation, Assignment
from tests.apps.conftest import EVENTS, PAGES, configure, documents

DOUBTFUL = [0.8, 0.1]


def draft(client, work, **body):
    return client.call("PUT", f"assignments/{work['id']}/draft/", **body)


def test_a_submission_records_what_was_suggested_and_what_was_left_untouched(project, member, add_articles):
    add_articles(DOUBTFUL)
    member("admin").call("POST", "guidelines/", text="Be *fair*.")
    rejected = [{"source": 0, "target": 1, "family": "causal", "type": "none"}]
    member("annotator", "ada").label(None, True, accept_suggestions=True, events=EVENTS, relations=rejected, seconds=9)
    [document] = documents(project)
    [made] = document.annotations
    assert (made.bias, made.untouched, made.seconds, made.guidelines) == ([True, True], [0], 9, 2)
    assert (made.suggestions_shown, made.suggested, made.suggested_by) == (True, [True, False], "starter")
    assert made.annotator.startswith("annotator-")
    assert [tally.origin for tally in document.labels.provenance.bias] == ["untouched", "assisted"]
    assert [edge.type for edge in (*document.labels.relations, *document.prediction.relations)] == ["none", "causes"]


def test_unsure_and_not_content_take_no_suggestion(project, member, add_articles):
    add_articles(DOUBTFUL)
    member("annotator").label(unsure=[0], not_content=[1], accept_suggestions=True)
    [document] = documents(project)
    assert (document.labels.bias, document.labels.unsure, document.content_sentences) == ([None, None], [0], [0])


def test_a_draft_is_kept_but_is_no_label(project, member, add_articles):
    add_articles(DOUBTFUL)
    annotator = member("annotator")
    work = annotator.take()
    assert draft(annotator, work, bias=[True, None], seconds=4).json()["revision"] == 1
    again = annotator.take()
    assert (again["id"], again["draft"]["bias"], again["revision"]) == (work["id"], [True, None], 1)
    assert documents(project)[0].labels is None


def test_a_tab_may_replace_its_own_unanswered_save_but_not_anothers(member, add_articles):
    add_articles(DOUBTFUL)
    annotator = member("annotator")
    work = annotator.take()

    def save(writer, sequence, *bias):
        return draft(annotator, work, bias=bias, revision=0, writer=writer, sequence=sequence).status_code

    assert [
        save("a", 1, True, None),
        save("a", 3, True, True),
        save("a", 2, False, None),
        save("b", 9, False, False),
    ] == [200, 200, 409, 409]
    assert annotator.take()["draft"]["bias"] == [True, True]


def test_a_retry_is_not_doubled_and_a_stale_page_does_not_overwrite(member, add_articles):
    add_articles(DOUBTFUL)
    annotator = member("annotator")
    work = annotator.take()
    assert [annotator.submit(work, bias=[True, True], seconds=n).json()["revision"] for n in (1, 2)] == [1, 1]
    assert annotator.submit(work, bias=[False, False]).status_code == 409
    assert annotator.submit(work, bias=[False, False], revision=1).json()["revision"] == 2
    assert [row["labels"]["bias"] for row in annotator.read(f"assignments/{work['id']}/history/")] == [
        [True, True],
        [False, False],
    ]
    assert Annotation.objects.get(current=True).content["bias"] == [False, False]
    assert member("admin").submit(work, bias=[True, True], revision=2).status_code == 404


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "Nothing is labelled yet"),
        ({"bias": [True]}, "1 bias labels for 2 sentences"),
        ({"bias": "yes"}, "Expected `array`"),
        ({"labels": {}}, "unknown field `labels`"),
        ({"bias": [True, None], "unsure": [0]}, "that has a label"),
        ({"events": [{"start": 0, "end": 999}]}, "outside the text"),
        ({"events": EVENTS, "rejected_events": EVENTS}, "listed twice"),
        ({"events": EVENTS, "relations": [{"source": 0, "target": 2, "family": "causal", "type": "causes"}]}, "join"),
        ({"events": EVENTS, "relations": [{"source": 0, "target": 1, "family": "causal", "type": "after"}]}, "type"),
    ],
)
def test_bad_labels_are_refused(member, add_articles, body, message):
    add_articles(DOUBTFUL)
    annotator = member("annotator")
    response = annotator.submit(annotator.take(), **body)
    assert response.status_code == 400
    assert message in response.json()["detail"]
    assert not Annotation.objects.exists()
    assert Assignment.objects.get().draft is None


@pytest.mark.parametrize("role", ["annotator", "admin"])
def test_blind_work_receives_no_prediction_and_no_other_answer(project, member, add_articles, role):
    configure(project, blind_share=1, overlap_share=1)
    [article] = add_articles([0.8125, 0.1])
    first, second = member("annotator", "first"), member(role)
    other = first.label(True, False, leaning="right")
    first.call("POST", f"assignments/{other['id']}/comments/", text="Plainly slanted")
    work = second.take()
    assert (work["prediction"], work["doubtful"], work["selected_by"]) == (None, [], None)
    for page in (f"annotate/{work['id']}/", "articles/", "work/", "inbox/"):
        assert not any(leak in second.get(PAGES + page).text for leak in ("0.8125", "46%", "1 of 2 biased", "Plainly"))
    for method, route in (
        ("POST", f"assignments/{work['id']}/explanation/"),
        *(
            (method, f"articles/{article.pk}/{route}")
            for method, route in (("GET", ""), ("POST", "explanation/"), ("GET", "adjudication/"))
        ),
    ):
        assert second.call(method, route).status_code == 403, route
    if role == "admin":
        assert second.read("articles/")["results"][0]["score"] is None
        for query in ({"min_score": 0.4}, {"order": "-score"}, {"label": "right"}):
            assert second.read("articles/", **query)["results"] == []
    second.submit(work, bias=[None, True], accept_suggestions=True)
    assert "0.8125" not in str(second.read(f"assignments/{work['id']}/"))
    assert second.call("POST", f"assignments/{work['id']}/explanation/").status_code == 403
    assert sorted(made.bias for made in documents(project)[0].annotations if not made.leaning) == [[None, True]]


def test_a_comment_reaches_the_reviewers_and_their_reply_its_author_alone(member, add_articles):
    add_articles(None)
    annotator, reviewer, other = member("annotator"), member("reviewer"), member("annotator", "other")
    work = annotator.take()
    for _ in range(2):
        thread = annotator.call(
            "POST", f"assignments/{work['id']}/comments/", text="<b>Cut off?</b>", sentence=1
        ).json()
    annotator.call("POST", f"assignments/{work['id']}/skip/", reason="Broken")
    inbox = reviewer.read("threads/", closed=False)["results"]
    assert [(t["flag"], t["sentence"], t["messages"][0]["text"]) for t in inbox] == [
        (True, None, "Skipped: Broken"),
        (False, "Drivers struck n0 at dock0 on day0.", "<b>Cut off?</b>"),
    ]
    reviewer.call("POST", f"threads/{thread['id']}/", text="It is whole.")
    assert "It is whole." in annotator.get(f"{PAGES}inbox/").text
    assert other.read("threads/")["results"] == []
    assert other.call("POST", f"threads/{thread['id']}/", text="Me too").status_code == 404


def test_a_bare_flag_and_a_bare_skip_reach_the_reviewers_and_a_reply_is_noticed(member, add_articles):
    add_articles(None, None)
    annotator, reviewer = member("annotator"), member("reviewer")
    route = f"assignments/{annotator.take()['id']}/"
    assert annotator.call("POST", f"{route}comments/", text=" ").status_code == 400
    flag = annotator.call("POST", f"{route}comments/", flag=True).json()
    annotator.call("POST", f"{route}skip/")
    assert ("2 new" in reviewer.get(PAGES).text, annotator.take()["unread"]) == (True, 0)
    assert [(t["flag"], t["unread"], t["messages"][0]["text"]) for t in reviewer.read("threads/")["results"]] == [
        (True, True, "Skipped without a reason."),
        (True, True, "Flagged without a comment."),
    ]
    reviewer.call("POST", f"threads/{flag['id']}/", text="What is wrong?")
    reviewer.call("PATCH", f"threads/{flag['id']}/", closed=True)
    assert (" new<" in reviewer.get(PAGES).text, annotator.take()["unread"]) == (False, 1)
    assert "1 new" in annotator.get(f"{PAGES}work/").text
    inbox = annotator.get(f"{PAGES}inbox/").text
    assert (inbox.index("What is wrong?") < inbox.index("Skipped without"), annotator.take()["unread"]) == (True, 0)
    annotator.call("POST", f"threads/{flag['id']}/", text="It is cut off.")
    assert "1 new" in reviewer.get(PAGES).text


def test_the_work_list_tells_a_revision_that_is_not_submitted(member, add_articles):
    add_articles(DOUBTFUL)
    annotator, states = member("annotator"), []
    work = annotator.label(True, None, accept_suggestions=True)
    for revision, bias in enumerate([[False, None], [True, None], [False, False]], 1):
        draft(annotator, work, bias=bias, revision=revision)
        states.append(annotator.read("assignments/")["results"][0]["state"])
    assert states == ["revising", "submitted", "revising"]
    assert "not submitted yet" in annotator.get(f"{PAGES}work/").text
