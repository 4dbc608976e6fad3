"""A flag's reason and an unclear leaning, on the article's page, in the workbench's data and in exports."""

import csv
import io

import pytest

from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.predictions import analysis
from slantlab_annotations.versions.store import serving_version
from slantlab_ml.document import Prediction, Reason, Span
from slantlab_ml.leaning.settings import NO_CLEAR_LEANING
from tests.apps.conftest import API, PAGES, configure

TEXT = "The Gazette met the mayor. It <i>smeared</i> her. It rained."
REASON = Reason(TEXT.index("<i>"), TEXT.index(" her"), "lexical", "negative", Span(4, 11))
MADE = Prediction(
    bias=[0.1, 0.9, 0.1],
    reasons=[REASON],
    leaning={"left": 0.4, "center": 0.35, "right": 0.25},
    leaning_note=NO_CLEAR_LEANING,
)


@pytest.fixture
def article(project, add_articles):
    [article] = add_articles(None, text=TEXT, source="Gazette")
    analysis.store(article, serving_version(project), MADE)
    return article


def test_the_page_says_them_as_text_and_exports_keep_them(member, article, write):
    reader = member("reader")
    page = reader.get(f"{PAGES}articles/{article.pk}/").text
    assert 'loaded wording against <bdi>Gazette</bdi>: <q dir="auto">&lt;i&gt;smeared&lt;/i&gt;</q>' in page
    assert (page.count("The model suspects"), NO_CLEAR_LEANING in page, "<strong>40%" in page) == (1, True, True)

    [exported] = read_documents([write("export.jsonl", reader.get(f"{API}export/").getvalue())])
    assert exported.prediction.reasons == [REASON]
    [row] = csv.DictReader(io.StringIO(reader.get(f"{API}export/?format=articles-csv").getvalue().decode()))
    assert (row["model_leaning"], row["model_leaning_note"]) == ("left", NO_CLEAR_LEANING)


def test_a_target_does_not_give_a_hidden_outlet_away(member, article):
    work = member("annotator").take()
    assert work["prediction"]["reasons"][0]["target"] == {"start": 4, "end": 11}
    assert "Gazette" not in str(work)


def test_someone_who_may_label_blind_is_shown_no_reason(project, member, article):
    configure(project, blind_share=1)
    assert "The model suspects" not in member("admin").get(f"{PAGES}articles/{article.pk}/").text
