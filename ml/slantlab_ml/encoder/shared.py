"""The frozen encoder that all heads share."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

import msgspec
import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor

from slantlab_ml.document import Document, Span
from slantlab_ml.encoder.adapters import Adapters, merged_encoder
from slantlab_ml.encoder.cache import FeatureCache
from slantlab_ml.encoder.module import TokenEncoder, best_device
from slantlab_ml.encoder.prepare import EMBEDDINGS, FACTS, TOKENIZER, Facts, exported, prepare, uses_onnx
from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.encoder.windows import Integers, Tokens, Window, Windower
from slantlab_ml.progress import Progress, silent
from slantlab_ml.quotations import quotations


class SharedEncoder:
    def __init__(self, spec: EncoderSpec, progress: Progress = silent, adapters: Adapters | None = None) -> None:
        self.spec = spec
        self.adapters = adapters
        self.cache: FeatureCache | None = FeatureCache.at_home()
        self._folder = prepare(spec, progress)
        facts = msgspec.json.decode((self._folder / FACTS).read_bytes(), type=Facts)
        self.fingerprint, self.width = facts.fingerprint, facts.width
        if adapters:
            self.fingerprint = hashlib.sha256(f"{facts.fingerprint} {adapters.digest}".encode()).hexdigest()[:16]
        self._windower = Windower(self._folder / TOKENIZER, spec)
        self._latest: tuple[str, Tensor] | None = None

    def get_ready(self, progress: Progress) -> None:
        """Does the slow part of a first use now, where its progress can be shown."""
        if uses_onnx(self.spec):
            exported(self._folder, self.spec, self.adapters, progress)

    def read(self, document: Document) -> "Passage":
        tokens = self._windower(document)
        digest = hashlib.sha256(f"{self.fingerprint} {uses_onnx(self.spec)}".encode())
        for window in tokens.windows:
            digest.update(str(window.body).encode() + window.ids.tobytes())
        return Passage(document, tokens, self, digest.hexdigest()[:32])

    def states(self, passage: "Passage") -> Tensor:
        """[tokens, width] in half precision."""
        if self._latest and self._latest[0] == passage.key:
            return self._latest[1]
        states = self.cache.get(passage.key) if self.cache else None
        if states is None:
            states = self.encode(passage.tokens.windows)
            if self.cache:
                self.cache.put(passage.key, states)
        self._latest = passage.key, states
        return states

    def word_pieces(self, words: Sequence[str]) -> list[list[int]]:
        """The rows of `embeddings` that spell each word in the middle of a sentence."""
        spelt = self._windower.tokenizer.encode_batch_fast([f" {word}" for word in words], add_special_tokens=False)
        return [encoding.ids for encoding in spelt]

    @functools.cached_property
    def embeddings(self) -> Tensor:
        """[vocabulary, width]: the encoder's own table, centred."""
        return load_file(self._folder / EMBEDDINGS)["table"]

    def encode(self, windows: Sequence[Window]) -> Tensor:
        if not uses_onnx(self.spec):
            with torch.no_grad(), torch.autocast(best_device().type, enabled=False):
                return self._module.encode(windows).half().cpu()
        # One window at a time: int8 scales come from the whole input, so batch mates would change the result.
        parts = [self._session.run(None, {"ids": window.ids[None]})[0][window.body] for window in windows]
        return torch.from_numpy(np.concatenate(parts)).half()

    @functools.cached_property
    def _module(self) -> TokenEncoder:
        return merged_encoder(self.spec, self.adapters).to(best_device())

    @functools.cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # Threads that spin between runs would take the cores from torch, which runs the heads.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        file = exported(self._folder, self.spec, self.adapters, silent)
        return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


# An encoder goes with the last version that uses it, so that a worker does not grow with each `full` training.
_loaded: WeakValueDictionary[tuple[EncoderSpec, str | None], SharedEncoder] = WeakValueDictionary()


def shared_encoder(spec: EncoderSpec, progress: Progress = silent, adapters: Adapters | None = None) -> SharedEncoder:
    """One instance per process, however many model versions it serves."""
    key = (spec, adapters.digest if adapters else None)
    encoder = _loaded[key] = _loaded.get(key) or SharedEncoder(spec, progress, adapters)
    return encoder


@dataclass(frozen=True)
class Passage:
    """An article as one encoder sees it. Its states stay in the cache, so many passages fit in memory."""

    document: Document
    tokens: Tokens
    encoder: SharedEncoder
    key: str
    known: Tensor | None = None  # states that are not worth caching, or that carry gradients

    def __len__(self) -> int:
        return len(self.tokens.offsets)

    def states(self) -> Tensor:
        return self.encoder.states(self) if self.known is None else self.known

    def without(self, span: Span) -> "Passage":
        """The article less a word or a sentence. Offsets hold, and only the windows that change are encoded again."""
        tokens = self.tokens
        kept = (tokens.offsets[:, 1] <= span.start) | (tokens.offsets[:, 1] > span.end)
        sizes, windows, states = [window.body.stop - window.body.start for window in tokens.windows], [], []
        masks = np.split(kept, np.cumsum(sizes)[:-1])
        for window, mask, before in zip(tokens.windows, masks, self.states().split(sizes), strict=True):
            if mask.any():
                windows.append(window.only(mask))
                states.append(before if mask.all() else self.encoder.encode(windows[-1:]))
        left, sentence = np.unique(tokens.sentence[kept], return_inverse=True)
        document = msgspec.structs.replace(self.document, sentences=[self.document.sentences[index] for index in left])
        rest = Tokens(windows, tokens.offsets[kept], sentence)
        return Passage(document, rest, self.encoder, f"{self.key} {span}", torch.cat(states))

    def token_ranges(self, spans: Sequence[Span]) -> Integers:
        """[spans, 2]: the first token of each span and the one after its last. No range is empty."""
        bounds = np.array([(span.start, span.end) for span in spans], dtype=np.int64).reshape(-1, 2)
        offsets = self.tokens.offsets
        first = np.searchsorted(offsets[:, 1], bounds[:, 0], side="right").clip(max=len(self) - 1)
        last = np.searchsorted(offsets[:, 0], bounds[:, 1], side="left")
        return np.stack([first, np.maximum(last, first + 1)], axis=1)

    @functools.cached_property
    def sentence_ranges(self) -> Integers:
        """[sentences, 2] token ranges."""
        bounds = np.searchsorted(self.tokens.sentence, np.arange(len(self.document.sentences) + 1))
        return np.stack([bounds[:-1], bounds[1:]], axis=1)

    @functools.cached_property
    def quoted(self) -> NDArray[np.bool_]:
        """[tokens], true between quotation marks."""
        text = self.document.text
        letters = np.zeros(len(text), dtype=np.bool_)
        for span in quotations(text):
            letters[span.start : span.end] = True
        return letters.take(self.tokens.offsets[:, 0], mode="clip")
