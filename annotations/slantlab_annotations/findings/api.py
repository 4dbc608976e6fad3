from django.http import HttpResponse
from django.utils.http import content_disposition_header
from msgspec import Struct

from slantlab_annotations.articles.models import Article
from slantlab_annotations.charts import interval_chart
from slantlab_annotations.datasets.documents import documents_of
from slantlab_annotations.datasets.filters import Filters, Text
from slantlab_annotations.findings.answers import Findings, Question, answer
from slantlab_annotations.formats.writers.tables import csv_lines
from slantlab_annotations.http import KeepBlind, Page, Paging, paged
from slantlab_annotations.labelling.exposure import held_by, reveal_answers
from slantlab_annotations.projects.access import READ_DATA, Access, allow
from slantlab_ml.quotations import quoted_sentences
from slantlab_ml.study.blind import as_labelled_blind
from slantlab_ml.study.resolution import BIASED


class WhichSentences(Paging):
    column: Text = ""
    value: Text = ""
    own_voice: bool = False
    keep_blind: KeepBlind = False


class BiasedSentence(Struct):
    number: int
    text: str
    quoted: bool
    votes: dict[str, int]


class Evidence(Struct):
    article: int
    title: str
    sentences: list[BiasedSentence]
    hidden: bool = False  # to keep you blind


@allow(READ_DATA)
def get_findings(access: Access, query: Question) -> Findings:
    """A rate for the corpus and for each group, a difference between two, and a methods paragraph."""
    return answer(access.project, query)


@allow(READ_DATA)
def findings_csv(access: Access, query: Question) -> HttpResponse:
    """The same as a table."""
    found = answer(access.project, query)
    rows = [
        (found.title, f.name, f.value, f.low, f.high, f.low is not None, f.articles, f.note, found.methods)
        for f in filter(None, (*found.figures, found.difference))
    ]
    header = ("figure", "group", "estimate", "low", "high", "validated", "labelled_articles", "note", "methods")
    return _download(access, b"".join(csv_lines(header, [rows])), "csv", "text/csv; charset=utf-8")


@allow(READ_DATA)
def findings_svg(access: Access, query: Question) -> HttpResponse:
    """The same as a chart."""
    found = answer(access.project, query)
    chart = interval_chart(found.title, list(filter(None, (*found.figures, found.difference))))
    return _download(access, chart or '<svg xmlns="http://www.w3.org/2000/svg"/>', "svg", "image/svg+xml")


@allow(READ_DATA)
def list_evidence(access: Access, query: WhichSentences) -> Page[Evidence]:
    """The sentences that anyone called biased, in a group's articles that were labelled blind."""
    articles = Filters(status="blind", column=query.column, value=query.value).of(access.project)
    page: Page[Article] = paged(
        access.request, articles.exclude(pk__in=held_by(access)), query, lambda article: article
    )
    documents = documents_of(page.results, predictions=False)
    hidden = reveal_answers(access, [article.pk for article in page.results], keep_blind=query.keep_blind)
    found = []
    for article, document in zip(page.results, map(as_labelled_blind, documents), strict=True):
        if article.pk in hidden:
            found.append(Evidence(article.pk, str(article), [], hidden=True))
            continue
        provenance, quoted = document.known.provenance, quoted_sentences(document, document.labels)
        sentences = [
            BiasedSentence(index, document.quote(document.sentences[index]), quoted[index], tally.votes)
            for index in document.content_sentences
            if provenance and (tally := provenance.bias[index]) and not (query.own_voice and quoted[index])
            if document.known.bias[index] or (BIASED in tally.votes and tally.origin != "adjudicated")
        ]
        found.append(Evidence(article.pk, str(article), sentences))
    return Page(found, page.next, page.previous)


def _download(access: Access, content: bytes | str, suffix: str, media_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{access.project.slug}-findings.{suffix}")
    return HttpResponse(content, media_type, headers={"Content-Disposition": disposition})
