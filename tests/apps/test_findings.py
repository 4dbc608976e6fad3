import random

import numpy as np
import pytest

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

    Prediction.objects.update(learnt_bias=True)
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
