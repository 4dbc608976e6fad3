"""Every page, list and bulk job, and again with ten times the articles and annotations."""

import httpx
from tests.system.running import Api, new_installation

from benchmarks.corpus import HOURS, annotate, articles, seconds_until_done, upload, written
from benchmarks.meters import Laps, command, download, metered

ARTICLES_AN_ANNOTATION, ROUNDS = 200, 15
FILTERS = """order=-date order=-score q=president q=walrus q="border+wall" q=president&order=-date source=Politico
since=2018-01-01&until=2018-01-31 status=labelled status=unlabelled status=disputed status=in-progress label=biased
min_score=0.35 part=test column=topic&value=elections column=topic&value=none column=year&value=2013
column=story&value=none column=month&value=1999-01 until=1999-01-01""".split()
BOTH = ["", "articles/", "articles/7/", "findings/", "findings/?by=source", "findings/?by=topic", "findings/sentences/"]
BOTH += [f"articles/?{query}" for query in FILTERS]
PAGES = [*BOTH, "/", "annotate/", "dashboard/", "datasets/", "imports/", "models/", "outlets/", "review/", "work/"]
ENDPOINTS = [*BOTH, "assignments/", "report/"]


def measure(options):
    small, large = Laps(), Laps()
    for count, laps in ((options.articles, small), (10 * options.articles, large)):
        for line in at_size(options.data, count, laps):
            yield f"{count:,} articles, {line}"
    for name in sorted(small, key=lambda name: small.median(name) / large.median(name)):
        before, after = small.median(name), large.median(name)
        yield f"{name}: {before:.1f} ms, then {after:.1f} (at worst {max(large[name]):.0f}), {after / before:.1f} times"


def at_size(data, count, laps):
    with new_installation() as site:
        file, output = written(site.home / "articles.jsonl", articles(data, count)), site.home / "export"
        with new_installation() as other:
            other.run("django", "check")  # sets the database up
            yield f"import by command: {command(other, 'import', 'Scale', file)}"
        with site.up():
            api, web = Api.signed_in(site.url, "admin", site.password), site.child("gunicorn")
            project = f"projects/{api.call('POST', 'projects/', name='Scale')['slug']}/"
            api.call("PATCH", f"{project}settings/", goal="measure")
            with metered(web, worker := site.child("--queues=data")) as cost:
                upload(api, project, file)
            yield f"import by API: {cost}"
            for kind in ("grouping", "search"):
                with metered(worker) as cost:
                    seconds_until_done(api, project, kind)
                yield f"the {kind} job: {cost}"
            command(site, "django", "shell", "-c", "from benchmarks.filling import fill; fill()")
            for _ in range(count // ARTICLES_AN_ANNOTATION):
                annotate(api, project, laps)
            api.call("GET", f"{project}report/")
            api.wait_until_idle(HOURS)

            browser = httpx.Client(base_url=site.url, cookies=api.session, follow_redirects=True, trust_env=False)
            with metered(web) as cost:
                for _ in range(ROUNDS):
                    for route in ENDPOINTS:
                        laps.time(f"API {route or './'}", api.get, project + route)
                    for route in PAGES:
                        laps.time(f"page {route or './'}", browser.get, route if route == "/" else project + route)
            yield f"the largest web process: {cost.megabytes:.0f} MB"
            with metered(web) as cost:
                download(api, f"{project}export/", output)
            yield f"export by API: {cost}"
            yield f"export by command: {command(site, 'export', 'Scale', '--output', output)}"
            yield f"the database: {api.call('GET', 'status/')['database_bytes'] / 1e9:.2f} GB"
