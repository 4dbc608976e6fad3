"""The encoder as a torch module: what runs on CUDA, what is fine-tuned, and what ONNX is exported from."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn

from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.encoder.windows import Window
from slantlab_ml.errors import SlantlabError


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def source_of(name: str) -> str:
    """A pretrained model's copy under SLANTLAB_PRETRAINED if there is one, or else its name."""
    folder = os.environ.get("SLANTLAB_PRETRAINED")
    return str(Path(folder, name)) if folder and Path(folder, name).is_dir() else name


@contextmanager
def pretrained(name: str) -> Iterator[str]:
    """Yields where to load a pretrained model from, and says plainly if that fails."""
    import transformers

    transformers.logging.set_verbosity_error()  # dropped layers would be listed as unexpected
    transformers.logging.disable_progress_bar()
    try:
        yield source_of(name)
    except (OSError, ValueError) as error:
        raise SlantlabError(
            f"The model {name} is not on this machine and could not be downloaded from huggingface.co. "
            f"Check the name and the connection, or set SLANTLAB_PRETRAINED. ({str(error).splitlines()[0]})"
        ) from error


class TokenEncoder(nn.Module):
    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__()
        import transformers  # takes seconds, and the ONNX path does without it

        with pretrained(spec.name) as source:
            config = transformers.AutoConfig.from_pretrained(source, revision=spec.revision)
            config.num_hidden_layers = min(spec.layers or config.num_hidden_layers, config.num_hidden_layers)
            for per_layer in ("layer_types", "attention_window"):
                if isinstance(values := getattr(config, per_layer, None), list):
                    setattr(config, per_layer, values[: config.num_hidden_layers])
            self.transformer = transformers.AutoModel.from_pretrained(
                source, revision=spec.revision or "main", config=config, dtype=torch.float32, use_safetensors=True
            )
        self.averaged_layers = spec.averaged_layers
        self.eval()

    def forward(self, ids: Tensor) -> Tensor:
        """[1, tokens] ids to [tokens, width] states."""
        layers = self.transformer(input_ids=ids, output_hidden_states=True).hidden_states
        return torch.stack(layers[-self.averaged_layers :]).mean(0)[0]

    def encode(self, windows: Sequence[Window]) -> Tensor:
        """[tokens, width] states of an article's body."""
        device = self.transformer.device
        return torch.cat([self(torch.from_numpy(w.ids)[None].to(device))[w.body] for w in windows])
