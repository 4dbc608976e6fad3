"""What annotating feels like in a browser, and how many keys it takes."""

import shutil
import statistics
from itertools import count

from playwright.sync_api import sync_playwright
from tests.system.running import Api, new_installation

from benchmarks.corpus import HOURS, articles, written
from benchmarks.meters import p95
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.progress import silent
from slantlab_ml.select.doubt import doubtful_sentences
from slantlab_ml.sentences import split_sentences

# A timer that is set in an animation frame runs once that frame is painted.
STOPWATCH = """() => {
  let pressed;
  Object.assign(window, { keys: [], articles: [] });
  const note = (laps, since) => requestAnimationFrame(() => setTimeout(() => laps.push(performance.now() - since)));
  addEventListener("keydown", (event) => note(window.keys, pressed = event.timeStamp), true);
  const observer = new MutationObserver(() => note(window.articles, pressed));
  observer.observe(document.querySelector("#text"), { childList: true });
}"""
MAP_STOPWATCH = """() => {
  let asked;
  window.maps = [];
  for (const kind of ["keydown", "click"]) addEventListener(kind, (event) => { asked = event.timeStamp; }, true);
  const note = () => requestAnimationFrame(() => setTimeout(() => window.maps.push(performance.now() - asked)));
  new MutationObserver(note).observe(document.querySelector("#map-sheet"), { childList: true });
}"""
KEYS = [*"jbnjdk", *"ejaxje", *"uz"]


def measure(options):
    yield from in_a_browser(options.data)
    yield from keystrokes(options.data)


def in_a_browser(data):
    usual = list(articles(data, 30))
    joined = "\n\n".join(article["text"] for article in usual)
    long = [{"text": joined[: split_sentences(joined)[399].end]}]
    with new_installation() as site, site.up(), sync_playwright() as playwright:
        api = Api.signed_in(site.url, "admin", site.password)
        context = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context(base_url=site.url)
        context.add_cookies([{"name": name, "value": value, "url": site.url} for name, value in api.session.items()])
        for name, records, submitted in (("usual articles", usual, 20), ("400 sentences", long, 0)):
            project = api.new_project(name, written(site.home / "articles.jsonl", records))
            api.wait_until_idle(HOURS)
            (page := context.new_page()).goto(f"/{project}annotate/")
            page.evaluate(STOPWATCH)
            for turn in range(submitted or 20):
                for key in [*KEYS, *["Enter", "Enter"] * bool(submitted)]:
                    page.keyboard.press(key, delay=120)
                while submitted and page.evaluate("articles.length") <= turn:
                    page.wait_for_timeout(50)
            for what, laps in zip(("a key", "the next article"), page.evaluate("[keys, articles]"), strict=True):
                if laps:
                    yield f"{name}, {what}: median {statistics.median(laps):.0f} ms, p95 {p95(laps):.0f} ms"
        for sentences in (55, 260):
            record = {"text": joined[: split_sentences(joined)[sentences].end]}
            project = api.new_project(f"map {sentences}", written(site.home / "articles.jsonl", [record]))
            api.wait_until_idle(HOURS)
            yield on_the_map(context.new_page(), project)


def on_the_map(page, project):
    def lap(action):
        count = page.evaluate("maps.length")
        action()
        while page.evaluate("maps.length") == count:
            page.wait_for_timeout(50)
        return page.evaluate("maps.at(-1)")

    openings = []
    for _ in range(7):
        page.goto(f"/{project}annotate/")
        page.evaluate(MAP_STOPWATCH)
        openings.append(lap(lambda: page.keyboard.press("o")))
    everything = lap(page.locator("[data-map=all]").click)
    page.evaluate(STOPWATCH)
    for _ in range(30):
        page.keyboard.press("j", delay=120)
    return (
        f"a map opens in {statistics.median(openings):.0f} ms, the first time {openings[0]:.0f}; "
        f"{page.locator('#map-count').inner_text()} in {everything:.0f} ms, "
        f"and then a key takes {statistics.median(page.evaluate('keys')):.0f} ms"
    )


def keystrokes(data):
    from slantlab_ml.evaluation.folds import out_of_fold  # torch, which the browser need not share the machine with

    documents, blind, assisted = list(read_basil(data)), [], []
    for document, prediction in zip(documents, out_of_fold(documents, silent), strict=True):
        gold, flags = document.known.bias, prediction.flags
        jumps = [n for n, flag in enumerate(flags) if flag], doubtful_sentences(prediction.bias, prediction.threshold)
        blind.append(fewest_keys([n for n, label in enumerate(gold) if label], len(gold), []))
        assisted.append(fewest_keys([n for n, label in enumerate(gold) if label != flags[n]], len(gold), jumps))
    yield f"keys an article, labelling every sentence: {statistics.mean(len(d.sentences) + 2 for d in documents):.1f}"
    for name, counts in (("without", blind), ("with", assisted)):
        decisions, keys = (statistics.mean(column) for column in zip(*counts, strict=True))
        yield f"keys an article, {name} suggestions: {keys:.1f}, of which {decisions:.1f} label"


def fewest_keys(wrong, size, jumps):
    """Labels and all keys, to put these sentences right in order. A label moves on, and submitting takes two."""
    place, keys = 0, 2
    for done, target in enumerate(wrong):
        stops, reached = [[n for n in jump if n not in wrong[:done]] for jump in jumps], {place}
        for moves in count():
            if target in reached:
                place, keys = min(target + 1, size - 1), keys + moves + 1
                break
            jumped = {next((n for n in own if n > at), own[0]) for own in stops if own for at in reached}
            reached = jumped | {at + step for at in reached for step in (-1, 1) if 0 <= at + step < size}
    return len(wrong), keys
