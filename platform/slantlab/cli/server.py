"""Commands that run the service, whole or in parts, and that back it up."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import click

from slantlab.cli.terminal import say
from slantlab.environment import public_url
from slantlab.services import launcher, processes
from slantlab.services.database import bring_up_to_date, database
from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import home

host_option = click.option(
    "--host", type=ip_address, default="127.0.0.1", show_default=True, help="The address to listen on."
)
port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)


@click.command()
@host_option
@port_option
@click.option(
    "--public-url", "url", envvar="SLANTLAB_PUBLIC_URL", default="", help="Where people reach it, through your proxy."
)
def up(host: launcher.Address, port: int, url: str) -> None:
    """Run the database, the web server, the workers and the scheduler, until Ctrl-C."""
    os.environ["SLANTLAB_PUBLIC_URL"] = url
    _check_exposure(host)
    with suppress(KeyboardInterrupt), launcher.sole_listener(host, port) as listener:
        say(f"Starting Slantlab with its data in {home()}")
        with database() as cluster:
            # In a process of its own, so that the launcher does not keep torch in memory.
            fetch = [sys.executable, "-P", "-m", "slantlab", "fetch-encoder"]
            if not any(home().glob("encoders/*/facts.json")) and (status := subprocess.run(fetch).returncode):
                raise SystemExit(status)
            _greet_first_admin()
            with launcher.running(listener) as children:
                click.echo(f"Slantlab is ready at {public_url() or launcher.local_url(listener)}/ (Ctrl-C stops it)")
                launcher.supervise(children, cluster)


@click.command()
@host_option
@port_option
@click.option("--processes", "count", type=click.IntRange(1, 64), default=2, show_default=True)
def web(host: launcher.Address, port: int, count: int) -> None:
    """Run only the web server, on the database in DATABASE_URL."""
    _check_exposure(host)
    _prepare()
    _greet_first_admin()
    _become(processes.web(f"[{host}]:{port}" if host.version == 6 else f"{host}:{port}", count))


@click.command()
@click.option("--queue", "queues", type=click.Choice(processes.QUEUES), multiple=True, help="By default, all of them.")
@click.option("--check", is_flag=True, help="Only say whether a worker on this host is alive, as a health check.")
def worker(queues: tuple[str, ...], check: bool) -> None:
    """Run one worker. It needs only the database, the broker and the store."""
    if check:
        with database(migrate=False):
            from slantlab_annotations.jobs.workers import live_workers

            if not live_workers().filter(name__endswith=f"@{socket.gethostname()}").exists():
                raise SlantlabError("No worker on this host has shown a sign of life lately.")
        return
    _prepare()
    _become(processes.worker(queues or processes.QUEUES, f"worker{os.getpid()}"))


@click.command()
def scheduler() -> None:
    """Run the scheduler. There must be exactly one."""
    _prepare()
    _become(processes.SCHEDULER)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write everything that is stored into a new file. Slantlab may be running."""
    if file.exists() or not file.parent.is_dir():
        raise SlantlabError(f"{file} exists already, or its folder does not. Name a new file.")
    if not (os.environ.get("DATABASE_URL") or (home() / "postgres/data").exists()):
        raise SlantlabError(f"There is no database in {home()} to back up. Is SLANTLAB_HOME set as it is for `up`?")
    with database(migrate=False):
        from slantlab.services.backup import back_up

        back_up(file)
    click.echo(f"Backed up to {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill a new home, or an empty database and store, from a backup."""
    from slantlab.services.backup_checks import verified

    checked = verified(file)
    with launcher.sole_use(), database(migrate=False):
        from slantlab.services import backup

        backup.restore(checked)
        bring_up_to_date()
    click.echo(f"Restored {file}.")


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def django(arguments: tuple[str, ...]) -> None:
    """Run one of Django's own commands, such as `changepassword admin`."""
    with database(migrate=arguments[:1] not in (("migrate",), ("makemigrations",))):
        from django.core.management import execute_from_command_line

        execute_from_command_line(["slantlab django", *arguments])


def _check_exposure(host: launcher.Address) -> None:
    if not (url := public_url()) and not host.is_loopback:
        raise SlantlabError(
            "To listen beyond this machine, also give the public URL, such as https://slantlab.example.org."
        )
    if url.startswith("http:"):
        say("The public URL is not https, so passwords and labels cross the network unencrypted.")


def _prepare() -> None:
    if not os.environ.get("DATABASE_URL"):
        raise SlantlabError(
            "Set DATABASE_URL to run one part alone. `slantlab up` runs them all on a private database."
        )
    with database():
        pass


def _greet_first_admin() -> None:
    from slantlab_annotations.accounts.credentials import create_first_admin

    if first := create_first_admin():
        admin, password = first
        click.echo("Sign in with this account. The password is shown only this once.")
        click.echo(f"  username: {admin.username}\n  password: {password}")
        click.echo("The first page offers a demo project of fictional, model-written articles.")


def _become(arguments: list[str]) -> None:
    os.execve(sys.executable, [sys.executable, "-P", "-m", *arguments], os.environ | processes.ENVIRONMENT)
