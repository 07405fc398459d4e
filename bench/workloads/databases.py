"""The same calls on SQLite and on a throwaway PostgreSQL cluster, which shares the machine."""

import json
import random
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter

from bench import data, kindred
from bench.kindred import Service
from bench.load import get_in_turn, post_repeatedly
from bench.process import peak_bytes
from bench.workload import Figure, Result, Run, Workload, median_run

ROWS = 1_000_000
COLUMNS = 8
ASKED_ROWS = 1000
WITH_POSTGRES = Path(__file__).parents[2] / "scripts" / "with-postgres"


@contextmanager
def new_database(kind: str) -> Iterator[str | None]:
    """A cluster lasts until its command's input is closed."""
    if kind == "SQLite":
        yield None
        return
    command = [str(WITH_POSTGRES), "sh", "-c", 'echo "$KINDRED_TEST_POSTGRES"; cat']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cluster:
        address = cluster.stdout.readline().strip() if cluster.stdout else ""
        if not address:
            raise RuntimeError("PostgreSQL did not start")
        yield f"{address}/postgres"


def points_file(run: Run) -> Path:
    return run.folder / "points.csv"


def train(service: Service, model: str) -> Figure:
    return service.train({"model": model, "dataset": "d", "algorithm": "kmeans", "params": {"k": 8}})


def time_upload(run: Run, service: Service) -> Figure:
    body = points_file(run).read_bytes()
    names = iter(range(run.repeats))

    def measure() -> Figure:
        start = perf_counter()
        service.call("PUT", f"/v1/datasets/d{next(names)}", body)
        return Figure("Kindred", perf_counter() - start, peak_bytes(service.pid))

    return median_run(run, measure)


def time_job(run: Run, service: Service) -> Figure:
    names = iter(range(run.repeats))
    return median_run(run, lambda: train(service, f"m{next(names)}"))


def time_predict(run: Run, service: Service) -> Figure:
    train(service, "m")
    row = service.call("GET", "/v1/datasets/d/rows?limit=1")["rows"][0]
    return post_repeatedly(run, "Kindred", service, "/v1/models/m/predict", json.dumps(row).encode())


def time_lookup(run: Run, service: Service) -> Figure:
    train(service, "m")
    ids = random.Random(run.seed).choices(range(1, round(ROWS * run.scale)), k=ASKED_ROWS)
    return get_in_turn(run, "Kindred", service, [f"/v1/models/m/rows/{row}" for row in ids])


def measure_on(
    kind: str, title: str, time_calls: Callable[[Run, Service], Figure], is_rate: bool, run: Run
) -> Result:
    rows = round(ROWS * run.scale)
    data.write_csv(data.blobs(run.seed, rows, COLUMNS, 8), points_file(run))
    with new_database(kind) as location, kindred.serve(run, location) as service:
        service.upload("d", points_file(run))
        return Result(f"{title}, {rows:,} x {COLUMNS}, on {kind}", time_calls(run, service), [], is_rate)


CALLS = {
    "upload": ("upload", time_upload, False),
    "job": ("k-means job", time_job, False),
    "predict": ("predict, one row a request", time_predict, True),
    "lookup": ("row lookup", time_lookup, True),
}
WORKLOADS = [
    Workload(f"database.{name}.{kind.lower()}", partial(measure_on, kind, *call))
    for name, call in CALLS.items()
    for kind in ("SQLite", "PostgreSQL")
]
