"""Fifty annotators at a human pace, while an admin retrains on 300 labelled articles."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
from tests.system.running import Api, new_installation, wait_for

from benchmarks.corpus import HOURS, articles, seconds_until_done, upload, written
from benchmarks.meters import Laps, metered, p95
from slantlab_ml.corpora.basil import read_basil

PEOPLE = 50


def work(api, project, laps, seed, over):
    """A draft every few seconds, and a submission about once a minute."""
    chance = random.Random(seed)
    while not over.wait(chance.uniform(0, 8)):
        given = laps.time("next article", api.post, f"{project}assignments/next/").json()
        route, bias, revision = f"{project}assignments/{given['id']}/", [None] * len(given["sentences"]), 0
        for step in [*["draft"] * chance.randint(5, 30), "annotation"]:
            if over.wait(chance.uniform(1, 5)):
                return
            bias[chance.randrange(len(bias))] = chance.random() < 0.2
            saved = laps.time(step, api.put, f"{route}{step}/", json={"bias": bias, "revision": revision})
            revision = saved.json()["revision"]


def measure(options):
    with new_installation() as site, site.up():
        admin = Api.signed_in(site.url, "admin", site.password)
        project = f"projects/{admin.call('POST', 'projects/', name='Team')['slug']}/"
        admin.call("PATCH", f"{project}settings/", retrain_after=0, auto_promote=False)
        records = [*map(msgspec.to_builtins, read_basil(options.data)), *articles(options.data, 500)]
        with metered(*(wait_for(lambda q=q: site.child(f"--queues={q}")) for q in ("bulk", "interactive"))) as analysis:
            upload(admin, project, written(site.home / "articles.jsonl", records))
            admin.wait_until_idle(HOURS)
        yield f"importing and analysing {len(records)} articles, with an inference worker's memory: {analysis}"
        for level in ("edus", "words"):
            with metered() as cost:
                question = {"level": level, "html": True}
                wait_for(
                    lambda q=question: admin.call("POST", f"{project}articles/1/explanation/", **q)["html"], 60, 0.05
                )
            yield f"an explanation at the level {level}, through the API: {cost.seconds:.2f} s"

        people, laps, over = [admin.invite(project, f"person{n}") for n in range(PEOPLE)], Laps(), threading.Event()
        with ThreadPoolExecutor(PEOPLE) as threads:
            working = [threads.submit(work, api, project, laps, seed, over) for seed, api in enumerate(people)]
            try:
                time.sleep(15)
                laps.clear()
                with metered(site.child("--queues=training")) as whole:
                    admin.call("POST", f"{project}retrain/")
                    training = seconds_until_done(admin, project, "training")
                    admin.call("POST", f"{project}versions/1/promote/")
                    wait_for(lambda: not busy(admin, "interactive"), HOURS, 1)
            finally:
                over.set()
        for person in working:
            person.result()
    yield f"from Retrain to a wholly reordered queue: {whole}, of which {training:.0f} s train"
    laps["all"] = [lap for times in laps.values() for lap in times]
    for name, times in laps.items():
        yield f"{name}: {len(times):,} requests, no error, p95 {p95(times):.0f} ms"


def busy(admin, name):
    return any(q["waiting"] or q["running"] for q in admin.call("GET", "status/")["queues"] if q["name"] == name)
