"""A model version from the folder or the ZIP file that a user names."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from slantlab_annotations.formats import archives
from slantlab_ml.manifest import read_manifest
from slantlab_ml.progress import Progress, silent

if TYPE_CHECKING:
    from slantlab_ml.generic.bundle import BaseBundle


def load_model(model: Path, progress: Progress = silent) -> "BaseBundle":
    with tempfile.TemporaryDirectory() as scratch:
        if model.is_file():
            archives.unpack(model, Path(scratch), str(model))
            model = Path(scratch)
        read_manifest(model)  # a wrong folder is named before torch takes its seconds to load
        from slantlab_ml.bundle import load_any

        return load_any(model, progress)
