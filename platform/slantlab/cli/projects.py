"""Commands on a project. They start the private database if it is not running."""

import json
from pathlib import Path
from typing import get_args

import click

from slantlab.cli.terminal import (
    check_new_folder,
    format_option,
    output_option,
    paths_argument,
    progress_bars,
    report_skipped,
    say,
    write,
)
from slantlab.services.database import database
from slantlab_ml.errors import SlantlabError
from slantlab_ml.presets import Mode

project_argument = click.argument("name", metavar="PROJECT")


@click.command("import")
@project_argument
@paths_argument
def import_(name: str, paths: tuple[Path, ...]) -> None:
    """Import files, folders or archives, creating the project if it is new."""
    with database():
        from django.db import transaction

        from slantlab_annotations.imports.importing import import_paths
        from slantlab_annotations.overview.status import status_of
        from slantlab_annotations.projects.setup import find_or_create_project

        with transaction.atomic():
            project, _ = find_or_create_project(name)
            report = import_paths(project, paths)
        for message in report.skipped:
            report_skipped(message)
        click.echo(report)
        if report.added and "analysis" in status_of(project).no_worker_for:
            say("No worker is running. The articles will be analysed once you run `slantlab up`.")


@click.command()
@project_argument
@format_option
@output_option
def export(name: str, format_: str, output: Path | None) -> None:
    """Write a project's articles, predictions and labels."""
    with database():
        from slantlab_annotations.datasets import documents
        from slantlab_annotations.projects.setup import find_project

        write(documents.export(find_project(name)), format_, output)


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

        version = train_now(find_project(name), mode, progress)
        if output:
            copy_folder(version.folder, output)
        click.echo(json.dumps({"version": version.number, "scores": version.scores}, indent=2))
        say(f"To make it serve: slantlab promote {version.project.slug} {version.number}")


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
        click.echo(f"New predictions now come from {version}.")
