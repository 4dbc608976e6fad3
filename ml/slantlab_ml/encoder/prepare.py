"""Downloads an encoder and converts it, once per machine, to what the fast path loads."""

import fcntl
import hashlib
import logging
import warnings
from pathlib import Path

import msgspec
import torch
from safetensors.numpy import save_file

from slantlab_ml.encoder.module import TokenEncoder, best_device, pretrained
from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.home import private_folder, written_aside
from slantlab_ml.progress import Progress

TOKENIZER, ONNX, FACTS, EMBEDDINGS = "tokenizer.json", "int8.onnx", "facts.json", "embeddings.safetensors"


class Facts(msgspec.Struct):
    fingerprint: str
    width: int


def uses_onnx(spec: EncoderSpec) -> bool:
    return spec.int8 and best_device().type == "cpu"


def prepare(spec: EncoderSpec, progress: Progress) -> Path:
    """The folder of the prepared encoder."""
    key = hashlib.sha256(
        msgspec.json.encode([spec.name, spec.layers, spec.averaged_layers, spec.window, uses_onnx(spec)])
    ).hexdigest()[:12]
    folder = private_folder("encoders") / f"{Path(spec.name).name}-{key}"
    with (folder.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # workers that start together convert it once
        if not folder.exists():
            with written_aside(folder) as draft:
                draft.mkdir()
                _convert(spec, draft, progress)
    return folder


def _convert(spec: EncoderSpec, folder: Path, progress: Progress) -> None:
    stage = f"Fetching and preparing {spec.name} (first use only)"
    progress(stage, 0, 2)
    module = TokenEncoder(spec)
    from transformers import AutoTokenizer  # takes seconds, and a prepared encoder does without it

    with pretrained(spec.name) as source:
        AutoTokenizer.from_pretrained(source).backend_tokenizer.save(str(folder / TOKENIZER))
    embeddings = module.transformer.get_input_embeddings().weight.detach().numpy()
    save_file({"table": (embeddings - embeddings.mean(0)).astype("float16")}, folder / EMBEDDINGS)
    digest = hashlib.sha256(embeddings)
    digest.update(msgspec.json.encode([spec.layers, spec.averaged_layers, spec.window]))
    facts = Facts(digest.hexdigest()[:16], module.transformer.config.hidden_size)
    (folder / FACTS).write_bytes(msgspec.json.encode(facts))
    progress(stage, 1, 2)
    if uses_onnx(spec):
        logging.disable(logging.WARNING)  # both libraries advise their own developers at this level
        try:
            with warnings.catch_warnings(action="ignore"):
                _export_int8(module, spec.window, folder / ONNX)
        finally:
            logging.disable(logging.NOTSET)
    progress(stage, 2, 2)


def _export_int8(module: TokenEncoder, window: int, target: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic  # slow to import, and needed only here

    program = torch.onnx.export(
        module,
        (torch.full((1, 8), 5),),
        input_names=["ids"],
        dynamic_shapes=({1: torch.export.Dim("tokens", min=3, max=window)},),
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    del model.graph.value_info[:]  # stale shapes would stop the quantiser
    # Without the reduced range, products overflow on processors that lack VNNI.
    quantize_dynamic(model, target, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
