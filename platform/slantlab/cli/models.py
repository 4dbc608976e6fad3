"""Commands that fetch, build and score models."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec
from msgspec.structs import replace

from slantlab.cli.machines import machine_options, score_machine
from slantlab.cli.options import samples_option
from slantlab.cli.terminal import check_new_folder, progress_bars
from slantlab_ml.explain.explanation import LEVELS
from slantlab_ml.manifest import STARTER
from slantlab_ml.presets import BASELINE_SCHEDULE, PRESETS

if TYPE_CHECKING:
    from slantlab_ml.evaluation.table import Table

BENCHMARKS = (
    "basil",
    "biasedsents",
    "events",
    "maven-ere",
    "gum",
    "allsides",
    "hyperpartisan",
    "explanations",
    "retraining",
    "active-learning",
    "findings",
    "variables",
    "edge-checks",
)

data_option = click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder that holds the corpus, unpacked, at any depth.",
)


@click.command()
def fetch_encoder() -> None:
    """Download and prepare the starter's encoder, if that is still to be done."""
    from slantlab_ml.bundle import Bundle

    with progress_bars() as progress:
        Bundle.load(STARTER, progress)


@click.command()
@data_option
@click.option("--output", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--keep",
    multiple=True,
    type=click.Choice(("encoder", "bias", "leaning")),
    help="Take this from the present starter. The encoder comes with the extractor and the segmenter.",
)
def build_starter(data: Path, output: Path, keep: tuple[str, ...]) -> None:
    """Train the starter models from the public corpora."""
    if "bias" in keep and "encoder" not in keep:
        raise click.UsageError("The bias head reads the encoder's states, so it cannot be kept without it.")
    check_new_folder(output)
    from slantlab_ml.building import build_starter
    from slantlab_ml.training.loop import Run

    with progress_bars() as progress:
        build_starter(data, keep, output, Run(progress))


@click.command()
@click.argument("benchmark", type=click.Choice(BENCHMARKS))
@data_option
@click.option("--preset", "preset_name", type=click.Choice(list(PRESETS)), default="quick", show_default=True)
@click.option("--encoder", help="A Hugging Face model or a folder, in place of the preset's.")
@click.option("--glove", type=click.Path(exists=True, dir_okay=False), help="Word vectors for the leaning model.")
@click.option("--seeds", type=click.IntRange(min=1), default=3, show_default=True, help="Runs of the bias model.")
@click.option("--ablations", is_flag=True, help="Also try the model's baselines and ablations, or every strategy.")
@click.option("--baseline", metavar="ENCODER", help="For leaning, also fine-tune this encoder on sliding windows.")
@click.option("--baseline-epochs", type=click.IntRange(min=1), default=BASELINE_SCHEDULE.epochs, show_default=True)
@click.option("--level", "levels", type=click.Choice(LEVELS), multiple=True, help="For explanations, only these.")
@samples_option
@click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="For active learning, an SVG or PNG file."
)
@machine_options
@click.option("--articles", type=click.IntRange(min=5), help="For an outside model, only the first so many.")
@click.option("--json", "as_json", is_flag=True, help="Print the tables as JSON.")
def evaluate(
    benchmark: str,
    data: Path,
    preset_name: str,
    encoder: str | None,
    glove: str | None,
    seeds: int,
    ablations: bool,
    baseline: str | None,
    baseline_epochs: int,
    levels: tuple[str, ...],
    samples: int,
    plot: Path | None,
    articles: int | None,
    as_json: bool,
    **machine: Any,
) -> None:
    """Print a paper's table beside our figures. A run that was stopped goes on where it was."""
    if any(machine.values()):
        _print(score_machine(benchmark, data, articles, **machine), as_json)
        return
    preset = PRESETS[preset_name]
    preset = replace(
        preset,
        encoder=replace(preset.encoder, name=encoder, revision=None) if encoder else preset.encoder,
        leaning=replace(preset.leaning, glove=glove or preset.leaning.glove),
    )
    from slantlab_ml.evaluation import (
        active_learning,
        bias,
        edge_checks,
        events,
        explanations,
        findings,
        leaning,
        retraining,
        segmenter,
        variables,
    )

    with progress_bars() as progress:
        if benchmark in bias.CORPORA:
            tables = bias.evaluate_bias(benchmark, data, preset, seeds, ablations, progress)
        elif benchmark == "events":
            tables = events.evaluate_starter(data, progress)
        elif benchmark == "maven-ere":
            tables = events.evaluate_maven(data, preset, progress)
        elif benchmark == "explanations":
            tables = explanations.evaluate_explanations(data, levels, samples, progress)
        elif benchmark == "retraining":
            tables = retraining.evaluate_retraining(data, progress)
        elif benchmark == "active-learning":
            tables = active_learning.evaluate_active_learning(data, ablations, plot, progress)
        elif benchmark == "edge-checks":
            tables = edge_checks.evaluate_edge_checks(data, progress)
        elif benchmark == "findings":
            tables = findings.evaluate_findings(data, progress)
        elif benchmark == "variables":
            tables = variables.evaluate_variables(data, progress)
        elif benchmark == "gum":
            tables = segmenter.evaluate_gum(data, progress)
        else:
            windows = (baseline, replace(BASELINE_SCHEDULE, epochs=baseline_epochs)) if baseline else None
            tables = leaning.evaluate_leaning(benchmark, data, preset, ablations, windows, progress)
    _print(tables, as_json)


def _print(tables: list["Table"], as_json: bool) -> None:
    click.echo(msgspec.json.encode(tables) if as_json else "\n".join(map(str, tables)))
