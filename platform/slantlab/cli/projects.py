"""Commands on a project. They start the private database if it is not running."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from slantlab.cli.options import format_option, output_option, pairs, paths_argument, reading_options, write
from slantlab.cli.terminal import check_new_folder, progress_bars, say
from slantlab.services.database import database
from slantlab_annotations.formats.codebooks import as_yaml, read_codebook
from slantlab_annotations.formats.reading import Reading
from slantlab_ml.errors import SlantlabError
from slantlab_ml.presets import Mode

if TYPE_CHECKING:
    from slantlab_annotations.projects.models import Project

project_argument = click.argument("name", metavar="PROJECT")
_GROUPED_AT_ONCE = 5000  # articles; a larger import leaves that to a worker


@click.command("import")
@project_argument
@paths_argument
@reading_options
@click.option("--wait", is_flag=True, help="Also wait for near-duplicates to be found, however large the import.")
def import_(name: str, paths: tuple[Path, ...], reading: Reading, wait: bool) -> None:
    """Import files, folders or archives, creating the project if it is new."""
    with database(), progress_bars() as progress:
        import msgspec
        from django.db import transaction

        from slantlab_annotations.imports.checking import LATER_KINDS, check_now
        from slantlab_annotations.imports.importing import Report, import_paths
        from slantlab_annotations.jobs.workers import unserved_queues
        from slantlab_annotations.projects.setup import find_or_create_project

        with transaction.atomic():
            project, _ = find_or_create_project(name)
            record = import_paths(project, paths, reading, progress)
            audit(project, f"import {record}")
        if wait or project.articles.count() <= _GROUPED_AT_ONCE:
            check_now(record, progress)
        report = msgspec.convert(record.report, Report)
        for note in (note for kind in LATER_KINDS for note in report.notes.examples.get(kind, ())):
            say(f"{note}.")
        click.echo(report)
        if not record.checked:
            say("Near-duplicates and other languages are looked for next. The project's Import page will list them.")
        if report.added and "bulk" in unserved_queues():
            say("No worker is running. The articles will be analysed once you run `slantlab up`.")


@click.command("undo-import")
@project_argument
@click.argument("number", required=False, type=click.IntRange(1, 2**62))
@click.option("--with-work", is_flag=True, help="Also delete the articles that people have worked on, and their work.")
def undo_import(name: str, number: int | None, with_work: bool) -> None:
    """Take an import back. Without a NUMBER, list the project's imports."""
    with database(), progress_bars() as progress:
        from slantlab_annotations.imports import undoing
        from slantlab_annotations.jobs.runner import run_to_the_end
        from slantlab_annotations.projects.setup import find_project

        project = find_project(name)
        imports = project.imports.exclude(report=None).order_by("id")
        if number is None:
            for own in imports:
                click.echo(f"{own.pk}\t{own.created_at:%Y-%m-%d %H:%M}\t{own}" + "\t(taken back)" * bool(own.undone))
        elif record := imports.filter(pk=number).first():
            job = undoing.open_undoing(record, None, with_work=with_work)
            audit(project, f"undo-import {record}")
            click.echo(run_to_the_end(job, undoing.undo, progress))
        else:
            raise SlantlabError(f"The project has no import {number}. Leave the number out to list them.")


@click.command()
@project_argument
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--yes", is_flag=True, help="Go ahead with a change that merges or retires answers.")
def codebook(name: str, file: Path | None, yes: bool) -> None:
    """Print a project's codebook, or set it from a YAML file. It creates the project if it is new."""
    given = read_codebook(file) if file else None
    with database():
        from django.db import transaction

        from slantlab_annotations.codebooks.changing import change_codebook
        from slantlab_annotations.projects.setup import find_or_create_project

        with transaction.atomic():
            project, _ = find_or_create_project(name)
            if not given:
                click.echo(as_yaml(project.codebook), nl=False)
                return
            change = change_codebook(project, given, confirmed=yes)
            for effect in change.effects:
                say(effect.text)
            if change.needs_consent and not yes:
                raise SlantlabError("Nothing was changed. To go ahead, add --yes. No answer is deleted either way.")
            audit(project, f"codebook {file}")
        click.echo(f"The codebook is at version {project.guidelines_version}.")


@click.command()
@project_argument
@format_option
@output_option
@click.option(
    "--filter", "filters", multiple=True, metavar="NAME=VALUE", callback=pairs, help="Such as status=labelled."
)
@click.option(
    "--annotators", type=click.Choice(["pseudonyms", "names", "none"]), default="pseudonyms", show_default=True
)
@click.option("--no-text", is_flag=True, help="Hashes in place of the articles' text; see `join-text`.")
def export(
    name: str, format_: str, output: Path | None, filters: dict[str, str], annotators: str, no_text: bool
) -> None:
    """Write a project's articles, predictions and labels. With --output, a dataset card goes beside them."""
    with database():
        from slantlab_annotations.datasets.exports import Export, exported, one_moment
        from slantlab_annotations.http import from_fields
        from slantlab_annotations.projects.setup import find_project

        given = filters | {"format": format_, "annotators": annotators, "text": str(not no_text)}
        documents, about = exported(find_project(name), from_fields(((key, [v]) for key, v in given.items()), Export))
        with one_moment():
            write(documents, format_, output, about)


@click.command()
@project_argument
@click.option("--mode", type=click.Choice(get_args(Mode)), default="quick", help="`full` also tunes the encoder.")
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), help="Also save the version here.")
def train(name: str, mode: Mode, output: Path | None) -> None:
    """Train a new version from a project's labels, and print its scores."""
    if output:
        check_new_folder(output)
    with database(), progress_bars() as progress:
        from slantlab_annotations.projects.setup import find_project
        from slantlab_annotations.training.runs import train_now
        from slantlab_annotations.versions.store import copy_folder

        audit(project := find_project(name), f"train {mode}")
        version, outcome = train_now(project, mode, progress)
        if output:
            copy_folder(version.folder, output)
        click.echo(
            json.dumps({"version": version.number, "serving": version.serving, "scores": version.scores}, indent=2)
        )
        say(
            outcome
            if version.serving
            else f"{outcome}\nTo make it serve: slantlab promote {project.slug} {version.number}"
        )


@click.command()
@project_argument
@click.argument("number", type=click.IntRange(min=0))
def promote(name: str, number: int) -> None:
    """Make a version serve. 0 is the starter."""
    with database():
        from slantlab_annotations.projects.setup import find_project
        from slantlab_annotations.training import runs

        if not (version := find_project(name).versions.filter(number=number).first()):
            raise SlantlabError(f"{name} has no version {number}.")
        runs.promote(version)
        audit(version.project, f"promote {number}")
        click.echo(f"New predictions now come from {version}.")


def audit(project: "Project", action: str) -> None:
    from slantlab_annotations.accounts.models import AuditEntry

    AuditEntry.objects.create(actor="the command line", project=project.slug, action=action)
