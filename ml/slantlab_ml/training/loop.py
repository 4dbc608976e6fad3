"""The training loop of every head, in both modes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from slantlab_ml.encoder.windows import Integers
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress, silent
from slantlab_ml.training.checkpoint import TrainingState
from slantlab_ml.training.head import Head
from slantlab_ml.training.schedule import Epoch, Schedule

Example = TypeVar("Example")


@dataclass(frozen=True)
class Run:
    """Where a training run reports, and where it keeps what it needs to resume."""

    progress: Progress = silent
    checkpoints: Path | None = None
    on_epoch: Callable[[str, Sequence[Epoch]], None] | None = None  # given the head's name and its history so far


def fit(
    head: nn.Module,
    examples: Sequence[Example],
    loss: Callable[[list[Example], np.random.Generator], Tensor],
    validate: Callable[[], float] | None,
    schedule: Schedule,
    run: Run,
    name: str,
) -> list[Epoch]:
    """Train `head` in place. With `validate` (higher is better) it ends on its best epoch, else on its last."""
    if schedule.encoder_rate:
        assert isinstance(head, Head)
        head.own_encoder()
    steps_per_epoch = math.ceil(len(examples) / schedule.batch)
    epochs = max(schedule.epochs, math.ceil(schedule.least_steps / steps_per_epoch))
    steps = epochs * steps_per_epoch
    optimiser = _optimiser(head, schedule)
    state = TrainingState(head, optimiser, run.checkpoints and run.checkpoints / f"{name}.safetensors")
    pieces = schedule.pieces
    while (epoch := len(state.history)) < epochs and state.epochs_since_best < schedule.patience:
        # Seeding each epoch afresh makes a resumed run equal to an unbroken one.
        random = np.random.default_rng([schedule.seed, epoch])
        torch.manual_seed(int(random.integers(2**31)))
        head.train(schedule.dropout)
        total = 0.0
        batches = np.array_split(random.permutation(len(examples)), steps_per_epoch)
        for step, batch in enumerate(batches, epoch * steps_per_epoch):
            run.progress(f"Training the {name}", step, steps)
            for group in optimiser.param_groups:
                group["lr"] = group["peak_rate"] * (
                    1 if schedule.adagrad else _warm_then_decay(step, steps, schedule.warmup)
                )
            value, pieces = _gradients(head, [examples[index] for index in batch], loss, random, pieces)
            if not math.isfinite(value):
                raise SlantlabError(f"Training the {name} diverged at step {step}. Nothing was saved.")
            torch.nn.utils.clip_grad_norm_(head.parameters(), 1.0)
            optimiser.step()
            total += value
        head.eval()
        with torch.no_grad():
            state.record(Epoch(total / steps_per_epoch, validate() if validate else None))
        if run.on_epoch:
            run.on_epoch(name, state.history)
        if (epoch + 1) % (epochs // schedule.epochs) == 0:  # a tiny set's many epochs are not each worth a checkpoint
            state.save()
    state.restore_best()
    head.eval()
    run.progress(f"Training the {name}", steps, steps)
    return state.history


def _gradients(
    head: nn.Module,
    batch: list[Example],
    loss: Callable[[list[Example], np.random.Generator], Tensor],
    random: np.random.Generator,
    pieces: int,
) -> tuple[float, int]:
    """The batch's loss, and into how many pieces it had to be cut to fit the GPU's memory."""
    half_precision = next(head.parameters()).is_cuda and torch.cuda.is_bf16_supported(False)
    while True:
        head.zero_grad()
        try:
            total = 0.0
            for piece in filter(None, (batch[start::pieces] for start in range(pieces))):
                with torch.autocast("cuda", torch.bfloat16, enabled=half_precision):
                    value = loss(piece, random) * (len(piece) / len(batch))
                torch.autograd.backward(value)
                total += value.item()
            return total, pieces
        except torch.OutOfMemoryError as error:
            if pieces >= len(batch):
                raise SlantlabError("The GPU has too little memory to train on even one article at a time.") from error
        pieces *= 2
        torch.cuda.empty_cache()


def sample(count: int, most: int | None, random: np.random.Generator) -> Integers:
    """Up to `most` of `count` indices; all of them for `None`."""
    return np.arange(count) if most is None or count <= most else random.choice(count, most, replace=False)


def _warm_then_decay(step: int, steps: int, warmup: float) -> float:
    return min((step + 1) / max(warmup * steps, 1), (steps - step) / max((1 - warmup) * steps, 1), 1)


def _optimiser(head: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    rates = {"private_encoder": schedule.encoder_rate, "adapters": schedule.adapter_rate}
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in head.named_parameters():
        rate = rates.get(name.partition(".")[0], schedule.rate)
        decay = schedule.weight_decay if parameter.ndim > 1 else 0.0
        groups.setdefault((rate, decay), []).append(parameter)
    options = [{"params": group, "peak_rate": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
    return torch.optim.Adagrad(options) if schedule.adagrad else torch.optim.AdamW(options, fused=True)
