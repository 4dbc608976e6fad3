import subprocess
import sys
from contextlib import suppress

import click

from slantlab.cli.terminal import say
from slantlab.services import launcher
from slantlab.services.database import database
from slantlab_ml.home import home


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def up(port: int) -> None:
    """Run the database, the web server, the workers and the scheduler, until Ctrl-C."""
    with suppress(KeyboardInterrupt), launcher.sole_listener(port) as listener:
        say(f"Starting Slantlab with its data in {home()}")
        with database() as cluster:
            from slantlab_annotations.accounts.credentials import create_first_admin

            # In a process of its own, so that the launcher does not keep torch in memory.
            if status := subprocess.run([sys.executable, "-P", "-m", "slantlab", "fetch-encoder"]).returncode:
                raise SystemExit(status)
            if first := create_first_admin():
                admin, password = first
                click.echo("Sign in with this account. The password is shown only this once.")
                click.echo(f"  username: {admin.username}\n  password: {password}")
                click.echo("The first page offers a demo project of fictional, model-written articles.")
            with launcher.running(listener) as children:
                click.echo(
                    f"Slantlab is ready at http://{launcher.HOST}:{listener.getsockname()[1]}/ (Ctrl-C stops it)"
                )
                launcher.supervise(children, cluster)


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def django(arguments: tuple[str, ...]) -> None:
    """Run one of Django's own commands, such as `changepassword admin`."""
    with database(migrate=arguments[:1] not in (("migrate",), ("makemigrations",))):
        from django.core.management import execute_from_command_line

        execute_from_command_line(["slantlab django", *arguments])
