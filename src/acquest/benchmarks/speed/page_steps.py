"""Each feature as the requests that the page sends. See `features.FRONT_ENDS`."""

import json
import secrets
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from acquest.benchmarks.speed.command_steps import COMMAND
from acquest.benchmarks.speed.inputs import SENTENCE, Inputs
from acquest.errors import AcquestError

_ANSWER_COUNT = 5


class _Client:
    """`prefix` is put before each path."""

    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self._host, self.prefix = parts.netloc, f"{parts.path}api/"

    def send_request(self, path: str, **data: Any) -> Any:
        """It is a POST request if there is `data`."""
        return self._send_body(
            path, json.dumps(data).encode() if data else None, "application/json"
        )

    def upload_files(self, path: str, files: Sequence[Path], **data: Any) -> Any:
        boundary = secrets.token_hex(16)
        fields = [('name="data"', json.dumps(data).encode())]
        fields += [(f'name="files"; filename="{file.name}"', file.read_bytes()) for file in files]
        body = b"".join(
            f"--{boundary}\r\nContent-Disposition: form-data; {name}\r\n\r\n".encode()
            + content
            + b"\r\n"
            for name, content in fields
        )
        content_type = f"multipart/form-data; boundary={boundary}"
        return self._send_body(path, body + f"--{boundary}--\r\n".encode(), content_type)

    def _send_body(self, path: str, body: bytes | None, content_type: str) -> Any:
        with closing(HTTPConnection(self._host)) as connection:
            method = "GET" if body is None else "POST"
            connection.request(method, self.prefix + path, body, {"Content-Type": content_type})
            response = connection.getresponse()
            content = response.read()
        if response.status != 200:
            raise AcquestError(f"{method} {path} failed: {content.decode()}")
        is_json = response.getheader("Content-Type") == "application/json"
        return json.loads(content) if is_json else content


@contextmanager
def _start_server(directory: Path) -> Iterator[_Client]:
    arguments = [*COMMAND, "web", "--no-browser"]
    with subprocess.Popen(arguments, cwd=directory, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            if "http://" not in (line := server.stderr.readline()):
                raise AcquestError(f"`acquest web` failed: {line}")
            client = _Client(line.split()[-1])
            client.send_request("home")
            yield client
        finally:
            server.kill()


def run_steps(inputs: Inputs) -> Iterator[str | None]:
    with _start_server(inputs.directory) as client:
        yield None
        draft_id = client.upload_files("drafts", inputs.past_paths)["id"]
        client.send_request(f"drafts/{draft_id}")
        yield "init from workbooks"
        interview_id = client.send_request("interviews", draft=draft_id, title="Ward")["id"]
        client.prefix += f"interviews/{interview_id}/"
        state = client.send_request("question")
        client.send_request("rules")
        yield "learn from workbooks"
        for _ in range(_ANSWER_COUNT):
            if query := state["question"]:
                state = client.send_request("answers", ticket=query["ticket"], verdict=True)
        yield f"answer {_ANSWER_COUNT} queries"
        rules = client.send_request("rules")["rules"]
        yield "list the rules after answers"
        client.send_request("rules")
        yield "show"
        client.send_request("readings", text=SENTENCE)
        yield "interpret a sentence"
        client.send_request(f"rules/{rules[-1]['id']}", mode="prefer")
        yield "edit"
        yield from _run_planning_steps(client, inputs)
        client.send_request("export/minizinc")
        yield "export a roster"
    with _start_server(inputs.directory) as client:
        yield None
        client.send_request(f"interviews/{interview_id}/question")
        yield "resume the interview"


def _run_planning_steps(client: _Client, inputs: Inputs) -> Iterator[str | None]:
    def upload_plan(path: Path, is_unfilled: bool) -> tuple[str, str]:
        plan_id = client.upload_files("sheets", [path], is_unfilled=is_unfilled)["id"]
        return f"plans/{plan_id}", client.send_request(f"plans/{plan_id}")["revision"]

    plan, revision = upload_plan(inputs.empty_path, True)
    client.send_request(f"{plan}/solve", revision=revision, is_repair=False)
    yield "fill a period"
    plan, revision = upload_plan(inputs.broken_path, False)
    client.send_request(f"{plan}/check")
    yield "check"
    client.send_request(f"{plan}/solve", revision=revision, is_repair=True)
    yield "repair"
