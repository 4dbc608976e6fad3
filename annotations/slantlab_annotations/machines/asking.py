"""Asks a source about a project's articles, as a job that takes up where it stopped."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet, Sum

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.columns import article_count, in_use
from slantlab_annotations.articles.models import Article
from slantlab_annotations.assigning.pool import follow_suggestions
from slantlab_annotations.http import ConflictError
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.jobs.queue import open_job
from slantlab_annotations.machines.ledger import StoredLedger
from slantlab_annotations.machines.servers import connection_to
from slantlab_annotations.projects.models import Project
from slantlab_annotations.suggestions.models import Failure, Server, Source, SourceKind, Suggestion
from slantlab_annotations.suggestions.sources import new_source
from slantlab_annotations.suggestions.storing import Given, note_variables, store
from slantlab_ml.document import Document, Suggested
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress
from slantlab_ml.study.masking import as_shown
from slantlab_ml.suggesters import NoAnswerError, Suggester
from slantlab_ml.suggesters.chat import ChatSuggester, described, estimated_for
from slantlab_ml.suggesters.options import Asking, ChatOptions, HuggingFaceOptions

TRIAL = 10  # articles
_SECONDS_A_TURN, _ARTICLES_A_TURN = 10, 200
_MOST_FAILURES_IN_A_ROW = 10
_MARGIN, _ROOM_FOR_A_REQUEST = 1.5, 50_000  # of the cap that is proposed


@transaction.atomic
def set_up(project: Project, name: str, options: Asking, server: Server | None) -> Source:
    """Nothing is sent or downloaded yet."""
    variables = options.variables_in(project.codebook)
    source = new_source(
        project,
        name,
        SourceKind.CHAT if server else SourceKind.HUGGING_FACE,
        server=server,
        options=msgspec.to_builtins(options),
        stored_codebook=msgspec.to_builtins(project.codebook),
        **msgspec.structs.asdict(described(options, project.codebook))
        if isinstance(options, ChatOptions)
        else {"model": options.model},
    )
    note_variables(source, variables)
    return source


def waiting_for(source: Source) -> QuerySet[Article]:
    answered = Exists(Suggestion.objects.filter(source=source, article=OuterRef("pk")))
    failed = Exists(Failure.objects.filter(source=source, article=OuterRef("pk")))
    return in_use(source.project).filter(~answered, ~failed)


def tokens_for(source: Source, articles: QuerySet[Article]) -> int:
    """An estimate from the prompts for ten of them, or from what was spent so far, once that is known."""
    sample = list(articles.order_by("lot")[:TRIAL]) if source.kind == SourceKind.CHAT else []
    if not sample:
        return 0
    options = msgspec.convert(source.options, ChatOptions)
    tokens = sum(estimated_for(options, article.document(), source.codebook) for article in sample)
    for_a_sentence = tokens / sum(article.size for article in sample)
    if done := _sentences(source.project.articles.filter(pk__in=source.suggestions.values("article"))):
        spent = source.tokens / done
        for_a_sentence = spent if 2 * spent > for_a_sentence else for_a_sentence  # kept replies had cost nothing
    return round(for_a_sentence * _sentences(articles))


def proposed_cap(source: Source, tokens: int) -> int:
    return round(source.tokens + round(_MARGIN * tokens) + _ROOM_FOR_A_REQUEST, -4)


def _sentences(articles: QuerySet[Article]) -> int:
    return articles.aggregate(sentences=Sum("size"))["sentences"] or 0


@transaction.atomic
def open_run(source: Source, user: User | None, *, trial: bool, cap: int | None, failed_again: bool) -> Job:
    """Nothing is published. A trial takes articles that people have labelled blind, so that it can be judged."""
    if not source.is_asked:
        raise SlantlabError("This machine's answers came in a file. To add more, import another under its name.")
    if source.kind == SourceKind.CHAT:
        connection_to(source.server)
    if failed_again:
        source.failures.all().delete()
    articles, chosen = waiting_for(source), None
    if trial:
        chosen = list(articles.filter(outcome__blind=True).order_by("lot").values_list("pk", flat=True)[:TRIAL])
        chosen += articles.exclude(pk__in=chosen).order_by("lot").values_list("pk", flat=True)[: TRIAL - len(chosen)]
        articles = articles.filter(pk__in=chosen)
    cap = proposed_cap(source, tokens_for(source, articles)) if cap is None else cap
    job, is_new = open_job(source.project, Kind.SUGGESTING, user, source.pk, articles=chosen, cap=cap)
    if not is_new:
        raise ConflictError(f"{source.name} is being asked already.")
    return job


def ask(job: Job, progress: Progress) -> str | None:
    project, chosen = job.project, job.options["articles"]
    if not (source := project.sources.filter(pk=job.key).first()):
        raise SlantlabError("The machine was deleted.")
    waiting = waiting_for(source) if chosen is None else waiting_for(source).filter(pk__in=chosen)
    total = article_count(project) if chosen is None else len(chosen)
    done = max(total - waiting.count(), 0)

    def report() -> None:
        progress(f"Asking {source.name}", done, total)

    report()
    suggester = _suggester(source, job.options["cap"], report)
    at_once = source.server.at_once if source.server else 1
    keys = list(waiting.order_by("lot").values_list("pk", flat=True)[:_ARTICLES_A_TURN])
    deadline = time.monotonic() + _SECONDS_A_TURN
    for start in range(0, len(keys), at_once):
        documents = {
            article.pk: article.document() for article in Article.objects.filter(pk__in=keys[start : start + at_once])
        }
        answers = _each(partial(_answer, suggester, source), list(documents.values()))
        for (key, document), answer in zip(documents.items(), answers, strict=True):
            _keep(source, key, document, answer, job)
            done += 1
        report()
        if time.monotonic() > deadline:
            break
    if waiting.exists():
        return None
    follow_suggestions(project)
    return _outcome(source)


def _suggester(source: Source, cap: int, before_buying: Callable[[], None]) -> Suggester:
    if source.kind == SourceKind.CHAT:
        options = msgspec.convert(source.options, ChatOptions)
        return ChatSuggester(connection_to(source.server), options, StoredLedger(source, cap, before_buying))
    from slantlab_ml.suggesters.hugging_face import HuggingFaceSuggester  # torch, which the web process must not load

    suggester = HuggingFaceSuggester(msgspec.convert(source.options, HuggingFaceOptions))
    Source.objects.filter(pk=source.pk).update(**msgspec.structs.asdict(suggester.describe(source.codebook)))
    return suggester


def _answer(suggester: Suggester, source: Source, document: Document) -> Suggested | NoAnswerError:
    """A machine reads the article as annotators do, without the outlet's name."""
    try:
        return suggester.suggest(as_shown(document, with_outlet=source.project.settings.show_outlet), source.codebook)
    except NoAnswerError as error:
        return error


def _each(
    work: Callable[[Document], Suggested | NoAnswerError], documents: list[Document]
) -> Iterator[Suggested | NoAnswerError]:
    def in_a_thread(document: Document) -> Suggested | NoAnswerError:
        try:
            return work(document)
        finally:
            connection.close()

    if len(documents) == 1:
        yield work(documents[0])
        return
    with ThreadPoolExecutor(len(documents)) as threads:
        yield from threads.map(in_a_thread, documents)


def _keep(source: Source, key: int, document: Document, answer: Suggested | NoAnswerError, job: Job) -> None:
    if isinstance(answer, Suggested):
        store(source, [Given(key, document, answer, document.sentences)], source.codebook)
        job.options["failures_in_a_row"] = 0
        return
    Failure.objects.get_or_create(source=source, article_id=key, defaults={"reason": str(answer)})
    job.options["failures_in_a_row"] = failures = job.options.get("failures_in_a_row", 0) + 1
    if failures >= _MOST_FAILURES_IN_A_ROW:
        raise SlantlabError(f"Stopped after {failures} articles in a row without an answer. For the last, {answer}.")


def _outcome(source: Source) -> str:
    source.refresh_from_db()
    answered, failed = source.suggestions.values("article").distinct().count(), source.failures.count()
    parts = [f"{source.name} has answered for {answered:,} of {article_count(source.project):,} articles."]
    if failed:
        parts.append(f"It could not for {failed:,}.")
    if source.tokens:
        parts.append(f"That took {source.tokens:,} tokens.")
    return " ".join(parts)
