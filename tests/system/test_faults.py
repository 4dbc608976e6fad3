"""Twenty annotators save while things break. SLANTLAB_FAULTS=9 does each harm once, and 108 is the long run."""

import os
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil
import pytest

from tests.samples import jsonl
from tests.system.running import Api, free_port, new_installation, wait_for
from tests.system.test_deployment import redis

FAULTS = int(os.environ.get("SLANTLAB_FAULTS", 0))
pytestmark = [pytest.mark.faults, pytest.mark.skipif(not FAULTS, reason="a long run")]


def persistently(client, method, route, **body):
    """Sends the same request until the server says yes or no."""

    def answered():
        response = client.request(method, route, json=body)
        return response.status_code < 500 and [response]

    return wait_for(answered, pause=0.5)[0]


def annotate(client, project, seed, stopping):
    """Takes new articles and revises old ones. Returns, for each, the submissions that were acknowledged."""
    chance, acknowledged, revisions = random.Random(seed), defaultdict(list), {}
    while not stopping.wait(chance.uniform(1, 4)):
        taken = persistently(client, "POST", f"{project}assignments/next/") if len(revisions) < 4 else None
        if taken and taken.status_code == 200:
            key = taken.json()["id"]
            revisions[key] = taken.json()["revision"]
        elif revisions:
            key = chance.choice(list(revisions))
        else:
            continue
        bias = [len(acknowledged[key]) % 2 == 0, chance.random() < 0.5, False]
        for step, labels in (("draft", [None, None, True]), ("annotation", bias)):
            saved = persistently(
                client, "PUT", f"{project}assignments/{key}/{step}/", bias=labels, revision=revisions[key]
            )
            assert saved.is_success, saved.text
            revisions[key] = saved.json()["revision"]
        acknowledged[key].append(bias)
    return acknowledged


class Saboteur:
    """Each method does one kind of harm, to the installation's own processes and files."""

    def __init__(self, server, admin, project, restart_broker):
        self.server, self.admin, self.project, self.restart_broker = server, admin, project, restart_broker
        self.chance = random.Random(0)

    def kill_web_server(self):
        web = wait_for(lambda: self.server.child("gunicorn"))
        self._kill(web, *web.children())

    def kill_worker_in_inference(self):
        self._kill_at("features", self._promote_another)

    def kill_worker_in_training(self):
        self._kill_at("checkpoints", lambda: self._post("retrain/"))

    def kill_database(self):
        self._get("jobs/")
        self._kill(self.server.postmaster())

    def kill_broker(self):
        (self.restart_broker or self.kill_database)()

    def fill_disk(self):
        (flag := self.server.home / "the disk is full").touch()
        self._post("snapshots/", name=f"Snapshot {self.chance.random()}")
        self._promote_another()
        time.sleep(2)
        flag.unlink()

    def corrupt_model(self):
        self._scribble(self.server.home.glob("models/*/bias.safetensors"))
        self._kill(wait_for(lambda: self.server.child("--queues=interactive")))  # so that it reads the files again

    def corrupt_cache(self):
        self._scribble(self.server.home.glob("features/*.safetensors"))
        self._promote_another()

    def deliver_twice(self):
        code = "from slantlab_annotations.jobs import queue\n"
        code += "for job in Job.objects.order_by('-id')[:6]: queue._publish(job)"
        self._promote_another()
        self.server.run("django", "shell", "-c", code)

    def _get(self, route):
        return persistently(self.admin, "GET", self.project + route).json()["results"]

    def _post(self, route, **body):
        return persistently(self.admin, "POST", self.project + route, **body)

    def _promote_another(self):
        others = [
            version["number"] for version in self._get("versions/") if version["has_weights"] and not version["serving"]
        ]
        self._post(f"versions/{self.chance.choice(others)}/promote/" if others else "analyse/")

    def _kill_at(self, folder, start_work):
        (flag := self.server.home / f"kill at {folder}").touch()

        def killed():
            if flag.exists():
                start_work()
            return not flag.exists()

        wait_for(killed, 300, pause=3)

    def _kill(self, *processes):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def _scribble(self, files):
        for file in self.chance.sample(found := sorted(files), min(len(found), 1)):
            with suppress(FileNotFoundError), file.open("r+b") as content:
                content.write(os.urandom(64))


HARMS = [name for name in vars(Saboteur) if not name.startswith("_")]


@pytest.mark.parametrize(
    ("broker", "harms"),
    [
        ("database", list(islice(cycle(HARMS), FAULTS))),
        ("redis", ["kill_broker", "kill_web_server"] * (1 + FAULTS // 40)),
    ],
    ids=["database", "redis"],
)
def test_no_acknowledged_save_is_lost_or_doubled_and_everything_recovers(write, broker, harms):
    port, brokers = free_port(), []
    with ExitStack() as stack:

        def restart_redis():
            for process in brokers:
                process.kill()
                process.wait()
            brokers.append(stack.enter_context(redis(port)))

        server = stack.enter_context(new_installation())
        server.environment |= {"PYTHONPATH": str(Path(__file__).with_name("mischief")), "OMP_NUM_THREADS": "1"}
        if broker == "redis":
            restart_redis()
            server.environment |= {"CELERY_BROKER_URL": f"redis://127.0.0.1:{port}/0"}
        stack.enter_context(server.up())
        admin = Api.signed_in(server.url, "admin", server.password)
        articles = [
            {"text": f"Ferry {n} left dock {n}. Crew {n} struck on day {n}. Fares rose by {n} pence."}
            for n in range(100)
        ]
        project = admin.new_project("Storm", write("a.jsonl", jsonl(*articles)), overlap_share=0.3, retrain_after=0)
        annotators, stopping = [admin.invite(project, f"person{n}") for n in range(20)], threading.Event()
        saboteur = Saboteur(server, admin, project, restart_redis if brokers else None)
        with ThreadPoolExecutor(20) as threads:
            working = [
                threads.submit(annotate, client, project, seed, stopping) for seed, client in enumerate(annotators)
            ]
            try:
                wait_for(lambda: admin.call("GET", project)["labelled"] >= 20)
                admin.call("POST", f"{project}retrain/")  # so that there is another version to promote
                wait_for(lambda: len(admin.call("GET", f"{project}versions/")["results"]) == 2)
                poison = jsonl({"title": "Poison", "text": "One. Two. Three."}) * (broker == "database") + jsonl(
                    {"text": "Go on. Stop now. Wait here."}
                )
                admin.post(f"{project}imports/", files={"file": ("more.jsonl", poison)})
                for harm in harms:
                    getattr(saboteur, harm)()
                    time.sleep(1.5)
            finally:
                stopping.set()

        wait_for(lambda: httpx.get(f"{server.url}/readyz", trust_env=False).is_success)
        admin.wait_until_idle(300)
        saves = 0
        for client, work in zip(annotators, working, strict=True):
            for key, acknowledged in work.result().items():
                assert [
                    row["labels"]["bias"] for row in client.call("GET", f"{project}assignments/{key}/history/")
                ] == acknowledged
                saves += len(acknowledged)
        status = admin.call("GET", project)
        assert (status["analysed"], status["failed"]) == (101, broker == "database")
        assert all(
            snapshot["checksum"] or snapshot["job"]["status"] == "failed"
            for snapshot in admin.call("GET", f"{project}snapshots/")["results"]
        )
        jobs = Counter(
            (job["kind"], job["outcome"] if job["status"] == "failed" else job["status"])
            for job in admin.call("GET", f"{project}jobs/", limit=200)["results"]
        )
        print(f"\n{len(harms)} faults, {saves} saves, {jobs}")  # noqa: T201
