"""Downloads an encoder and converts it, once per machine, to what the fast path loads."""

import fcntl
import hashlib
import logging
import os
import warnings
from collections.abc import Callable
from pathlib import Path

import msgspec
import torch
from safetensors.numpy import save_file

from slantlab_ml.encoder.adapters import Adapters, merged_encoder
from slantlab_ml.encoder.module import TokenEncoder, best_device, pretrained, source_of
from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.home import private_folder, written_aside
from slantlab_ml.progress import Progress

TOKENIZER, FACTS, EMBEDDINGS = "tokenizer.json", "facts.json", "embeddings.safetensors"
EXPORTS_KEPT = 8  # of about 210 MB each; one that was dropped is made again when it is needed


class Facts(msgspec.Struct):
    fingerprint: str
    width: int


def uses_onnx(spec: EncoderSpec) -> bool:
    return spec.int8 and best_device().type == "cpu"


def prepare(spec: EncoderSpec, progress: Progress) -> Path:
    """The folder with what every version of this encoder shares."""
    made_from = [spec.name, _state_of_source(spec), spec.layers, spec.averaged_layers, spec.window]
    key = hashlib.sha256(msgspec.json.encode(made_from)).hexdigest()[:12]
    folder = private_folder("encoders") / f"{Path(spec.name).name}-{key}"
    _make_once(folder, lambda draft: _fetch(spec, draft), f"Fetching {spec.name} (first use only)", progress)
    return folder


def exported(folder: Path, spec: EncoderSpec, adapters: Adapters | None, progress: Progress) -> Path:
    """The ONNX file of the encoder in `folder`, with these adapters merged into it."""
    file = folder / f"{adapters.digest[:16] if adapters else 'pretrained'}.onnx"

    def export(draft: Path) -> None:
        by_last_use = sorted(folder.glob("*.onnx"), key=lambda other: other.stat().st_mtime_ns, reverse=True)
        for unused in by_last_use[EXPORTS_KEPT - 1 :]:
            unused.unlink()
        logging.disable(logging.WARNING)  # both libraries advise their own developers at this level
        try:
            with warnings.catch_warnings(action="ignore"):
                _export_int8(merged_encoder(spec, adapters), spec.window, draft)
        finally:
            logging.disable(logging.NOTSET)

    _make_once(file, export, "Preparing the encoder (first use only)", progress)
    os.utime(file)
    return file


def _make_once(target: Path, make: Callable[[Path], None], stage: str, progress: Progress) -> None:
    if target.exists():
        return
    progress(stage, 0, 1)
    with (target.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # workers that start together wait for the first
        if not target.exists():
            with written_aside(target) as draft:
                make(draft)
    progress(stage, 1, 1)


def _state_of_source(spec: EncoderSpec) -> object:
    """A folder's files can change under the same name, and then it must be prepared again."""
    source = Path(source_of(spec.name))
    if not source.is_dir():
        return spec.revision
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(source.glob("*.*"))]


def _fingerprint(module: TokenEncoder, vocabulary: dict[str, int], spec: EncoderSpec) -> str:
    """Covers every weight that shapes a token's state, the vocabulary, and how the layers are read."""
    digest = hashlib.sha256(msgspec.json.encode([spec.layers, spec.averaged_layers, spec.window]))
    digest.update(msgspec.json.encode(sorted(vocabulary.items())))
    for name, weights in sorted(module.transformer.named_parameters()):
        if not name.startswith("pooler."):  # never used, and drawn at random where a checkpoint has none
            digest.update(weights.detach().contiguous().numpy())
    return digest.hexdigest()[:16]


def _fetch(spec: EncoderSpec, folder: Path) -> None:
    folder.mkdir()
    module = TokenEncoder(spec)
    from transformers import AutoTokenizer  # takes seconds, and a prepared encoder does without it

    with pretrained(spec.name) as source:
        tokenizer = AutoTokenizer.from_pretrained(source, revision=spec.revision).backend_tokenizer
    tokenizer.save(str(folder / TOKENIZER))
    embeddings = module.transformer.get_input_embeddings().weight.detach().numpy()
    save_file({"table": (embeddings - embeddings.mean(0)).astype("float16")}, folder / EMBEDDINGS)
    facts = Facts(_fingerprint(module, tokenizer.get_vocab(), spec), module.transformer.config.hidden_size)
    (folder / FACTS).write_bytes(msgspec.json.encode(facts))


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
