from pathlib import Path

import msgspec
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from slantlab_ml.home import written_aside
from slantlab_ml.training.schedule import Epoch


class TrainingState:
    """A run's history and best weights. With a `file`, it can be saved and is taken up again."""

    def __init__(self, model: nn.Module, optimiser: torch.optim.Optimizer, file: Path | None) -> None:
        self.model, self.optimiser, self.file = model, optimiser, file
        self.history: list[Epoch] = []
        self.best: dict[str, Tensor] = {}
        if file and file.exists():
            self._load(file)

    @property
    def epochs_since_best(self) -> int:
        scores = [epoch.validation for epoch in self.history if epoch.validation is not None]
        return len(scores) - 1 - scores.index(max(scores)) if scores else 0

    def record(self, epoch: Epoch) -> None:
        self.history.append(epoch)
        # Of epochs that validate alike, as on a few easy articles, the later one has learnt more.
        if epoch.validation is not None and all(epoch.validation >= (e.validation or 0) for e in self.history):
            self.best = {name: value.to("cpu", copy=True) for name, value in self.model.state_dict().items()}

    def restore_best(self) -> None:
        if self.best:
            self.model.load_state_dict(self.best)

    def save(self) -> None:
        if not (file := self.file):
            return
        parts = {"model": self.model.state_dict(), "best": self.best}
        parts |= {str(index): slots for index, slots in self.optimiser.state_dict()["state"].items()}
        tensors = {f"{part}/{name}": value.cpu() for part, values in parts.items() for name, value in values.items()}
        file.parent.mkdir(parents=True, exist_ok=True)
        with written_aside(file) as draft:
            save_file(tensors, draft, {"history": msgspec.json.encode(self.history).decode()})

    def _load(self, file: Path) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        for key, value in load_file(file).items():
            part, name = key.split("/", 1)
            parts.setdefault(part, {})[name] = value
        with safe_open(file, "pt") as opened:
            self.history = msgspec.json.decode(opened.metadata()["history"], type=list[Epoch])
        self.model.load_state_dict(parts.pop("model"))
        self.best = parts.pop("best", {})
        slots = {int(index): values for index, values in parts.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": slots})
