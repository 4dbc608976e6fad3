"""Articles to time things on, and the calls that put them into a project."""

import json
import random
import time
from collections import defaultdict

from tests.system.running import wait_for

from slantlab_ml.corpora.files import find

HOURS = 3 * 3600


def articles(data, count):
    """From AllSides. Once it runs out, each further article is mixed from the paragraphs of one outlet."""
    chance, real, paragraphs = random.Random(0), [], defaultdict(list)
    files = sorted(find(data, "jsons/*.json", "AllSides"))
    for file in chance.sample(files, min(count, len(files))):
        given = json.loads(file.read_bytes())
        article = {name: given[name] for name in ("title", "source", "url", "topic")}
        article |= {"date": given["date"] * ("-" in given["date"]), "text": given["content_original"]}
        paragraphs[article["source"]] += filter(None, article["text"].splitlines())
        real.append(article)
    yield from real
    for number in range(len(real), count):
        like = real[number % len(real)]
        mixed = chance.choices(paragraphs[like["source"]], k=len(list(filter(None, like["text"].splitlines()))))
        yield like | {"text": "\n\n".join(mixed), "url": f"{like['url']}#{number}"}


def written(file, records):
    with file.open("w") as lines:
        lines.writelines(f"{json.dumps(record)}\n" for record in records)
    return file


def upload(api, project, file):
    """Returns once the articles can be listed."""
    with file.open("rb") as content:
        key = api.post(f"{project}imports/", files={"file": content}, timeout=None).json()["id"]
    return wait_for(lambda: api.call("GET", f"{project}imports/{key}/")["report"], HOURS)


def seconds_until_done(api, project, kind):
    """For the project's latest job of this kind."""

    def done():
        jobs = [job for job in api.call("GET", f"{project}jobs/")["results"] if job["kind"] == kind]
        assert not jobs or jobs[0]["status"] != "failed", jobs[0]
        return jobs and jobs[0]["status"] == "succeeded"

    start = time.perf_counter()
    wait_for(done, HOURS, 0.5)
    return time.perf_counter() - start


def annotate(api, project, laps):
    """One article, with every fifth sentence biased."""
    work = laps.time("next article", api.post, f"{project}assignments/next/").json()
    route, bias = (
        f"{project}assignments/{work['id']}/",
        [n % 5 == work["id"] % 5 for n in range(len(work["sentences"]))],
    )
    saved = laps.time("save a draft", api.put, f"{route}draft/", json={"bias": [None, *bias[1:]]}).json()
    laps.time("save an annotation", api.put, f"{route}annotation/", json={"bias": bias, "revision": saved["revision"]})
    return work
