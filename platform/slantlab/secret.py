import os
import secrets
import tempfile
from contextlib import suppress

from slantlab_ml.home import private_folder


def secret_key() -> str:
    file = private_folder("secrets") / "key"
    if not file.exists():
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, file)  # of processes that start together, the first wins
    return file.read_text()
