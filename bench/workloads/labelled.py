"""Labelled data: whole regression jobs against each peer's fit alone, and k-NN predictions in a batch."""

import os
import time
from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np

from bench import data, kindred
from bench.process import in_new_process, peak_bytes
from bench.workload import Figure, Result, Run, Workload, median_run

PEERS = {"scikit-learn": ("sklearn", "scikit-learn"), "oneDAL": ("sklearnex", "scikit-learn-intelex")}
ESTIMATORS = {"linear": "LinearRegression", "logistic": "LogisticRegression"}
NEIGHBORS = 5


def prepare(run: Run, rows: int, columns: int, *, classes: bool) -> str:
    """Saves and uploads features with a noisy linear target as their last column, and gives its name."""
    points = data.blobs(run.seed, round(rows * run.scale), columns, 8)
    rng = np.random.default_rng(run.seed)
    sums = points @ rng.normal(size=columns)
    target = sums + rng.normal(0, sums.std() / 2, len(sums))
    last = target > np.median(target) if classes else target.round(data.DECIMALS)
    table = np.column_stack([points, last]).astype(np.float32)
    np.save(run.folder / "table.npy", table)
    with kindred.serve(run) as service:
        service.upload("d", data.write_csv(table, run.folder / "table.csv"))
    return data.column_names(table)[-1]


def time_fit(run: Run, who: str, algorithm: str) -> Figure:
    module, package = PEERS[who]
    estimator = getattr(import_module(f"{module}.linear_model"), ESTIMATORS[algorithm])
    table = np.load(run.folder / "table.npy").astype(np.float64)
    x, y = np.ascontiguousarray(table[:, :-1]), table[:, -1].copy()
    estimator().fit(x[:1000], y[:1000])

    def measure() -> Figure:
        start = time.perf_counter()
        model = estimator().fit(x, y)
        seconds = time.perf_counter() - start
        return Figure(who, seconds, peak_bytes(os.getpid()), model.score(x, y), (package,))

    return median_run(run, measure)


def compare_fits(algorithm: str, score: str, run: Run) -> Result:
    target = prepare(run, 1_000_000, 20, classes=algorithm == "logistic")
    spec = {"model": "m", "dataset": "d", "algorithm": algorithm, "target": target}

    def measure() -> Figure:
        with kindred.serve(run) as service:
            figure = service.train({**spec, "params": {"test_fraction": 0}})
            return replace(figure, quality=service.call("GET", "/v1/models/m")["metrics"]["train"][score])

    ours = median_run(run, measure)
    peers = [in_new_process(partial(time_fit, run, who, algorithm)) for who in PEERS]
    title = f"{algorithm} regression, {round(1_000_000 * run.scale):,} x 20"
    return Result(title, ours, peers, quality_name=score)


def time_onedal_votes(run: Run) -> Figure:
    from sklearnex.neighbors import KNeighborsClassifier

    table, queries = np.load(run.folder / "table.npy"), np.load(run.folder / "queries.npy")
    model = KNeighborsClassifier(NEIGHBORS).fit(np.ascontiguousarray(table[:, :-1]), table[:, -1])

    def measure() -> Figure:
        start = time.perf_counter()
        model.predict(queries)
        return Figure(
            "oneDAL", time.perf_counter() - start, peak_bytes(os.getpid()), None, (PEERS["oneDAL"][1],)
        )

    return median_run(run, measure)


def compare_votes(run: Run) -> Result:
    target = prepare(run, 100_000, 8, classes=True)
    known = np.load(run.folder / "table.npy")[:, :-1]
    queries = (known + np.random.default_rng(run.seed).normal(0, 0.5, known.shape)).astype(np.float32)
    np.save(run.folder / "queries.npy", queries)
    body = data.write_csv(queries, run.folder / "queries.csv").read_bytes()
    spec = {"model": "m", "dataset": "d", "algorithm": "knn", "target": target, "scale": "none"}
    with kindred.serve(run) as service:
        service.train({**spec, "params": {"k": NEIGHBORS, "test_fraction": 0}})

        def measure() -> Figure:
            start = time.perf_counter()
            service.send("POST", "/v1/models/m/predict", body)
            return Figure("Kindred", time.perf_counter() - start, peak_bytes(service.pid))

        ours = median_run(run, measure)
    title = f"k-NN, predicting {len(queries):,} rows from as many x 8"
    return Result(title, ours, [in_new_process(partial(time_onedal_votes, run))])


WORKLOADS = [
    Workload("labelled.linear", partial(compare_fits, "linear", "r2")),
    Workload("labelled.logistic", partial(compare_fits, "logistic", "accuracy")),
    Workload("labelled.knn", compare_votes),
]
