import random

import numpy as np
import pytest
from scipy import stats

from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.predictions.models import Prediction
from tests.apps.conftest import API, PAGES, configure, documents

COUNT = 10  # sentences


def text(n):
    return 'Talks failed. Drivers struck. "It is a disgrace." ' + "".join(f"On{n} day{k}. " for k in range(COUNT - 3))


@pytest.fixture
def truth(project, add_articles):
    """The model knows which articles are slanted, but is far too hard on the Lantern."""
    chance = random.Random(0)
    rates = [chance.uniform(0, 0.4 if n % 3 else 0.8) for n in range(150)]
    scores = [[rate if n % 3 == 0 else 0.4 + rate] * COUNT for n, rate in enumerate(rates)]
    add_articles(*scores, text=text, source=lambda n: "Lantern" if n % 3 else "Courier")
    configure(project, goal="measure")
    return {f"Article {n}": [k < round(rate * COUNT) for k in range(COUNT)] for n, rate in enumerate(rates)}


def label(annotator, truth, articles):
    for _ in range(articles):
        work = annotator.take()
        annotator.submit(work, bias=truth[work["title"]], seconds=180)


def test_the_model_alone_is_unvalidated_and_a_sample_corrects_it(project, member, truth):
    admin, question = member("admin"), {"by": "source", "first": "Courier", "second": "Lantern", "scope": "corpus"}
    label(admin, truth, 6)
    _, courier, lantern = (before := admin.read("findings/", **question))["figures"]
    assert (courier["value"] < lantern["value"], courier["low"], before["methods"]) == (True, None, "")
    assert "Unvalidated" in courier["note"]
    assert (courier["more_articles"], courier["more_hours"]) == (20 - courier["articles"], pytest.approx(0.9, abs=0.11))

    label(admin, truth, 54)
    found, labels = admin.read("findings/", **question), np.array(list(truth.values()))
    true = [labels.mean(), labels[::3].mean(), np.delete(labels, np.s_[::3], axis=0).mean()]
    for figure, value in zip([*found["figures"], found["difference"]], [*true, true[1] - true[2]], strict=True):
        assert abs(figure["value"] - value) < figure["high"] - figure["low"] < 0.04
    assert "60 of 150 articles, stratified by source" in found["methods"]
    assert "prediction-powered" in found["methods"]

    Prediction.objects.update(learnt=["bias"])
    alone = admin.read("findings/", **question)
    sampled = [d for d in documents(project) if d.labels]
    weights = [1 / d.inclusion_probability for d in sampled]
    assert alone["figures"][0]["value"] == pytest.approx(
        np.average([np.mean(d.labels.bias) for d in sampled], weights=weights), abs=1e-5
    )
    assert "trained on some of the sampled articles" in alone["methods"]
    assert alone["difference"]["high"] - alone["difference"]["low"] > 2 * (
        found["difference"]["high"] - found["difference"]["low"]
    )
    assert b"Courier less Lantern" in admin.get(f"{API}findings/csv/", question).content
    assert admin.get(f"{API}findings/svg/", question).text.count("<circle") == 4


def test_new_articles_must_be_sampled_before_the_interval_returns(member, add_articles, truth):
    admin = member("admin")
    label(admin, truth, 30)
    assert admin.read("findings/")["figures"][0]["low"] is not None
    add_articles(*[None] * 150, text=text, source="Courier")
    assert "sample needs" in admin.read("findings/")["figures"][0]["note"]


def test_articles_that_the_model_chose_or_that_were_labelled_beside_it_are_no_sample(project, member, truth):
    configure(project, goal="train", blind_share=0.5)
    label(admin := member("admin"), truth, 50)
    assert admin.read("findings/")["figures"][0]["articles"] == 0


def test_a_labelled_corpus_speaks_for_itself_with_and_without_quotations(member, add_articles):
    def labels(n):
        return {"bias": [n % 2 == 0, False, True, *[False] * 7], "leaning": "left" if n % 5 == 0 else "right"}

    add_articles(*[None] * 40, text=text, labels=labels, date=lambda n: f"{2020 + n % 2}-01-01")
    reader = member("reader")

    def values(**question):
        return [figure["value"] for figure in reader.read("findings/", by="year", **question)["figures"]]

    assert (values(), values(what="own-voice"), values(what="leaning:left")) == (
        [0.15, 0.2, 0.1],
        [0.05, 0.1, 0],
        [0.2] * 3,
    )
    coverage, corpus = (reader.read("findings/", scope=scope)["figures"][0] for scope in ("coverage", "corpus"))
    assert coverage["high"] - coverage["low"] == pytest.approx(2 * 2.02 * 0.05 / 40**0.5, rel=0.05)
    assert corpus["low"] == corpus["high"]
    assert "It is a disgrace" in reader.get(f"{PAGES}findings/sentences/?column=year&value=2021").text
    assert "It is a disgrace" not in reader.get(f"{PAGES}findings/sentences/?own_voice=true").text


def by_title(annotator, answers):
    """Labels whatever comes, with what `answers` gives for the article's number."""
    while work := annotator.take():
        assert annotator.submit(work, **answers(int(work["title"].split()[-1]))).status_code == 200


def test_what_people_mark_as_not_content_is_left_out(project, member, add_articles):
    configure(project, blind_share=1)
    add_articles(*[None] * 3, text=text, source=lambda n: "Lantern" if n else "Courier")
    marked = {"bias": [True, False, *[None] * 8], "not_content": list(range(2, 10))}
    by_title(admin := member("admin"), lambda n: {"bias": [True, *[False] * 9]} if n else marked)
    found = admin.read("findings/", by="source", scope="corpus", first="Courier", second="Lantern")
    assert [f["value"] for f in (*found["figures"], found["difference"])] == [round(3 / 22, 5), 0.5, 0.1, 0.4]
    assert "1 of 2 biased" in admin.get(f"{PAGES}articles/").text


def test_the_model_corrects_for_sentences_that_it_read_and_people_left_out(project, member, add_articles):
    """Its scores are exactly people's labels, on twice the sentences, so the estimate must be the corpus's rate."""
    counts = [n % 5 for n in range(100)]
    add_articles(*[[1] * count + [0] * (COUNT - count) for count in counts], text=text)
    configure(project, goal="measure")
    admin = member("admin")
    for _ in range(25):
        work = admin.take()
        count = counts[int(work["title"].split()[-1])]
        admin.submit(work, bias=[k < count for k in range(5)] + [None] * 5, not_content=[5, 6, 7, 8, 9])
    [figure] = admin.read("findings/", scope="corpus")["figures"]
    assert figure["value"] == 0.4


@pytest.mark.parametrize("blind_share", [0, 1])
def test_a_small_group_that_people_have_labelled_shows_their_labels(project, member, add_articles, blind_share):
    configure(project, blind_share=blind_share)
    add_articles(*[[0.9] * COUNT] * 15, text=text)
    admin = member("admin")
    for _ in range(14):
        admin.label(True, *[False] * 9)
    [figure] = admin.read("findings/")["figures"]
    assert (figure["value"], figure["low"], figure["basis"]) == (0.1, None, "people")
    assert ("14 of 15 articles" in figure["note"], "14 of them not" in figure["note"]) == (True, not blind_share)


def test_held_out_stories_give_the_textbook_ratio_and_its_interval(project, member, add_articles):
    """The default goal. 25 of 50 stories, of two articles each, are held out."""
    configure(project, held_out_share=0.5)
    add_articles(*[None] * 100, text=text, story=lambda n: f"story {n // 2}", source=lambda n: "AB"[n % 2])
    biased = [(n // 2 * 7) % 5 + n % 2 for n in range(100)]
    admin = member("admin")
    project.articles.filter(part="train").update(stage=2)  # as if others had them
    by_title(admin, lambda n: {"bias": [k < biased[n] for k in range(COUNT)]})

    held_out = [n for n, document in enumerate(documents(project)) if document.part != "train"]
    stories = np.array(biased)[held_out].reshape(-1, 2).sum(axis=1) / (2 * COUNT)
    found = admin.read("findings/", by="source", first="B", second="A", scope="corpus")
    whole, gap = found["figures"][0], found["difference"]
    margin = stats.t.ppf(0.975, 23) * np.sqrt((1 - 0.5) * stories.var(ddof=1) / 25)
    assert (whole["articles"], whole["value"]) == (50, pytest.approx(stories.mean()))
    assert (whole["high"] - whole["low"]) / 2 == pytest.approx(margin, rel=0.02)
    assert (gap["articles"], gap["value"]) == (50, pytest.approx(0.1))
    assert gap["high"] - gap["low"] < 0.02  # within a story, B always has one more
    assert "A random sample of 50 of 100 articles, of whole stories," in found["methods"]
    # Half the margin takes 1 / n = 1 / 100 + (1 / 50 - 1 / 100) / 4, which is 80 articles.
    plan = admin.read("findings/", scope="corpus", margin=(whole["high"] - whole["low"]) / 4)["figures"][0]
    assert plan["more_articles"] in (30, 31)


def test_a_part_that_came_in_a_file_is_no_random_sample(project, member, add_articles):
    configure(project, held_out_share=0.3)
    one_sentence = [{"start": 0, "end": 13}]
    add_articles(*[None] * 90, sentences=one_sentence, part=lambda n: "test" if n < 30 else "train")
    admin = member("admin")
    project.articles.filter(part="train").update(stage=2)  # as if others had them
    by_title(admin, lambda n: {"bias": [n % 3 == 0]})
    found = admin.read("findings/")
    assert (found["figures"][0]["low"], found["methods"]) == (None, "")
    assert "came in a file" in found["figures"][0]["note"]


def test_a_projects_own_export_imported_again_changes_no_finding(project, member, truth, write):
    label(admin := member("admin"), truth, 25)
    choices = ("none", "names", "pseudonyms")
    files = [
        write(f"{c}.jsonl", admin.get(f"{API}export/", {"annotators": c, "keep_blind": True}).getvalue())
        for c in choices
    ]
    work = admin.read("assignments/")["results"][0]
    assert admin.submit(work, bias=[True] * COUNT, revision=1).status_code == 200
    before = admin.read("findings/")
    assert [import_paths(project, [file]).report["annotations"] for file in files] == [0] * 3
    assert admin.read("findings/") == before
