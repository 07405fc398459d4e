"""Runs a peer's FastAPI app."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bench.kindred import Service
from bench.process import await_log, running
from bench.workload import Run


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serve_app(run: Run, module: str, settings: dict[str, str]) -> Iterator[Service]:
    """A module of this package under uvicorn, with a worker for each core and `settings` as variables."""
    port, workers, log = free_port(), len(os.sched_getaffinity(0)), run.folder / "uvicorn.log"
    command = [sys.executable, "-m", "uvicorn", f"bench.peers.{module}:app", "--no-access-log"]
    command += ["--host=127.0.0.1", f"--port={port}", f"--workers={workers}"]
    with running(command, log, {**os.environ, **settings}) as process:
        await_log(process, log, "startup complete", workers)
        yield Service(f"127.0.0.1:{port}", process.pid)
