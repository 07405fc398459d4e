"""Kindred as its users meet it: the real binary, over HTTP."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from bench.process import await_log, peak_bytes, running
from bench.workload import Figure, Run


@dataclass(frozen=True)
class Service:
    address: str
    pid: int

    def send(
        self, method: str, path: str, body: bytes | None = None, form: str = "application/json"
    ) -> bytes:
        connection = HTTPConnection(self.address)
        connection.request(method, path, body, {"Content-Type": form})
        reply = connection.getresponse()
        text = reply.read()
        connection.close()
        if reply.status not in (200, 201):
            raise RuntimeError(f"{method} {path} gave {reply.status}: {text!r}")
        return text

    def call(self, method: str, path: str, body: bytes | None = None) -> Any:  # noqa: ANN401
        return json.loads(self.send(method, path, body))

    def await_ready(self) -> None:
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            with suppress(RuntimeError):
                self.send("GET", "/readyz")
                return
            time.sleep(0.002)
        raise RuntimeError("Kindred did not become ready")

    def upload(self, name: str, file: Path) -> None:
        self.call("PUT", f"/v1/datasets/{name}", file.read_bytes())

    def download(self, path: str) -> None:
        """Reads a reply to its end with curl, since Python's client would be the slower side."""
        command = [
            "curl",
            "--silent",
            "--show-error",
            "--fail",
            "--noproxy",
            "*",
            f"http://{self.address}{path}",
        ]
        subprocess.run([*command, "--output", os.devnull], check=True)

    def train(self, spec: dict[str, object]) -> Figure:
        """Times a job from its request until the model is durable and live."""
        start = time.perf_counter()
        self.call("POST", "/v1/jobs?wait=600", json.dumps(spec).encode())
        return Figure("Kindred", time.perf_counter() - start, peak_bytes(self.pid))


@contextmanager
def serve(run: Run, database: str | None = None) -> Iterator[Service]:
    """A freshly started server with default settings. Without `database`, a run's servers use one file."""
    log = run.folder / "kindred.log"
    location = database or str(run.folder / "kindred.db")
    command = [str(run.binary), "serve", "--listen", "127.0.0.1:0", "--db", location]
    environment = {name: value for name, value in os.environ.items() if name != "KINDRED_API_KEY"}
    with running(command, log, environment) as process:
        yield Service(await_log(process, log, r'listening.* address="http://([^"]+)"'), process.pid)
