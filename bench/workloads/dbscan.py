"""Training DBSCAN: Kindred's whole job against each peer's fit alone. Exact answers have the same noise."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from bench import data, kindred
from bench.data import Points
from bench.process import in_new_process, peak_bytes
from bench.workload import Figure, Result, Run, Workload, median_run

MIN_SAMPLES = 10

Fit = Callable[[Points, float], int]  # Points and eps give the number of noise rows.
Peer = tuple[str, str, Fit]


def grid(points: Points, eps: float) -> int:
    from dbscan import DBSCAN

    labels, _ = DBSCAN(points.astype(np.float64), eps, MIN_SAMPLES)
    return int((labels < 0).sum())


def onedal(points: Points, eps: float) -> int:
    from sklearnex.cluster import DBSCAN

    return int((DBSCAN(eps, min_samples=MIN_SAMPLES).fit(points).labels_ < 0).sum())


GRID: Peer = ("dbscan (Wang, Gu and Shun)", "dbscan", grid)
ONEDAL: Peer = ("oneDAL", "scikit-learn-intelex", onedal)


def time_peer(run: Run, who: str, package: str, fit: Fit, eps: float) -> Figure:
    points = np.load(run.folder / "points.npy")
    fit(points[:100], eps)  # Imports the library and starts its threads.

    def measure() -> Figure:
        start = time.perf_counter()
        noise = fit(points, eps)
        return Figure(who, time.perf_counter() - start, peak_bytes(os.getpid()), noise, (package,))

    return median_run(run, measure)


def time_kindred(run: Run, points: Points, eps: float) -> Figure:
    params = {"eps": eps, "min_samples": MIN_SAMPLES}

    def measure() -> Figure:
        with kindred.serve(run) as service:
            figure = service.train(
                {"model": "m", "dataset": "d", "algorithm": "dbscan", "params": params, "scale": "none"}
            )
            return replace(figure, quality=service.call("GET", "/v1/models/m")["metrics"]["noise"])

    with kindred.serve(run) as service:
        service.upload("d", data.write_csv(points, run.folder / "points.csv"))
    return median_run(run, measure)


def compare(rows: int, columns: int, clusters: int, eps: float, peer: Peer, run: Run) -> Result:
    points = data.blobs(run.seed, round(rows * run.scale), columns, clusters)
    np.save(run.folder / "points.npy", points)
    ours = time_kindred(run, points, eps)
    theirs = in_new_process(partial(time_peer, run, *peer, eps))
    return Result(f"DBSCAN, {len(points):,} x {columns}", ours, [theirs], quality_name="noise rows")


WORKLOADS = [
    Workload("dbscan.plane", partial(compare, 500_000, 2, 40, 0.06, GRID)),
    Workload("dbscan.middle", partial(compare, 100_000, 8, 12, 1.6, ONEDAL)),
]
