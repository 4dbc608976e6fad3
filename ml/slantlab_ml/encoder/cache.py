"""Token states on disk. Bounded and disposable: a missing or damaged entry is computed again."""

import os
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from slantlab_ml.home import private_folder, written_aside


class FeatureCache:
    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self.folder = folder
        self.limit_bytes = limit_bytes
        self._room = 0  # bytes to write before the folder is measured again

    @classmethod
    def at_home(cls) -> "FeatureCache":
        return cls(private_folder("features"), int(float(os.environ.get("SLANTLAB_CACHE_GB", 4)) * 1e9))

    def get(self, key: str) -> Tensor | None:
        path = self.folder / f"{key}.safetensors"
        try:
            os.utime(path)
            return load_file(path)["states"]
        except (OSError, SafetensorError, KeyError):
            return None

    def put(self, key: str, states: Tensor) -> None:
        # A full disk costs only the speed of the next read.
        with suppress(OSError, SafetensorError), written_aside(self.folder / f"{key}.safetensors") as draft:
            save_file({"states": states.contiguous()}, draft)
        self._room -= states.nbytes
        if self._room < 0:
            self._evict()

    def _evict(self) -> None:
        """Keep the most recently used nine tenths of the limit."""
        entries = []
        for path in self.folder.glob("*.safetensors"):
            with suppress(FileNotFoundError):  # another worker evicted it
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        self._room = self.limit_bytes // 10
        used = self._room
        for _, size, path in sorted(entries, reverse=True):
            used += size
            if used > self.limit_bytes:
                path.unlink(missing_ok=True)
