"""A running Slantlab, from Python."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any, Self
from urllib.parse import quote

import httpx
import msgspec

from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError

Json = Any
_TOKEN_VARIABLE = "SLANTLAB_TOKEN"


class Client:
    """A `project` is named by its slug, as in its address. Calls that start a job wait for it."""

    def __init__(self, url: str = "http://127.0.0.1:8000", token: str | None = None) -> None:
        """The token comes from your account page. It may also be in the variable SLANTLAB_TOKEN."""
        if not (token := (token or os.environ.get(_TOKEN_VARIABLE, "")).strip()):
            raise SlantlabError(f"Give a token from your account page, here or in {_TOKEN_VARIABLE}.")
        self._http = httpx.Client(
            base_url=f"{url.rstrip('/').removesuffix('/api/v1')}/api/v1/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(600, connect=10),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def call(self, method: str, route: str, **fields: Json) -> Json:
        """Any endpoint under /api/v1/. The fields are a GET's query, and otherwise the body."""
        sent = {"params": fields or None} if method.upper() == "GET" else {"json": fields}
        return self._json(method, route, **sent)

    def projects(self) -> list[Json]:
        found, route = [], "projects/"
        while route:
            page = self.call("GET", route)
            found += page["results"]
            route = page["next"] and f"projects/?{httpx.URL(page['next']).query.decode()}"
        return found

    def create_project(self, name: str) -> str:
        """Returns its slug."""
        return str(self.call("POST", "projects/", name=name)["slug"])

    def import_files(self, project: str, *paths: str | PathLike[str], **choices: Json) -> Json:
        """Returns the report. The choices are `columns`, `labels`, `dates` and `annotators`."""
        with ExitStack() as stack:
            files = [(Path(path).name, stack.enter_context(Path(path).open("rb"))) for path in paths]
            return self._import(project, files, choices)

    def suggest(self, project: str, name: str, answers: Iterable[Document | dict[str, Json]]) -> Json:
        """Stores a machine's answers. Each has an article's `id` and a `prediction`. Returns the report."""
        lines = [{"id": own.id, "prediction": own.prediction} if isinstance(own, Document) else own for own in answers]
        content = msgspec.json.Encoder(enc_hook=_plain).encode_lines(lines)
        return self._import(project, [("answers.jsonl", content)], {"machine": name})

    def documents(self, project: str, **filters: Json) -> Iterator[Document]:
        """With their predictions and labels. If you also label there, pass `keep_blind=True`."""
        decoder, rest = msgspec.json.Decoder(Document), b""
        with self._request("GET", f"{_route(project)}export/", params=filters | {"format": "jsonl"}) as response:
            for piece in response.iter_bytes():
                *lines, rest = (rest + piece).split(b"\n")
                yield from map(decoder.decode, lines)

    def findings(self, project: str, **question: Json) -> Json:
        return self.call("GET", f"{_route(project)}findings/", **question)

    def retrain(self, project: str, mode: str = "quick") -> str:
        """Returns the job's outcome."""
        return self.wait(project, self.call("POST", f"{_route(project)}retrain/", mode=mode))

    def wait(self, project: str, job: Json) -> str:
        """Returns the job's outcome, or raises it."""
        while job["status"] in ("queued", "running"):
            time.sleep(0.3)
            job = self.call("GET", f"{_route(project)}jobs/{job['id']}/")
        if job["status"] != "succeeded":
            raise SlantlabError(job["outcome"])
        return str(job["outcome"])

    def _import(self, project: str, files: Iterable[tuple[str, IO[bytes] | bytes]], choices: dict[str, Json]) -> Json:
        fields: dict[str, Json] = {}
        for name, value in choices.items():
            fields |= {f"{name}.{key}": own for key, own in value.items()} if isinstance(value, dict) else {name: value}
        route = f"{_route(project)}imports/"
        started = self._json("POST", route, data=fields, files=[("file", file) for file in files])
        self.wait(project, started["job"])
        return self.call("GET", f"{route}{started['id']}/")["report"]

    def _json(self, method: str, route: str, **sent: Any) -> Json:
        with self._request(method, route, **sent) as response:
            return response.json() if response.read() else None

    @contextmanager
    def _request(self, method: str, route: str, **sent: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, route, **sent) as response:
                if not response.is_success:
                    raise SlantlabError(_problem_in(response))
                yield response
        except httpx.TransportError as error:
            raise SlantlabError(f"No answer from {self._http.base_url}: {error}") from error


def _route(project: str) -> str:
    return f"projects/{quote(project, safe='')}/"


def _plain(value: Any) -> Json:
    """NumPy's numbers and arrays."""
    return value.tolist()


def _problem_in(response: httpx.Response) -> str:
    try:
        return str(msgspec.json.decode(response.read())["detail"])
    except (msgspec.DecodeError, KeyError, TypeError):
        return f"{response.url} answers with the status {response.status_code}. Is that a Slantlab's address?"
