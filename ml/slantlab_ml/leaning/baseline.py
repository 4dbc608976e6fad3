"""The paper's transformer baseline: an encoder fine-tuned on overlapping windows, whose first states are averaged."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from slantlab_ml.encoder.shared import Passage, SharedEncoder
from slantlab_ml.training.head import Head, new_head
from slantlab_ml.training.loop import Run, fit
from slantlab_ml.training.schedule import Schedule

OVERLAP = 64


class WindowClassifier(Head):
    def __init__(self, encoder: SharedEncoder, labels: int) -> None:
        super().__init__(encoder, token_lstm=False)
        self.classifier = nn.Sequential(
            nn.Linear(encoder.width, 768), nn.Tanh(), nn.Dropout(0.1), nn.Linear(768, labels)
        )

    def logits(self, passage: Passage) -> Tensor:
        assert self.private_encoder
        first, windows = passage.tokens.windows[0], passage.tokens.windows
        lead, closing = first.ids[: first.body.start], first.ids[first.body.stop :]
        body = np.concatenate([window.ids[window.body] for window in windows])
        size = self.encoder_spec.window - len(lead) - len(closing)
        overlap = min(OVERLAP, size // 2)
        starts = range(0, max(len(body) - overlap, 1), size - overlap)
        states = [self.private_encoder(self.tensor([lead, body[at : at + size], closing])[None])[0] for at in starts]
        result: Tensor = self.classifier(torch.stack(states).mean(0)).float()
        return result

    @torch.no_grad()
    def predict(self, passages: Sequence[Passage]) -> NDArray[np.int64]:
        return np.array([int(self.logits(passage).argmax()) for passage in passages])


def train_baseline(
    examples: Sequence[tuple[Passage, int]], labels: int, schedule: Schedule, run: Run
) -> WindowClassifier:
    model = new_head(lambda: WindowClassifier(examples[0][0].encoder, labels), [], schedule.seed)

    def loss(batch: list[tuple[Passage, int]], random: np.random.Generator) -> Tensor:
        logits = torch.stack([model.logits(passage) for passage, _ in batch])
        return nn.functional.cross_entropy(logits, torch.tensor([label for _, label in batch], device=model.device))

    fit(model, examples, loss, None, schedule, run, "transformer baseline")
    return model
