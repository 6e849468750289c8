"""Ask a language model for a draft, through an OpenAI-compatible endpoint that the user names."""

import json
import os
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any

from acquest.errors import AcquestError, InputError, quote_value

API_KEY_VARIABLE = "ACQUEST_API_KEY"
_MAX_REPLY_SIZE, _MAX_TOKEN_COUNT = 1_000_000, 400
_INSTRUCTIONS = (
    "Translate the user's sentence into rules, as JSON that follows this schema. Use null for a "
    "bound that is not stated, and an empty list for no restriction. If the sentence states no "
    "rule, or one that the schema cannot express, give an empty list of rules.\n"
)


class EndpointError(AcquestError):
    """The endpoint did not answer with a chat completion."""


class _NoRedirectHandler(urllib.request.HTTPRedirectHandler):
    """A redirect would send the API key to an address that the user did not name."""

    def redirect_request(self, *_: Any) -> None:
        return None


@dataclass(frozen=True)
class LanguageModel:
    """`url` is the API's base, such as "http://localhost:8080/v1". `name` selects its model.

    The endpoint receives the sentence and the problem's names, and the environment variable
    ACQUEST_API_KEY as a bearer token. It never receives examples or answers.
    """

    url: str
    name: str = ""
    timeout: float = 60.0

    def __post_init__(self) -> None:
        try:
            parts = urllib.parse.urlsplit(self.url)
        except ValueError:
            parts = None
        if parts and parts.username is not None:
            raise InputError(f"the endpoint's address has a user name. Use {API_KEY_VARIABLE}.")
        if not (parts and parts.scheme in ("http", "https") and parts.hostname):
            raise InputError(
                f"the endpoint {quote_value(self.url)} is not an HTTP address. "
                "Write it like http://localhost:8080/v1."
            )

    def request_rules(self, text: str, schema: dict[str, Any]) -> Any:
        """Return the model's reply to `text` as parsed JSON, or None if it is not JSON."""
        body = {
            "model": self.name,
            "messages": [
                {"role": "system", "content": _INSTRUCTIONS + json.dumps(schema)},
                {"role": "user", "content": text},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "rules", "strict": True, "schema": schema},
            },
            "temperature": 0,
            "max_tokens": _MAX_TOKEN_COUNT,
        }
        content = self._post_completion(json.dumps(body).encode())
        try:
            return json.loads(content or "")
        except ValueError, TypeError, RecursionError:
            return None

    def _post_completion(self, body: bytes) -> Any:
        headers = {"Content-Type": "application/json"}
        if api_key := os.environ.get(API_KEY_VARIABLE, "").strip():
            headers["Authorization"] = f"Bearer {api_key}"
        request = urllib.request.Request(f"{self.url.rstrip('/')}/chat/completions", body, headers)
        try:
            with urllib.request.build_opener(_NoRedirectHandler).open(
                request, timeout=self.timeout
            ) as reply:
                return json.loads(reply.read(_MAX_REPLY_SIZE))["choices"][0]["message"]["content"]
        except urllib.error.HTTPError as error:
            error.close()
            failure = f"answered with status {error.code}"
        except (OSError, HTTPException) as error:
            failure = f"did not answer ({getattr(error, 'reason', error)})"
        except ValueError, LookupError, TypeError, RecursionError:
            failure = "did not answer with a chat completion"
        raise EndpointError(
            f"The endpoint {self.url} {failure}. Check its address, the model's name and "
            f"{API_KEY_VARIABLE}, or leave the endpoint out."
        )
