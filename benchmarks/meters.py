import statistics
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil
from tests.system.running import SLANTLAB


@dataclass
class Cost:
    seconds: float = 0
    megabytes: float = 0

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


@contextmanager
def metered(*processes):
    """The time, and the most memory that any one of these processes or their children had meanwhile."""
    cost, over = Cost(), threading.Event()
    watched = [own for process in processes for own in (process, *process.children())]

    def watch():
        while True:
            for process in watched:
                with suppress(psutil.Error):
                    cost.megabytes = max(cost.megabytes, process.memory_info().rss / 1e6)
            if over.wait(0.05):
                return

    (watcher := threading.Thread(target=watch)).start()
    start = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        over.set()
        watcher.join()


def command(installation, *arguments):
    words = [*SLANTLAB, *map(str, arguments)]
    with psutil.Popen(
        words, env=installation.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        with metered(process) as cost:
            said = process.communicate()[1]
        assert process.returncode == 0, said[-2000:]
    return cost


class Laps(dict):
    """Milliseconds of requests, by name."""

    def time(self, name, send, *arguments, **options):
        start = time.perf_counter()
        response = send(*arguments, **options)
        self.setdefault(name, []).append(1000 * (time.perf_counter() - start))
        assert response.is_success, (name, response.status_code, response.text[:500])
        return response

    def median(self, name):
        return statistics.median(self[name])


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def download(client, route, file):
    with client.stream("GET", route, timeout=None) as response, file.open("wb") as copy:
        copy.writelines(response.raise_for_status().iter_bytes())
