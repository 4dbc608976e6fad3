"""The settings that come from environment variables and need more than reading."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from slantlab_ml.errors import SlantlabError
from slantlab_ml.home import home

STORES = ("models", "snapshots", "uploads")


def public_url() -> str:
    given = os.environ.get("SLANTLAB_PUBLIC_URL", "").strip().rstrip("/").lower()
    try:
        parts = urlsplit(given)
        sound = (
            parts.scheme in ("http", "https")
            and parts.hostname
            and given == f"{parts.scheme}://{parts.netloc}"
            and parts.port != 0
        )
    except ValueError:
        sound = False
    if given and not sound:
        raise SlantlabError(f"The public URL must be like https://slantlab.example.org, without a path; it is {given}.")
    return given.removesuffix(":443" if given.startswith("https") else ":80")


def store(name: str) -> dict[str, Any]:
    """A folder, or s3://BUCKET/PREFIX, whose endpoint and keys come from AWS's own variables."""
    given = os.environ.get("SLANTLAB_STORE", "")
    if given.startswith("s3://"):
        bucket, _, prefix = given.removeprefix("s3://").partition("/")
        options = {"bucket_name": bucket, "location": f"{prefix}/{name}".strip("/"), "max_memory_size": 2**24}
        return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
    if "://" in given:
        raise SlantlabError("SLANTLAB_STORE must be a folder or s3://BUCKET/PREFIX.")
    folder = Path(given).expanduser().resolve() if given else home()
    return {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": folder / name, "allow_overwrite": True},
    }
