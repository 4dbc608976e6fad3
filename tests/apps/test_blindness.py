"""A label is blind only if no page or call had shown its author the article's scores or another's answers."""

import io
import json
import re
import zipfile

import pytest

from slantlab_annotations.datasets.snapshots import take_training_set
from slantlab_annotations.formats.writers.jsonl import write_jsonl
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.projects.setup import create_project
from slantlab_annotations.training import runs
from slantlab_ml.progress import silent
from tests.apps.conftest import API, PAGES, configure, documents, run_jobs

SCORES = [0.8125, 0.01]


def own_annotation(project, client):
    name = project.pseudonym(client.user.pk)
    return next(made for document in documents(project) for made in document.annotations if made.annotator == name)


def rate(client):
    figure = client.read("findings/", scope="corpus")["figures"][0]
    return figure["value"], figure["articles"]


def through_a_snapshot(lead, key):
    made = lead.call("POST", "snapshots/", name="All").json()
    run_jobs("snapshot")
    assert "no longer count as blind" in lead.get(f"{PAGES}datasets/{made['id']}/").text
    with zipfile.ZipFile(io.BytesIO(lead.get(f"{API}snapshots/{made['id']}/file/").getvalue())) as archive:
        assert b"0.8125" in archive.read("articles.jsonl")


def through_an_explanation(lead, key):
    lead.call("POST", f"articles/{key}/explanation/", level="bias", sentence=0)
    run_jobs("explanation")
    assert lead.read(f"articles/{key}/explanation/", level="bias", sentence=0)["explanation"]


def through_the_training_set(lead, key):
    runs.train_now(lead.user.memberships.get().project, "quick", silent)
    assert "no longer count as blind" in lead.get(f"{PAGES}models/1/training-set/").text
    assert b"annotator-" in lead.get(f"{API}versions/1/training-set/").getvalue()


WAYS_TO_SEE = {
    "the button": lambda lead, key: lead.post(f"{PAGES}do/reveal_article/{key}/"),
    "the article's call": lambda lead, key: lead.read(f"articles/{key}/"),
    "the list's call": lambda lead, key: lead.read("articles/"),
    "the list's link": lambda lead, key: lead.get(f"{PAGES}articles/?keep_blind=false"),
    "the case's call": lambda lead, key: lead.read(f"articles/{key}/adjudication/"),
    "the sentences' call": lambda lead, key: lead.read("findings/sentences/"),
    "an export": lambda lead, key: lead.get(f"{API}export/?format=csv").getvalue(),
    "the Export page": lambda lead, key: lead.post(f"{PAGES}do/download/").getvalue(),
    "a snapshot": through_a_snapshot,
    "an explanation": through_an_explanation,
    "a training set": through_the_training_set,
}


@pytest.fixture
def awaited(project, member, add_articles):
    """An article that one person has labelled blind, and that waits for a second."""
    configure(project, blind_share=1, overlap_share=1)
    [article] = add_articles(SCORES)
    member("annotator").label(True, False, leaning="right")
    return article.pk


@pytest.mark.parametrize("way", WAYS_TO_SEE)
def test_a_label_is_not_blind_once_its_author_has_seen(project, member, awaited, way):
    lead = member("admin")
    work = lead.take()
    lead.call("POST", f"assignments/{work['id']}/skip/")
    WAYS_TO_SEE[way](lead, awaited)
    assert lead.read(f"assignments/{work['id']}/")["seen_elsewhere"]
    lead.submit(work, bias=[False, False])
    assert (own_annotation(project, lead).suggestions_shown, rate(lead)) == (True, (0.5, 1))


def test_pages_show_nothing_until_asked_and_cost_nothing(project, member, awaited):
    lead = member("admin")
    lead.read("report/")
    run_jobs("report")
    pages = [f"articles/{awaited}/", f"review/{awaited}/", "articles/", "articles/?label=right", "findings/sentences/"]
    for page in (*pages, "dashboard/", "datasets/", ""):
        text = lead.get(PAGES + page).text
        assert not re.search(r"81%|>Biased<|1 of 2 biased|>right</s|labelled it <|Talks failed.</span> <", text), page
    assert "no longer count as blind" in lead.get(PAGES + pages[0]).text
    assert "0 of 1 article" in lead.get(PAGES + pages[3]).text
    assert "Show them all the same" in lead.get(PAGES + pages[3]).text
    assert "Show them all the same" not in lead.get(f"{PAGES}articles/?source=Nobody").text
    [exported] = lead.post(f"{PAGES}do/download/", {"keep_blind": "true"}).getvalue().splitlines()
    for shown in (json.loads(exported), lead.read(f"articles/{awaited}/", keep_blind=True)):
        assert (shown["prediction"], shown["annotations"], shown["labels"]) == (None, [], None)
    assert lead.get(f"{API}export/?keep_blind=true&label=right").getvalue() == b""
    lead.label(False, False)
    assert (own_annotation(project, lead).suggestions_shown, rate(lead)) == (False, (0.25, 1))
    assert "81%" in lead.get(PAGES + pages[0]).text


def test_a_blind_submission_stays_the_one_that_counts(project, member, add_articles, write):
    configure(project, blind_share=1)
    [article], lead = add_articles(SCORES), member("admin")
    work = lead.label(False, False)
    assert "81%" in lead.get(f"{PAGES}articles/{article.pk}/").text
    lead.submit(work, bias=[False, False])  # a retry
    assert not own_annotation(project, lead).suggestions_shown
    for revision, bias in enumerate([[True, False], [True, True]], 1):
        lead.submit(work, bias=bias, revision=revision)
        made, [document] = own_annotation(project, lead), documents(project)
        assert (made.bias, made.suggestions_shown, made.blind_submission.bias) == (bias, True, [False, False])
        assert (document.labels.provenance.bias[0].origin, rate(lead)) == ("assisted", (0, 1))

    import_paths(copy := create_project("Copy"), [write("export.jsonl", b"".join(write_jsonl([document])))])
    assert documents(copy) == [document]
    assert copy.variable_outcomes.get(variable="bias").votes == {"not biased": 2}


def test_a_reader_who_becomes_an_annotator_has_still_seen_it(project, member, add_articles):
    configure(project, blind_share=1)
    [article] = add_articles(SCORES)
    assert "81%" in member("reader", "kim").get(f"{PAGES}articles/{article.pk}/").text
    (kim := member("annotator", "kim")).label(True, False)
    assert own_annotation(project, kim).suggestions_shown


def test_someone_alone_browses_everything_and_still_gets_findings(project, member, add_articles):
    configure(project, goal="measure")
    articles, lead = add_articles(*[SCORES] * 40), member("admin")
    for page in ("articles/?order=-score", *(f"articles/{article.pk}/" for article in articles)):
        assert lead.get(PAGES + page).status_code == 200
    lead.read("articles/")
    for _ in range(20):
        lead.label(True, False)
    figure = lead.read("findings/")["figures"][0]
    assert (figure["articles"], figure["value"], figure["low"] < 0.5) == (20, 0.5, True)


def test_a_sampled_article_that_was_not_labelled_blind_goes_to_someone_else(project, member, add_articles):
    configure(project, goal="measure")
    [article], lead, other = add_articles(SCORES), member("admin"), member("reviewer")
    for client in (lead, other):
        client.read(f"articles/{article.pk}/")
    lead.label(True, True)
    assert other.take() is None
    member("annotator").label(True, False)
    assert rate(lead) == (0.5, 1)


def test_what_was_never_shown_costs_nothing(project, member, add_articles):
    configure(project, blind_share=1)
    [article], lead = add_articles(None), member("admin")
    made = lead.call("POST", "snapshots/", name="Before the analysis").json()
    run_jobs("snapshot")
    lead.get(f"{API}export/").getvalue()
    run_jobs("analysis")
    assert lead.get(f"{PAGES}datasets/{made['id']}/", follow=True).getvalue().startswith(b"PK")
    lead.label(True, False)
    assert not own_annotation(project, lead).suggestions_shown
    assert take_training_set(project).answered == [article.pk]


def test_someone_alone_merges_sentences_and_keeps_their_blind_labels(project, member, add_articles):
    configure(project, blind_share=1)
    [article], lead = add_articles([0.5] * 3, text="Talks failed. Drivers struck. Fares rose."), member("admin")
    work = lead.label(False, True, False)
    lead.get(f"{PAGES}articles/{article.pk}/")
    lead.call("POST", f"articles/{article.pk}/merge/", start=0)
    lead.submit(work, bias=[True, False], revision=lead.take()["revision"])
    assert rate(lead) == (0.5, 1)
    lead.call("POST", f"articles/{article.pk}/split/", start=0, before="Drivers")
    assert (own_annotation(project, lead).blind_submission.bias, rate(lead)) == ([False, True, False], (0.33333, 1))


def test_the_list_hides_a_few_imported_labels_from_someone_who_must_label_the_rest(project, member, add_articles):
    configure(project, goal="measure")
    add_articles(None, text="Talks failed. Drivers struck. Fares rose.", labels={"bias": [True, None, None]})
    lead = member("admin")
    assert "Others' labels are left out" in lead.get(f"{PAGES}articles/").text
    lead.label(False, False, False)
    assert rate(lead) == (0, 1)


def test_labels_exported_without_their_authors_say_that_a_reviewer_saw_the_scores(member, awaited, write):
    reviewer = member("reviewer")
    reviewer.read(f"articles/{awaited}/")
    route = f"articles/{awaited}/adjudication/"
    reviewer.call("PUT", route, seen=reviewer.read(route)["seen"], answers={1: "biased"})
    file = write("export.jsonl", reviewer.get(f"{API}export/?annotators=none").getvalue())
    import_paths(copy := create_project("Copy"), [file])
    assert not copy.outcomes.get().blind


@pytest.mark.parametrize("nothing", ["q=walrus", "q=---", "source=Nobody", "column=year&value=none"])
def test_an_export_of_no_articles_is_empty_and_costs_nothing(project, member, awaited, nothing):
    run_jobs("search")
    lead = member("admin")
    assert lead.get(f"{API}export/?{nothing}").getvalue() == b""
    assert lead.read(f"articles/?{nothing}")["results"] == []
    assert lead.get(f"{PAGES}articles/?{nothing}&keep_blind=false").status_code == 200
    assert not project.articles.get().exposures.filter(user=lead.user).exists()
