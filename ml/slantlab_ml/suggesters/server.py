"""One request to a server that speaks OpenAI's chat protocol, with each way that it can go wrong."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

import jsonschema
from msgspec import Struct

from slantlab_ml.errors import SlantlabError
from slantlab_ml.suggesters.prompts import Request

if TYPE_CHECKING:
    import openai

BYTES_A_TOKEN = 3.5  # about
RETRIES = 5  # by the client, which waits as long as a 429 asks
TIMEOUT = 600.0  # seconds; a model on a laptop takes minutes for an article

_FEWEST_TOKENS_A_BYTE = 1 / 12  # if a server counts fewer, it has dropped part of the prompt
_TOO_LONG = re.compile(r"context|too long|too large|too many tokens|max_model_len", re.IGNORECASE)
_FENCE = re.compile(r"^\s*```(?:json)?|```\s*$")
_STOPS = {
    401: "does not accept the key",
    403: "does not allow this key to use that model",
    404: "has no such model, or its address is wrong (it usually ends in /v1)",
    429: "says that its rate limit or your quota is reached",
}


class Reply(Struct, kw_only=True):
    outcome: Literal["answered", "cut off", "too long", "unusable"]
    answer: Any = None
    problem: str = ""
    tokens: int = 0
    model: str = ""  # as the server names it, which may tell its version

    @property
    def is_worth_keeping(self) -> bool:
        """The others cost nothing, or may go better another time."""
        return self.outcome in ("answered", "cut off")


class ServerError(SlantlabError):
    """Nothing can be asked until someone has seen to it. No article is to blame."""


@dataclass
class ChatServer:
    url: str
    key: str = field(default="", repr=False)
    _refused: set[str] = field(default_factory=set)  # the parameters that its model does not take

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai  # takes a second, which a page that only shows the prompt can save

        # Without a key of ours the client would send OPENAI_API_KEY, and a redirect would take the articles elsewhere.
        return openai.OpenAI(
            base_url=self.url,
            api_key=self.key or "none",
            max_retries=RETRIES,
            timeout=TIMEOUT,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def ask(self, model: str, request: Request, most_tokens: int) -> Reply:
        import openai

        refused = set(self._refused)
        options: dict[str, Any] = {"max_completion_tokens" if "max_tokens" in refused else "max_tokens": most_tokens}
        if "temperature" not in refused:
            options["temperature"] = 0
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=model,
                messages=[
                    {"role": "system", "content": request.instructions},
                    {"role": "user", "content": request.text},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "answers", "strict": True, "schema": request.schema},
                },
                **options,
            )
        except openai.APIStatusError as error:
            if error.status_code == 400 and error.param in {"max_tokens", "temperature"} - refused:
                self._refused.add(str(error.param))  # as OpenAI's reasoning models do
                return self.ask(model, request, most_tokens)
            if reply := self._about_the_article(error):
                return reply
            problem = _STOPS.get(error.status_code, f"answers with the status {error.status_code}")
            problem += f". It says: {self._without_key(error.message)}"
        except openai.APITimeoutError:
            problem = f"did not answer within {TIMEOUT:g} seconds, {RETRIES + 1} times"
        except openai.APIConnectionError:
            problem = "cannot be reached"
        else:
            return _reply_in(response.http_response.content, request)
        # Outside the handlers, so that no traceback holds the server's words, which may repeat the key.
        raise ServerError(f"The server {urlsplit(self.url).netloc} {problem.rstrip('.')}.")

    def _about_the_article(self, error: "openai.APIStatusError") -> Reply | None:
        if error.status_code == 413 or (error.status_code == 400 and _TOO_LONG.search(error.message)):
            return Reply(outcome="too long", problem="it does not fit the model's context")
        if error.code == "content_filter":
            return Reply(outcome="unusable", problem="the server's content filter refused it")
        return None

    def _without_key(self, message: str) -> str:
        """Servers also quote a key with its middle starred out."""
        message = message.replace(self.key, "(the key)") if self.key else message
        return re.sub(r"[\w-]*\*{3,}[\w-]*", "(the key)", message).replace("\0", "")[:300]


def checked_url(given: str) -> str:
    """An address is shown on pages and goes into backups, so it may hold no secret. Nor does the message repeat it."""
    url = given.strip().rstrip("/").removesuffix("/chat/completions")
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = url.isascii() and url.isprintable() and not set(url) & set("@?# ")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            return url
    raise SlantlabError("A server's address is like http://localhost:8080/v1, with no password, key or query in it.")


def checked_key(given: str) -> str:
    if not re.fullmatch(r"[!-~]*", key := given.strip()):
        raise SlantlabError("A key has no spaces, and only plain letters, digits and signs.")
    return key


def estimated_tokens(request: Request) -> int:
    return round(len(f"{request.instructions}{request.text}".encode()) / BYTES_A_TOKEN) + request.answer_tokens


def _reply_in(body: bytes, request: Request) -> Reply:
    """Nothing of a reply is kept but an answer that fits the schema."""
    reply = Reply(outcome="unusable", tokens=estimated_tokens(request))
    try:
        completion = json.loads(body)
        usage, choice = completion.get("usage") or {}, completion["choices"][0]
        reply.tokens = max(int(usage.get("total_tokens") or reply.tokens), 0)
        reply.model = "".join(filter(str.isprintable, str(completion.get("model") or "")))[:200]
        if 0 < (usage.get("prompt_tokens") or 0) < _FEWEST_TOKENS_A_BYTE * len(request.text.encode()):
            reply.outcome, reply.problem = "too long", "the server read only a part of it"
        elif choice.get("finish_reason") == "length":
            reply.outcome, reply.problem = "cut off", "the answer was cut off"
        elif choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
            reply.problem = "the model refused to answer"
        else:
            answer = json.loads(_FENCE.sub("", choice["message"]["content"]))
            jsonschema.Draft202012Validator(request.schema).validate(answer)
            reply.outcome, reply.answer = "answered", answer
    except jsonschema.ValidationError:
        reply.problem = "the answer does not follow the schema"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        reply.problem = "the answer is not the JSON that was asked for"
    return reply
