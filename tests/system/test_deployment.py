"""Beside a real proxy, a real Redis and a real S3 server, all on loopback."""

import json
import os
import re
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import httpx
import pytest

from slantlab_annotations.imports.importing import DEMO
from tests.samples import jsonl
from tests.system.running import SLANTLAB, Api, free_port, listening, new_installation, program, started, wait_for

DOCKER = Path(__file__).parents[2] / "docker"
SECRETS = {"POSTGRES_PASSWORD": "a", "BROKER_PASSWORD": "b", "SLANTLAB_SECRET_KEY": os.urandom(32).hex()}


@contextmanager
def proxy(folder, url, upstream):
    """Caddy with the shipped configuration, and a certificate of its own that only this test trusts."""
    local = "admin off\n\tlocal_certs\n\tskip_install_trust\n\tauto_https disable_redirects\n\tdefault_bind 127.0.0.1"
    (folder / "Caddyfile").write_text((DOCKER / "Caddyfile").read_text().replace("admin off", local))
    environment = {"HOME": folder, "SLANTLAB_PUBLIC_URL": url, "SLANTLAB_UPSTREAM": f"127.0.0.1:{upstream}"}
    with started(program("caddy"), "run", cwd=folder, env=environment, stderr=subprocess.DEVNULL):
        trusted = ssl.create_default_context(cafile=wait_for(lambda: next(folder.rglob("root.crt"), None)))
        wait_for(lambda: httpx.get(f"{url}/healthz", verify=trusted, trust_env=False).is_success)
        yield trusted


@contextmanager
def redis(port, *options):
    with started(program("redis-server"), "--port", port, "--bind", "127.0.0.1", "--save", "", *options) as process:
        wait_for(lambda: listening(port))
        yield process


@contextmanager
def s3(folder):
    port, address = free_port(), ["-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    ports = [f"-{part}.port{kind}={free_port()}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
    environment = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_DEFAULT_REGION": "us-east-1"}
    environment |= {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "*",
    }
    command = [
        program("weed", "seaweedfs"),
        "server",
        f"-dir={folder}",
        "-s3",
        f"-s3.port={port}",
        f"-s3.port.grpc={free_port()}",
    ]
    command += ["-master.volumeSizeLimitMB=64", "-master.telemetry=false", "-volume.preStopSeconds=0", *address, *ports]
    with (
        started(*command, env=environment, cwd=folder, stderr=subprocess.DEVNULL) as process,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name, value in environment.items():
            patch.setenv(name, value)
        wait_for(lambda: listening(port))
        (client := boto3.client("s3")).create_bucket(Bucket="slantlab")
        yield client, environment | {"SLANTLAB_STORE": "s3://slantlab/site"}
        process.kill()


def compose(**environment):
    command = [
        program("docker-compose"),
        "--file",
        DOCKER / "compose.yaml",
        "--profile",
        "gpu",
        "config",
        "--format=json",
    ]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_one_server_behind_a_tls_proxy(installation, tmp_path):
    port, url = free_port(), f"https://localhost:{free_port()}"
    with installation.up("--port", port, "--public-url", url) as server, proxy(tmp_path, url, port) as trusted:
        admin = Api.signed_in(url, "admin", server.password, verify=trusted)
        project = admin.new_project("Harbour", DEMO)
        link = admin.call("POST", f"{project}invitations/")["url"]
        annotator = Api.joined(link, "ada", verify=trusted)
        assert link.startswith(f"{url}/join/")
        assert annotator.call("POST", f"{project}assignments/next/")["prediction"]
        assert admin.call("GET", f"{project}articles/", limit=1)["next"].startswith(url)
        assert all(cookie.secure for cookie in annotator.session.jar)
        assert "max-age" in admin.get("status/").headers["Strict-Transport-Security"]
        assert httpx.get(f"http://127.0.0.1:{port}/login/", trust_env=False).headers["Location"] == f"{url}/login/"
    checked = installation.run("django", "check", "--deploy", "--fail-level=WARNING", SLANTLAB_PUBLIC_URL=url)
    assert checked.returncode == 0, checked.stderr


def test_the_docker_files_are_sound_and_have_no_default_secret():
    assert subprocess.run([Path(sys.executable).with_name("hadolint"), DOCKER / "Dockerfile"]).returncode == 0
    complete = SECRETS | {"SLANTLAB_PUBLIC_URL": "https://localhost"}
    assert [name for name, part in json.loads(compose(**complete).stdout)["services"].items() if "ports" in part] == [
        "proxy"
    ]
    for missing in complete:
        assert missing in compose(**{name: value for name, value in complete.items() if name != missing}).stderr


@pytest.mark.skipif("SLANTLAB_FAULTS" not in os.environ, reason="a long run")
def test_composes_parts_as_plain_processes_share_a_backlog_over_redis_and_s3(tmp_path, write, demo):
    """Only the addresses differ from the Compose file. There are two bulk workers, and every part has its own home."""
    web, broker, url = free_port(), free_port(), f"https://localhost:{free_port()}"
    services = json.loads(compose(**SECRETS, SLANTLAB_PUBLIC_URL=url).stdout)["services"]
    with ExitStack() as stack:
        installation = stack.enter_context(new_installation())
        holder = [*SLANTLAB, "django", "shell", "-v0", "-c", "print(flush=True); import time; time.sleep(900)"]
        stack.enter_context(started(*holder, env=installation.environment, stdout=subprocess.PIPE)).stdout.readline()
        stack.enter_context(redis(broker, *services["broker"]["command"][1:]))
        bucket, store = stack.enter_context(s3(tmp_path))
        addresses = store | {
            "DATABASE_URL": f"postgresql://slantlab@/postgres?host={installation.home}/postgres",
            "CELERY_BROKER_URL": services["web"]["environment"]["CELERY_BROKER_URL"].replace(
                "@broker", f"@127.0.0.1:{broker}"
            ),
            "SLANTLAB_LOG": "json",
        }
        parts = []
        for number, name in enumerate(("web", "scheduler", "interactive", "data", "training", "bulk", "bulk")):
            part = stack.enter_context(new_installation())
            part.environment |= services[name]["environment"] | addresses
            command = [*services[name]["command"], *["--host", "127.0.0.1", "--port", web] * (name == "web")]
            log = stack.enter_context((tmp_path / f"{number}.log").open("w"))
            stack.enter_context(started(*SLANTLAB, *command, env=part.environment, stdout=log, stderr=log))
            parts.append(part)
        trusted = stack.enter_context(proxy(tmp_path, url, web))
        admin = Api.signed_in(
            url, "admin", re.search(r"password: (\w+)", (tmp_path / "0.log").read_text())[1], verify=trusted
        )
        wait_for(lambda: len(admin.call("GET", "status/")["workers"]) == 5)
        assert parts[-1].run("worker", "--check").returncode == 0

        articles = [{"text": f"{demo[n % 6].text} Filed {n}.", "labels": {"leaning": "left"}} for n in range(150)]
        project = admin.new_project("Backlog", write("a.jsonl", jsonl(*articles)), goal="measure")
        assert all(article["prediction"] for article in admin.exported(project))
        encoded = [{file.name for file in part.home.glob("features/*")} for part in parts[-2:]]
        assert (min(map(len, encoded)) > 0, sum(map(len, encoded)), len(set.union(*encoded))) == (True, 150, 150)
        assert any(
            entry["Key"].endswith("/bias.safetensors")
            for entry in bucket.list_objects_v2(Bucket="slantlab")["Contents"]
        )
        assert parts[0].run("backup", tmp_path / "backup.tar").returncode == 0
    logs = [(tmp_path / f"{number}.log").read_text().splitlines() for number in (5, 6)]
    one, other = ([json.loads(line) for line in log if line.startswith("{")] for log in logs)
    assert all("analysis" in {line.get("kind") for line in lines} for lines in (one, other))
    assert ("analysis", "succeeded") in {(line.get("kind"), line.get("status")) for line in one + other}
