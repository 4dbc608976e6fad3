from django.http import HttpResponse
from django.utils.http import content_disposition_header
from msgspec import Struct

from slantlab_annotations.articles.models import Article
from slantlab_annotations.datasets.documents import documents_of
from slantlab_annotations.datasets.filters import Filters, Text
from slantlab_annotations.findings.answers import Findings, Question, answer, answers
from slantlab_annotations.findings.quantities import quantities_called
from slantlab_annotations.findings.sections import chart_of, sections_of
from slantlab_annotations.formats.writers.tables import csv_lines
from slantlab_annotations.http import KeepBlind, Page, Paging, paged
from slantlab_annotations.labelling.exposure import held_by, reveal_answers
from slantlab_annotations.projects.access import READ_DATA, Access, allow
from slantlab_ml.codebook.fields import NOT_CONTENT, answers_to, tallies_of
from slantlab_ml.codebook.variables import BIAS, Codebook, Variable
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.quotations import quoted_sentences
from slantlab_ml.study.blind import as_labelled_blind


class WhichSentences(Paging):
    what: Text = BIAS  # or "variable:option", of a variable that goes by sentence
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
    rows = [
        (found.title, f.name, f.value, f.low, f.high, f.low is not None, f.articles, f.note, found.methods)
        for found in answers(access.project, query)
        for f in filter(None, (*found.figures, found.difference))
    ]
    header = ("figure", "group", "estimate", "low", "high", "validated", "labelled_articles", "note", "methods")
    return _download(access, b"".join(csv_lines(header, [rows])), "csv", "text/csv; charset=utf-8")


@allow(READ_DATA)
def findings_svg(access: Access, query: Question) -> HttpResponse:
    """The same as a chart."""
    chart = chart_of(sections_of(answers(access.project, query)))
    return _download(access, chart or '<svg xmlns="http://www.w3.org/2000/svg"/>', "svg", "image/svg+xml")


@allow(READ_DATA)
def list_evidence(access: Access, query: WhichSentences) -> Page[Evidence]:
    """The sentences that anyone called biased, or gave this answer for, in a group's articles labelled blind."""
    codebook = access.project.codebook
    variable, option = option_in(query, codebook)
    articles = Filters(status="blind", column=query.column, value=query.value).of(access.project)
    page: Page[Article] = paged(
        access.request, articles.exclude(pk__in=held_by(access)), query, lambda article: article
    )
    documents = documents_of(page.results, codebook, predictions=False)
    hidden = reveal_answers(access, [article.pk for article in page.results], keep_blind=query.keep_blind)
    found = []
    for article, document in zip(page.results, documents, strict=True):
        if article.pk in hidden:
            found.append(Evidence(article.pk, str(article), [], hidden=True))
            continue
        sentences = _sentences_with(variable, option, as_labelled_blind(document, codebook))
        found.append(Evidence(article.pk, str(article), [s for s in sentences if not (query.own_voice and s.quoted)]))
    return Page(found, page.next, page.previous)


def option_in(query: WhichSentences, codebook: Codebook) -> tuple[Variable, str]:
    found = quantities_called(query.what, False, codebook)
    if len(found) != 1 or not found[0].option or not found[0].variable.by_sentence:
        raise SlantlabError("`what` must name one option of a variable that goes by sentence.")
    return found[0].variable, found[0].option


def _sentences_with(variable: Variable, option: str, document: Document) -> list[BiasedSentence]:
    """Where a reviewer has ruled, only the ruling counts."""
    rules, quoted = variable.rules, quoted_sentences(document, document.labels)
    settled, tallies = answers_to(variable, document.known), tallies_of(variable, document.known)
    sentences = []
    for index in document.content_sentences:
        if tally := tallies.get(index):
            given = [settled.get(index, NOT_CONTENT)] if tally.origin == "adjudicated" else tally.votes
            if any(answer != NOT_CONTENT and option in rules.options_in(answer) for answer in given):
                votes = {rules.worded(answer, document.quote): count for answer, count in tally.votes.items()}
                sentences.append(BiasedSentence(index, document.quote(document.sentences[index]), quoted[index], votes))
    return sentences


def _download(access: Access, content: bytes | str, suffix: str, media_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{access.project.slug}-findings.{suffix}")
    return HttpResponse(content, media_type, headers={"Content-Disposition": disposition})
