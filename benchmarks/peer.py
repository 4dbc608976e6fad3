"""Beside Label Studio, on the same PostgreSQL and on loopback, with its analytics and version checks off."""

import json
import os
import secrets
import subprocess
from contextlib import contextmanager

import httpx
import psutil
import psycopg
from msgspec import to_builtins
from tests.system.running import Api, free_port, new_installation, started, wait_for

from benchmarks.corpus import HOURS, annotate, articles, upload, written
from benchmarks.meters import Laps, download, metered
from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.formats.writers.label_studio import labelling_config
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.leaning.settings import DEFAULT_LABELS

ROUNDS = 60


@contextmanager
def label_studio(program, site):
    port, token, sockets = free_port(), secrets.token_hex(20), str(site.home / "postgres")
    with psycopg.connect(host=sockets, user="slantlab", dbname="postgres", autocommit=True) as database:
        database.execute("CREATE DATABASE peer")
    environment = {"PATH": os.environ["PATH"], "HOME": str(site.home), "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true"}
    environment |= {"DJANGO_DB": "default", "POSTGRE_HOST": sockets, "POSTGRE_USER": "slantlab", "POSTGRE_NAME": "peer"}
    environment |= {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "FEATURE_FLAGS_OFFLINE": "true"}
    environment |= {"SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
    options = ["--no-browser", "--internal-host=127.0.0.1", f"--port={port}", f"--user-token={token}"]
    options += ["--username=admin@example.org", f"--password={secrets.token_hex()}"]
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}/api/", timeout=None, trust_env=False)
    client.headers["Authorization"] = f"Token {token}"
    with started(program, "start", *options, env=environment, stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: client.get("projects/").is_success, 600, 1)
        yield client, psutil.Process(process.pid)


def new_peer_project(peer):
    config = labelling_config(DEFAULT_LABELS)
    return peer.post("projects/", json={"title": "Peer", "label_config": config}).raise_for_status().json()["id"]


def annotate_in_peer(peer, key, laps):
    """As many spans as an article has biased sentences in `annotate`."""
    task = laps.time("next article", peer.get, f"projects/{key}/next/").json()
    text, names = task["data"]["text"], {"from_name": "label", "to_name": "text", "type": "labels"}
    spans = [{"start": at, "end": at + 130, "text": text[at : at + 130]} for at in range(0, len(text) - 130, 650)]
    result = [names | {"value": span | {"labels": ["biased"]}} for span in spans]
    laps.time("save an annotation", peer.post, f"tasks/{task['id']}/annotations/", json={"result": result})


def measure(options):
    with new_installation() as site, site.up(), label_studio(options.label_studio, site) as (peer, process):
        api, records = Api.signed_in(site.url, "admin", site.password), list(articles(options.data, options.articles))
        project, key = f"projects/{api.call('POST', 'projects/', name='Peer')['slug']}/", new_peer_project(peer)
        api.call("PATCH", f"{project}settings/", retrain_after=0)
        lines, tasks, costs = written(site.home / "articles.jsonl", records), site.home / "tasks.json", {}
        tasks.write_text(json.dumps(records))
        with metered(process) as theirs, tasks.open("rb") as content:
            peer.post(f"projects/{key}/import", files={"file": content}).raise_for_status()
        with metered(site.child("gunicorn"), site.child("--queues=data")) as ours:
            upload(api, project, lines)
        costs["import"] = ours, theirs
        api.wait_until_idle(HOURS)
        with psycopg.connect(host=site.home / "postgres", user="slantlab", dbname="peer", autocommit=True) as database:
            database.execute("ANALYZE")

        our_laps, their_laps = Laps(), Laps()
        for turn in range(ROUNDS):
            annotate(api, project, our_laps)
            api.wait_until_idle(HOURS)  # so that our workers take nothing from the peer
            annotate_in_peer(peer, key, their_laps)
            our_laps.time("50 of the article list", api.get, f"{project}articles/")
            their_laps.time("50 of the article list", peer.get, f"tasks/?project={key}&page_size=50&page={turn + 1}")
        with metered(process) as theirs:
            download(peer, f"projects/{key}/export?exportType=JSON&download_all_tasks=true", tasks)
        with metered(site.child("gunicorn")) as ours:
            download(api, f"{project}export/", lines)
        costs["export"] = ours, theirs
        for name in their_laps:
            ours, theirs = our_laps.median(name), their_laps.median(name)
            yield f"{name}: {ours:.1f} ms against {theirs:.1f} ms, {theirs / ours:.1f} times as fast"
        for name, (ours, theirs) in costs.items():
            yield f"{name}: {ours} against {theirs}, {theirs.seconds / ours.seconds:.1f} times as fast"
        yield there_and_back(site, peer, options.data)


def there_and_back(site, peer, data):
    """Label Studio takes our export, and we read its export."""
    sent, key, file = list(read_basil(data)), new_peer_project(peer), site.home / "basil.json"
    lines = written(site.home / "basil.jsonl", map(to_builtins, sent))
    assert site.run("convert", lines, "--format=label-studio", "--output", file).returncode == 0
    with file.open("rb") as content:
        peer.post(f"projects/{key}/import", files={"file": content}).raise_for_status()
    download(peer, f"projects/{key}/export?exportType=JSON", file)
    back = {document.id: document for document in read_documents([file])}
    whole = sum((back[d.id].text, back[d.id].known.bias) == (d.text, d.known.bias) for d in sent)
    return f"{whole} of BASIL's {len(sent)} articles come back from Label Studio with their text and labels"
