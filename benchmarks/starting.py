"""How soon commands and the server answer."""

import time

from tests.system.running import new_installation

from benchmarks.corpus import articles, written
from benchmarks.meters import command


def measure(options):
    with new_installation() as site:
        one, hundred = (written(site.home / f"{n}.jsonl", articles(options.data, n)) for n in (1, 100))
        for words in (["--help"], ["convert", one], ["convert", hundred], ["explain", one]):
            best = min((command(site, *words) for _ in range(3)), key=lambda cost: cost.seconds)
            yield f"{' '.join(getattr(word, 'name', word) for word in words)}: {best}"
        for file in (one, hundred):
            yield f"analyze {file.name}: {command(site, 'analyze', file)}"
        for name in ("first", "warm"):
            start = time.perf_counter()
            with site.up():
                yield f"a {name} up: {time.perf_counter() - start:.1f} s"
