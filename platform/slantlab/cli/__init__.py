"""The command line. Each command imports what it needs when it runs, so that `--help` and `convert` start at once."""

import signal

import click

from slantlab.cli import files, machines, models, projects, server
from slantlab_ml.errors import SlantlabError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
        try:
            return super().invoke(ctx)
        except SlantlabError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # as in `| head`; click ends quietly
        except OSError as error:
            raise click.ClickException(f"{error.strerror or error}: {error.filename or ''}".rstrip(": ")) from error


main = Commands(
    "slantlab",
    [
        server.up,
        server.web,
        server.worker,
        server.scheduler,
        server.backup,
        server.restore,
        server.django,
        projects.import_,
        projects.undo_import,
        projects.codebook,
        machines.suggest,
        projects.export,
        projects.train,
        projects.promote,
        files.convert,
        files.join_text,
        files.analyze,
        files.explain,
        models.evaluate,
        models.fetch_encoder,
        models.build_starter,
    ],
    help="Study bias in news: predict, correct, retrain and export sentence labels and event graphs.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(package_name="slantlab")(main)
