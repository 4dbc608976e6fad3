"""Every page, list and bulk job, and again with ten times the articles and annotations."""

from contextlib import ExitStack
from itertools import product

import httpx
from tests.system.running import Api, new_installation

from benchmarks.corpus import HOURS, annotate, articles, seconds_until_done, upload, written
from benchmarks.meters import Laps, command, download, metered

PROJECT, ARTICLES_AN_ANNOTATION, ROUNDS = "projects/scale/", 200, 15
FILTERS = """order=-date order=-score q=president q=walrus q=ferry q="red+line" q="border+wall"
since=2018-01-01&until=2018-01-31 status=labelled status=unlabelled status=disputed status=in-progress label=biased
min_score=0.35 part=test column=topic&value=elections column=topic&value=none column=year&value=2013
column=story&value=none column=month&value=1999-01 until=1999-01-01 q=president&order=-date source=Politico""".split()
BOTH = ["", "articles/", "articles/7/", "findings/", "findings/?by=source", "findings/?by=topic", "findings/sentences/"]
BOTH += [f"articles/?{query}" for query in FILTERS]
PAGES = [*BOTH, "/", "annotate/", "dashboard/", "datasets/", "imports/", "models/", "outlets/", "review/", "work/"]
ENDPOINTS = [*BOTH, "assignments/", "report/"]


def measure(options):
    """The two sizes take turns at each request, since a machine's speed drifts over the minutes between them."""
    with ExitStack() as stack:
        both = small, large = [Sized(stack, options.articles * times) for times in (1, 10)]
        for sized in both:
            yield from (f"{sized.count:,} articles, {line}" for line in sized.load(options.data))
        for _ in range(small.count // ARTICLES_AN_ANNOTATION):
            for sized in (small, *[large] * 10):
                annotate(sized.api, PROJECT, sized.laps)
        for sized in both:
            sized.api.call("GET", f"{PROJECT}report/")
            sized.api.wait_until_idle(HOURS)
        with metered(small.web, large.web) as cost:
            for _, route, sized in product(range(ROUNDS), ENDPOINTS, both):
                sized.laps.time(f"API {route or './'}", sized.api.get, PROJECT + route)
            for _, route, sized in product(range(ROUNDS), PAGES, both):
                sized.laps.time(f"page {route or './'}", sized.browser.get, route if route == "/" else PROJECT + route)
        yield f"the largest web process: {cost.megabytes:.0f} MB"
        for sized in both:
            yield from (f"{sized.count:,} articles, {line}" for line in sized.export())
    medians = {name: (small.laps.median(name), large.laps.median(name)) for name in small.laps}
    for name, (before, after) in sorted(medians.items(), key=lambda item: item[1][0] / item[1][1]):
        worst = max(large.laps[name])
        yield f"{name}: {before:.1f} ms, then {after:.1f} (at worst {worst:.0f}), {after / before:.1f} times"


class Sized:
    """A running installation with one project."""

    def __init__(self, stack, count):
        self.count, self.laps = count, Laps()
        self.site = site = stack.enter_context(stack.enter_context(new_installation()).up())
        self.api, self.web = Api.signed_in(site.url, "admin", site.password), site.child("gunicorn")
        self.browser = httpx.Client(base_url=site.url, cookies=self.api.session, follow_redirects=True, trust_env=False)
        self.api.call("POST", "projects/", name="Scale")
        self.api.call("PATCH", f"{PROJECT}settings/", goal="measure")

    def load(self, data):
        file = written(self.site.home / "articles.jsonl", articles(data, self.count))
        with new_installation() as other:
            other.run("django", "check")  # sets the database up
            yield f"import by command: {command(other, 'import', 'Scale', file)}"
        with metered(self.web, worker := self.site.child("--queues=data")) as cost:
            upload(self.api, PROJECT, file)
        yield f"import by API: {cost}"
        for kind in ("grouping", "search"):
            with metered(worker) as cost:
                seconds_until_done(self.api, PROJECT, kind)
            yield f"the {kind} job: {cost}"
        command(self.site, "django", "shell", "-c", "from benchmarks.filling import fill; fill()")

    def export(self):
        output = self.site.home / "export"
        with metered(self.web) as cost:
            download(self.api, f"{PROJECT}export/", output)
        yield f"export by API: {cost}"
        yield f"export by command: {command(self.site, 'export', 'Scale', '--output', output)}"
        yield f"the database: {self.api.call('GET', 'status/')['database_bytes'] / 1e9:.2f} GB"
