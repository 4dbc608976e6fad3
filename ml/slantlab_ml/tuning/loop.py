"""One pass of the adapted encoder serves every head's loss on an article."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from slantlab_ml.encoder.adapters import Adapters, attach
from slantlab_ml.encoder.module import TokenEncoder, best_device
from slantlab_ml.encoder.shared import Passage, SharedEncoder, shared_encoder
from slantlab_ml.training.head import Head
from slantlab_ml.training.loop import Run, fit
from slantlab_ml.training.schedule import Epoch, Schedule

# A head's loss on one article, given that article with the states of the encoder in training.
Objective = Callable[[Passage, np.random.Generator], Tensor]

_WINDOWS_KEPT = 3  # an article's later windows are computed twice, so that memory does not grow with its length


@dataclass(frozen=True)
class Lesson:
    passage: Passage
    objectives: list[Objective]


class EncoderInTraining:
    def __init__(self, start: SharedEncoder, seed: int) -> None:
        torch.manual_seed(seed)
        self.module = TokenEncoder(start.spec)
        self.adapted = attach(self.module, start.adapters)
        self.module.to(best_device()).eval()
        self.bfloat16_on_cpu = best_device().type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        if best_device().type == "cpu":
            self.module.transformer.set_attn_implementation("eager")  # the fused kernel's backward pass is slower
        if self.bfloat16_on_cpu:
            self._halve_frozen_projections()

    def parameters(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.module.parameters() if parameter.requires_grad]

    def read(self, passage: Passage) -> Passage:
        states = []
        for number, window in enumerate(passage.tokens.windows):
            ids = torch.from_numpy(window.ids)[None].to(best_device())
            with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16_on_cpu):
                tokens = (
                    self.module(ids) if number < _WINDOWS_KEPT else checkpoint(self.module, ids, use_reentrant=False)
                )
            states.append(tokens[window.body].float())
        return replace(passage, known=torch.cat(states))

    def _halve_frozen_projections(self) -> None:
        """Otherwise their weights would be converted again for every window."""
        for part in self.module.modules():
            if isinstance(part, nn.Linear) and not part.weight.requires_grad:
                part.bfloat16()


def tune_encoder(
    start: SharedEncoder, learners: Sequence[Head], lessons: Sequence[Lesson], schedule: Schedule, run: Run
) -> tuple[SharedEncoder, list[Epoch]]:
    """Goes on from the adapters of `start`, if it has any. The heads in `learners` train too, in place."""
    adapters, history = _train(start, learners, lessons, schedule, run)
    encoder = shared_encoder(start.spec, run.progress, adapters)
    encoder.get_ready(run.progress)
    return encoder, history


def _train(
    start: SharedEncoder, learners: Sequence[Head], lessons: Sequence[Lesson], schedule: Schedule, run: Run
) -> tuple[Adapters, list[Epoch]]:
    encoder = EncoderInTraining(start, schedule.seed)
    trained = nn.ModuleDict({"adapters": nn.ParameterList(encoder.parameters()), "heads": nn.ModuleList(learners)})

    def loss(batch: list[Lesson], random: np.random.Generator) -> Tensor:
        losses = []
        for lesson in batch:
            passage = encoder.read(lesson.passage)
            losses += [objective(passage, random) for objective in lesson.objectives]
        return torch.stack(losses).sum() / len(batch)

    # cuDNN has no backward pass for the LSTM of a head that is not in training mode.
    with torch.backends.cudnn.flags(enabled=False):
        history = fit(trained, lessons, loss, None, schedule, run, "encoder")
    return Adapters.of(encoder.adapted), history
