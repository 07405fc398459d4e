"""Every call with default parameters, on each shape and size: where a slow corner would show."""

import json
import time
from collections.abc import Callable
from functools import partial
from itertools import count

from bench import kindred, tables
from bench.kindred import Service
from bench.process import in_new_process, peak_bytes
from bench.workload import Grid, Run, Workload

SHAPES: dict[str, tuple[Callable[[int, int], tables.Columns], tuple[int, int, int]]] = {
    "narrow": (partial(tables.numbers, width=9), (1000, 100_000, 1_000_000)),
    "mixed": (tables.mixed, (1000, 100_000, 1_000_000)),
    "skewed": (tables.skewed, (1000, 100_000, 1_000_000)),
    "wide": (partial(tables.numbers, width=101), (1000, 5000, 50_000)),
}
CLUSTERERS = ["kmeans", "segments", "dbscan", "hdbscan", "meanshift"]
DETECTORS = ["anomaly", "iforest", "lof", "knn_distance", "cluster_distance"]
LABELLED = ["knn", "linear", "logistic"]
BATCH = 1000
LONG_SECONDS = 0.5  # A call that takes longer is not repeated.

Cells = dict[str, float]


def write_bodies(shape: str, rows: int, run: Run) -> None:
    import polars

    columns = SHAPES[shape][0](run.seed, rows)
    table = polars.DataFrame(tables.with_label(run.seed, columns), nan_to_null=True)
    table.write_csv(run.folder / "whole.csv")
    batch = table.head(BATCH)
    batch.write_csv(run.folder / "batch.csv")
    batch.write_json(run.folder / "batch.json")


def milliseconds(run: Run, work: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < run.repeats and max(times, default=0) < LONG_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * sorted(times)[len(times) // 2]


def time_dataset(run: Run, service: Service) -> Cells:
    whole, batch = ((run.folder / name).read_bytes() for name in ("whole.csv", "batch.csv"))
    rows = "/v1/datasets/d/rows"
    service.send("PUT", "/v1/datasets/growing", whole)
    calls: dict[str, Callable[[], object]] = {
        "upload": partial(service.send, "PUT", "/v1/datasets/d", whole),
        "append 1,000 rows": partial(service.send, "POST", "/v1/datasets/growing/rows", batch),
        "filtered page": partial(service.send, "GET", f"{rows}?where.x0.gt=2"),
        "sorted page": partial(service.send, "GET", f"{rows}?sort=-x1"),
        "export": partial(service.download, f"{rows}?format=csv"),
    }
    return {name: milliseconds(run, call) for name, call in calls.items()}


def time_job(run: Run, service: Service, algorithm: str) -> float:
    """Each run makes a new model, since a retrain would start from the live one's choices."""
    spec: dict[str, object] = {"dataset": "d", "algorithm": algorithm}
    if algorithm in LABELLED:
        spec["target"] = "label"
    numbers = count()

    def train() -> None:
        body = json.dumps({**spec, "model": f"{algorithm}{next(numbers)}"})
        service.send("POST", "/v1/jobs?wait=600", body.encode())

    return milliseconds(run, train)


def time_predictions(run: Run, service: Service, algorithm: str) -> Cells:
    path = f"/v1/models/{algorithm}0/predict"
    as_json, as_csv = ((run.folder / name).read_bytes() for name in ("batch.json", "batch.csv"))
    one_row = json.dumps(json.loads(as_json)[0]).encode()
    calls = {
        "one row": partial(service.send, "POST", path, one_row),
        "1,000 JSON rows": partial(service.send, "POST", path, as_json),
        "1,000 CSV rows": partial(service.send, "POST", f"{path}?format=csv", as_csv, "text/csv"),
    }
    return {f"`{algorithm}`, {name}": milliseconds(run, call) for name, call in calls.items()}


def time_restart(run: Run) -> float:
    start = time.perf_counter()
    with kindred.serve(run) as service:
        service.await_ready()
        return 1000 * (time.perf_counter() - start)


def time_table(shape: str, rows: int, run: Run) -> tuple[Cells, Cells]:
    """Gives the times of the calls that take the whole table, and those of predictions."""
    in_new_process(partial(write_bodies, shape, rows, run))
    predictions: Cells = {}
    with kindred.serve(run) as service:
        calls = time_dataset(run, service)
        for algorithm in CLUSTERERS + DETECTORS + LABELLED:
            calls[f"`{algorithm}` job"] = time_job(run, service, algorithm)
            predictions |= time_predictions(run, service, algorithm)
        peak = peak_bytes(service.pid) / 1e6
    return {**calls, "restart to ready": time_restart(run), "peak MB": peak}, predictions


def sweep(run: Run) -> list[Grid]:
    calls, predictions = Grid("milliseconds", {}), Grid("milliseconds to predict", {})
    for shape, (_, sizes) in SHAPES.items():
        for size in sizes:
            rows = max(BATCH, round(size * run.scale))
            heading = f"{shape}, {rows:,}"
            with run.apart() as own:
                calls.columns[heading], predicted = time_table(shape, rows, own)
            if size == sizes[1]:
                predictions.columns[heading] = predicted
    return [calls, predictions]


WORKLOADS = [Workload("defaults", sweep)]
