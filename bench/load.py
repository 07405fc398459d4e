"""Sustained load from wrk, on loopback."""

import re
import subprocess

from bench.kindred import Service
from bench.process import peak_bytes
from bench.workload import Figure, Run, median_run

SECONDS = 5
CONNECTIONS = 32


def post_repeatedly(run: Run, who: str, service: Service, path: str, body: bytes) -> Figure:
    lua = (
        'wrk.method = "POST"\n'
        'wrk.headers["Content-Type"] = "application/json"\n'
        f"wrk.body = [==[{body.decode()}]==]\n"
    )
    return sustain(run, who, service, path, lua)


def get_in_turn(run: Run, who: str, service: Service, paths: list[str]) -> Figure:
    """Goes round the paths, so that no one answer stays in the processor's cache."""
    listed = ", ".join(f"[==[{path}]==]" for path in paths)
    lua = (
        f"local requests, turn = {{{listed}}}, 0\n"
        'function init() for i, path in ipairs(requests) do requests[i] = wrk.format("GET", path) end end\n'
        "function request() turn = turn % #requests + 1; return requests[turn] end\n"
    )
    return sustain(run, who, service, "/", lua)


def sustain(run: Run, who: str, service: Service, path: str, lua: str) -> Figure:
    script = run.folder / "load.lua"
    script.write_text(lua)

    def measure(seconds: int) -> Figure:
        url = f"http://{service.address}{path}"
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=30s", f"-s{script}", url]
        output = subprocess.check_output(command, text=True)
        rate = re.search(r"Requests/sec:\s*([\d.]+)", output)
        if not rate or "Non-2xx" in output or "Socket errors" in output:
            raise RuntimeError(f"{who} failed under load:\n{output}")
        return Figure(who, 1 / float(rate[1]), peak_bytes(service.pid))

    measure(1)  # Warms up.
    return median_run(run, lambda: measure(max(1, round(SECONDS * run.scale))))
