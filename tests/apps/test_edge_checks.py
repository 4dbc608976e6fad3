"""Single questions about two events, from handing them out to the gate."""

import pytest

from slantlab_annotations.datasets.snapshots import read_training_set, take_training_set
from slantlab_annotations.labelling.models import EdgeCheck
from slantlab_annotations.training import runs
from slantlab_ml.events.corrections import edges_by_span
from slantlab_ml.progress import silent
from tests.apps.conftest import EVENTS, configure, documents, run_jobs
from tests.apps.test_codebook import ask
from tests.codebooks import FRAME

FAILED, STRUCK = [6, 12], [22, 28]


def take(person):
    return person.call("POST", "edge-checks/next/").json()["check"]


def give(person, answer, check=None):
    check = check or take(person)
    assert person.call("PUT", f"edge-checks/{check['id']}/answer/", answer=answer).status_code == 204
    return check


def edges(labels):
    return [kind for kind, _ in edges_by_span(labels).values()]


@pytest.fixture
def question(project, add_articles):
    """Did "struck" cause "failed"? It runs against the text's order."""
    [article] = add_articles([0.9, 0.1], source="Drivers")

    def question(**fields):
        return project.edge_checks.create(
            article=article, **{"offsets": STRUCK + FAILED, "type": "causes", "wanted": 1} | fields
        )

    return question


@pytest.mark.parametrize(
    ("answer", "stored"), [("yes", ["caused_by"]), ("reversed", ["causes"]), ("no", ["none"]), ("unsure", [])]
)
def test_the_last_answer_is_the_label(project, member, question, answer, stored):
    question()
    check = give(ada := member("annotator"), "reversed" if answer == "yes" else "yes")
    assert (check["source"]["before"], check["source"]["word"], check["target"]["word"]) == (
        "████ ",
        "struck",
        "failed",
    )
    give(ada, answer, check)
    [document] = documents(project)
    assert (edges(document.labels), len(document.labels.events)) == (stored, 2 * len(stored))
    assert (take(member("annotator", "ben")) is None) == bool(stored)


def test_a_checked_article_is_still_to_be_labelled_and_keeps_its_checks(project, member, question):
    question()
    question(type="coreference")
    ada, admin = member("annotator"), member("admin")
    first = give(ada, "yes")
    assert (admin.read("")["labelled"], len(admin.read("articles/", status="unlabelled")["results"])) == (0, 1)
    work = ada.label(True, False)
    give(ada, "no")
    give(ada, "reversed", first)
    assert ada.submit(work, bias=[False, False], revision=1).status_code == 200
    [made] = documents(project)[0].annotations
    assert (made.bias, sorted(edges(made)), admin.read("")["labelled"]) == ([False, False], ["causes", "none"], 1)


def test_nobody_is_asked_what_they_decided_in_the_workbench(member, question):
    question()
    relation = {"source": 0, "target": 1, "family": "causal", "type": "causes"}
    (ada := member("annotator")).label(True, False, events=EVENTS, relations=[relation])
    assert (take(ada), bool(take(member("annotator", "ben")))) == (None, True)


def test_overlap_and_adjudication(project, member, question):
    check = question(wanted=2)
    ada, ben, cy, reviewer = *(member("annotator", name) for name in ("ada", "ben", "cy")), member("reviewer")
    held = take(ada), take(ben)
    assert take(cy) is None
    give(ada, "yes", held[0])
    give(ben, "no", held[1])
    case = reviewer.read(route := f"articles/{check.article_id}/adjudication/")
    [asked] = case["questions"]
    assert asked["views"] == {"ada": "caused_by", "ben": "none"}
    assert asked["wordings"]["caused_by"] == "“struck” caused “failed”"
    reviewer.call("PUT", route, seen=case["seen"], answers={asked["place"]: "none"})
    assert (edges(documents(project)[0].labels), reviewer.read("")["labelled"]) == (["none"], 0)


def test_a_check_survives_a_merge_of_its_sentences(project, member, question):
    check = question()
    give(member("annotator"), "yes")
    assert member("reviewer").call("POST", f"articles/{check.article_id}/merge/", start=0).status_code == 204
    assert edges(documents(project)[0].labels) == ["caused_by"]


def test_a_blind_check_does_not_make_a_ruling_on_assisted_work_blind(project, member, question):
    check, admin = question(), member("admin")
    configure(project, overlap_share=1)
    ask(admin, FRAME)
    for name, frame in (("ada", "money"), ("ben", "conflict")):
        member("annotator", name).label(True, False, answers={"frame": frame})
    give(member("annotator", "cy"), "yes")
    case = admin.read(route := f"articles/{check.article_id}/adjudication/")
    admin.call("PUT", route, seen=case["seen"], answers={case["questions"][0]["place"]: "money"})
    assert admin.read("articles/", status="blind")["results"] == []


def test_whoever_has_seen_the_model_does_not_score_it(member, question):
    check, reviewer = question(weight=30), member("reviewer")
    reviewer.read(f"articles/{check.article_id}/")
    assert (take(reviewer), bool(take(member("annotator")))) == (None, True)


def test_a_round_is_chosen_answered_and_feeds_the_gate(project, member, add_articles, demo):
    configure(project, overlap_share=1)
    texts = [f"{article.text} It was day {n}." for n in range(2) for article in demo]
    add_articles(*[None] * 12, text=texts.__getitem__)
    keys = list(project.articles.order_by("id").values_list("pk", flat=True))
    project.articles.filter(pk__in=keys[2:]).update(part="dev")
    admin, ada, ben = member("admin"), member("annotator", "ada"), member("annotator", "ben")
    admin.call("POST", "rounds/", name="Edges", kind="edges", members=["ada"], articles=200)
    run_jobs("edge checks")
    assert (ada.get("/projects/harbour-news/annotate/").url, take(ben)) == ("/projects/harbour-news/edge-checks/", None)
    while check := take(ada):
        give(ada, "yes" if check["id"] % 2 else "no", check)
    [state] = admin.read("rounds/")["results"]
    assert state["done"] == state["articles"] == EdgeCheck.objects.count() > 60

    sampled = [bool(document.edge_sample) for document in read_training_set(take_training_set(project))]
    assert sampled == [False] * 2 + [True] * 10
    project.jobs.filter(kind="grouping").delete()
    version, _ = runs.train_now(project, "quick", silent)
    scores = {score["name"]: score for score in version.scores}
    assert (scores["Relation F1"]["articles"], "before" in scores["Relation F1"]) == (10, True)
    assert " are gone, and " in scores["Edges as before"]["note"]
