"""Low-rank adapters (Hu et al., 2022) on the encoder's upper layers: all that a version stores of its encoder."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors.torch import load_file, save, save_file
from torch import Tensor, nn

from slantlab_ml.encoder.module import TokenEncoder
from slantlab_ml.encoder.spec import EncoderSpec

if TYPE_CHECKING:
    from peft import PeftModel

# Stored adapters depend on these two.
_RANK = 16
_ALPHA = 32


@dataclass(frozen=True, eq=False)
class Adapters:
    weights: dict[str, Tensor]  # in half precision, under the names that peft gives them

    @classmethod
    def load(cls, file: Path) -> "Adapters":
        return cls(load_file(file))

    @classmethod
    def of(cls, adapted: "PeftModel") -> "Adapters":
        from peft import get_peft_model_state_dict

        weights = get_peft_model_state_dict(adapted, save_embedding_layers=False)
        return cls({name: value.detach().half().cpu() for name, value in weights.items()})

    def save(self, file: Path) -> None:
        save_file(self.weights, file)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(save(self.weights)).hexdigest()


def attach(module: TokenEncoder, adapters: Adapters | None) -> "PeftModel":
    """Adds adapters to `module` in place, and freezes the rest. New ones change nothing until they are trained."""
    import peft  # takes seconds, and a prepared encoder does without it

    config = peft.LoraConfig(r=_RANK, lora_alpha=_ALPHA, target_modules=_upper_projections(module))
    adapted = peft.get_peft_model(module.transformer, config)
    assert isinstance(adapted, peft.PeftModel)
    if adapters:
        peft.set_peft_model_state_dict(adapted, adapters.weights)
    return adapted


def merged_encoder(spec: EncoderSpec, adapters: Adapters | None) -> TokenEncoder:
    """With the adapters added into its weights, it runs as fast as without them."""
    module = TokenEncoder(spec)
    if adapters:
        attach(module, adapters).merge_and_unload()
    return module


def _upper_projections(module: TokenEncoder) -> list[str]:
    """The lower half of the layers then needs no gradients, which saves a third of the training time."""
    first = module.transformer.config.num_hidden_layers // 2
    names = []
    for name, part in module.transformer.named_modules():
        layer = re.search(r"\.(\d+)\.", name)
        if isinstance(part, nn.Linear) and layer and int(layer[1]) >= first:
            names.append(name)
    return names
