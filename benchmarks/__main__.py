import argparse
import multiprocessing
from importlib import import_module
from pathlib import Path

PARTS = (
    "analysis",
    "retraining",
    "variables",
    "explanations",
    "shortcut",
    "starting",
    "workbench",
    "team",
    "peer",
    "scale",
)


def run(part, options):
    for line in import_module(f"benchmarks.{part}").measure(options):
        print(f"{part}: {line}", flush=True)


parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("--data", type=Path, required=True, help="a folder with AllSides, BASIL and Hyperpartisan")
parser.add_argument("--part", choices=PARTS, action="append", help="only these")
parser.add_argument("--articles", type=int, default=20_000, help="for peer, and with ten times as many for scale")
parser.add_argument("--label-studio", default="label-studio", help="its command, from an environment of its own")
options = parser.parse_args()
failed = []
for part in options.part or PARTS:
    (process := multiprocessing.get_context("fork").Process(target=run, args=(part, options))).start()  # own memory
    process.join()
    failed += [part] * bool(process.exitcode)
raise SystemExit(f"Failed: {', '.join(failed)}" if failed else 0)
