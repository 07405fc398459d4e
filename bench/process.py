"""Other processes: their memory, and their end."""

import multiprocessing
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def peak_bytes(pid: int) -> int:
    """The most that was resident in a process, plus the same for each of its children."""
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert peak
    children = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True, check=False).stdout
    return int(peak[1]) * 1024 + sum(peak_bytes(int(child)) for child in children.split())


def in_new_process(work: Callable[[], T]) -> T:
    """Keeps one peer's threads, libraries and memory out of the next one's figures."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work).result()


@contextmanager
def running(command: list[str], log: Path, environment: dict[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def await_log(process: subprocess.Popen[bytes], log: Path, pattern: str, count: int = 1) -> str:
    """Waits until the log matches `pattern` that many times, and gives the first match's group."""
    deadline = time.monotonic() + 60
    while len(matches := re.findall(pattern, log.read_text())) < count:
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{process.args!r} did not start:\n{log.read_text()}")
        time.sleep(0.002)
    return str(matches[0])
