"""Commands that bring in an outside model's answers, or ask it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
import msgspec

from slantlab.cli.options import pairs, reading_with
from slantlab.cli.projects import audit, project_argument
from slantlab.cli.terminal import progress_bars, say
from slantlab.model_files import load_model
from slantlab.services.database import database
from slantlab_annotations.formats.reading import Choices
from slantlab_ml.codebook.variables import NO_VARIABLES
from slantlab_ml.document import Document, Suggested
from slantlab_ml.errors import SlantlabError
from slantlab_ml.manifest import MANIFEST
from slantlab_ml.progress import Progress
from slantlab_ml.suggesters.options import Asking, ChatOptions, HuggingFaceOptions
from slantlab_ml.suggesters.prompts import Template

if TYPE_CHECKING:
    from slantlab_annotations.projects.models import Project
    from slantlab_annotations.suggestions.models import Source
    from slantlab_ml.evaluation.table import Table
    from slantlab_ml.suggesters import Suggester

KEY_VARIABLE = "SLANTLAB_API_KEY"  # not an option, since others can read a command line


def machine_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--file", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Its answers."),
        click.option("--model", help="The server's model or, without a server, a Hugging Face model or a folder."),
        click.option("--server", help=f"An OpenAI-compatible server's address. Its key goes in {KEY_VARIABLE}."),
        click.option("--template", type=click.Choice(get_args(Template)), help="The prompt; by default the codebook."),
        click.option("--label", multiple=True, metavar="NAME=MEANING", callback=pairs, help="Such as LABEL_1=biased."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def asking_with(model: str, server: str | None, labels: dict[str, str], **given: Any) -> Asking:
    model = str(Path(model).resolve()) if not server and Path(model).is_dir() else model
    fields = {name: value for name, value in ({"model": model, "labels": labels} | given).items() if value}
    try:
        return msgspec.convert(fields, ChatOptions if server else HuggingFaceOptions)
    except msgspec.ValidationError as error:
        raise SlantlabError(
            f"That does not suit {'a server' if server else 'a Hugging Face model'}: {error}."
        ) from error


@click.command()
@project_argument
@click.option("--name", "machine", required=True, help="The machine's. Alone, it goes on with one that was set up.")
@machine_options
@click.option("--column", multiple=True, metavar="FIELD=NAME", callback=pairs, help="For a table, such as bias=gpt.")
@click.option("--annotator", is_flag=True, help="NAME is an imported annotator, whose votes become suggestions.")
@click.option("--variable", "variables", multiple=True, help="Ask only this.")
@click.option("--notes", help="Further instructions for the prompt.")
@click.option("--longest", type=int, help="Characters of an article in one request; 8,000 by default.")
@click.option("--estimate", is_flag=True, help="Print the prompt and an estimate of tokens, and send nothing.")
@click.option("--trial", is_flag=True, help="Ask about ten articles only.")
@click.option("--cap", type=click.IntRange(min=0), help="Tokens in all; by default half as many again as the estimate.")
@click.option("--failed-again", is_flag=True, help="Also ask about the articles that it could not answer for.")
def suggest(
    name: str,
    machine: str,
    file: Path | None,
    model: str | None,
    server: str | None,
    label: dict[str, str],
    column: dict[str, str],
    annotator: bool,
    estimate: bool,
    trial: bool,
    cap: int | None,
    failed_again: bool,
    **how: Any,
) -> None:
    """Store an outside model's answers as suggestions: from a file, a Hugging Face model or a server."""
    if sum(map(bool, (file, model, annotator))) > 1 or (not model and (server or any(how.values()))):
        raise click.UsageError("Give one of --file, --annotator and --model. How to ask goes with --model.")
    options = asking_with(model, server, label, **how) if model else None
    with database(), progress_bars() as progress:
        from slantlab_annotations.jobs.runner import run_to_the_end
        from slantlab_annotations.machines import asking, marking
        from slantlab_annotations.projects.setup import find_project

        project = find_project(name)
        if file:
            outcome = _import(project, file, Choices(column, label, machine=machine), progress)
        elif annotator:
            outcome = run_to_the_end(marking.open_marking(project, machine, None, machine=True), marking.mark, progress)
        else:
            source = _set_up(project, machine, options, server)
            if estimate:
                waiting = asking.waiting_for(source)
                tokens = asking.tokens_for(source, waiting)
                click.echo(f"{source.prompt}\n\nAbout {tokens:,} tokens, for {waiting.count():,} articles.")
                return
            _end_abandoned_run(source)
            job = asking.open_run(source, None, trial=trial, cap=cap, failed_again=failed_again)
            if source.server:
                say(f"Articles go to {source.server.host}, up to {job.options['cap']:,} tokens in all.")
            outcome = run_to_the_end(job, asking.ask, progress)
        audit(project, f"suggest {machine}")
        click.echo(outcome)


def _import(project: "Project", file: Path, choices: Choices, progress: Progress) -> str:
    from slantlab_annotations.imports.importing import Report, import_paths

    if not choices.machine.strip():
        raise SlantlabError("The machine needs a name.")
    return str(msgspec.convert(import_paths(project, [file], reading_with(choices), progress).report, Report))


def _set_up(project: "Project", name: str, options: Asking | None, server: str | None) -> "Source":
    """The same command again goes on with the same machine."""
    from slantlab_annotations.machines import asking, servers
    from slantlab_annotations.suggestions.sources import find_source

    known, chosen = find_source(project, name), None
    if server:
        key = os.environ.get(KEY_VARIABLE, "")
        chosen = servers.server_at(server, key) if "://" in server else servers.server_called(server)
    if known and (not options or (known.options, known.server) == (msgspec.to_builtins(options), chosen)):
        return known
    if not options:
        raise SlantlabError(f"There is no machine called {name!r}. Give its answers with --file, or name a --model.")
    return asking.set_up(project, name, options, chosen)


def _end_abandoned_run(source: "Source") -> None:
    """One whose process was killed. It would wait for a worker, and there may be none."""
    from slantlab_annotations.jobs.models import Kind, Status
    from slantlab_annotations.jobs.queue import cancel, requeue_dead

    requeue_dead()
    for job in source.project.jobs.filter(kind=Kind.SUGGESTING, key=source.pk, status=Status.QUEUED):
        cancel(job)


def score_machine(
    corpus: str,
    data: Path,
    articles: int | None,
    file: Path | None,
    model: str | None,
    server: str | None,
    template: str | None,
    label: dict[str, str],
) -> list["Table"]:
    """For `evaluate`. It needs no database."""
    from slantlab_ml.evaluation.bias import CORPORA
    from slantlab_ml.evaluation.suggesters import evaluate_suggester

    if corpus not in CORPORA or bool(file) == bool(model):
        raise click.UsageError(f"An outside model is scored on {' or '.join(CORPORA)}, with --file or with --model.")
    documents = list(CORPORA[corpus][1](data))[:articles]
    if file:
        suggester = _from_a_file(file, documents, label)
    else:
        suggester = _asked(asking_with(model or "", server, label, template=template), server)
    with progress_bars() as progress:
        return evaluate_suggester(corpus, documents, suggester, progress)


def _from_a_file(file: Path, documents: list[Document], labels: dict[str, str]) -> "Suggester":
    from slantlab_annotations.formats.suggestion_files import read_suggestions
    from slantlab_ml.suggesters.answers import on_sentences
    from slantlab_ml.suggesters.known import FromFile

    by_id, answers = {document.id: document for document in documents}, dict[str, Suggested]()
    for entry in read_suggestions([(file, str(file))], reading_with(Choices(labels=labels, machine=file.stem))):
        if document := by_id.get(entry.id):
            answers[entry.id] = on_sentences(*entry.checked(document, NO_VARIABLES), document.sentences, NO_VARIABLES)
    return FromFile(file.name, answers)


def _asked(options: Asking, server: str | None) -> "Suggester":
    from slantlab_ml.evaluation.suggesters import FolderLedger
    from slantlab_ml.suggesters.chat import ChatSuggester
    from slantlab_ml.suggesters.hugging_face import HuggingFaceSuggester
    from slantlab_ml.suggesters.known import OwnModel
    from slantlab_ml.suggesters.server import ChatServer, checked_key, checked_url

    if isinstance(options, ChatOptions):
        key = checked_key(os.environ.get(KEY_VARIABLE, ""))
        return ChatSuggester(ChatServer(checked_url(server or ""), key), options, FolderLedger())
    assert isinstance(options, HuggingFaceOptions)
    if Path(options.model, MANIFEST).exists():
        return OwnModel(load_model(Path(options.model)))
    return HuggingFaceSuggester(options)
