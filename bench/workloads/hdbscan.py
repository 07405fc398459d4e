"""Training HDBSCAN: Kindred's whole job against fast_hdbscan's fit alone."""

import os
import time
from dataclasses import replace
from functools import partial

import numpy as np

from bench import data, kindred
from bench.data import Points
from bench.process import in_new_process, peak_bytes
from bench.workload import Figure, Result, Run, Workload, median_run

MIN_CLUSTER_SIZE = 200
MIN_SAMPLES = 10


def time_peer(run: Run) -> Figure:
    from fast_hdbscan import HDBSCAN

    points = np.load(run.folder / "points.npy")
    # Its min_samples leaves out the point itself.
    model = HDBSCAN(min_cluster_size=MIN_CLUSTER_SIZE, min_samples=MIN_SAMPLES - 1)
    model.fit(points)  # Compiles its kernels.

    def measure() -> Figure:
        start = time.perf_counter()
        model.fit(points)
        seconds = time.perf_counter() - start
        clusters = int(model.labels_.max()) + 1
        return Figure("fast_hdbscan", seconds, peak_bytes(os.getpid()), clusters, ("fast_hdbscan",))

    return median_run(run, measure)


def time_kindred(run: Run, points: Points) -> Figure:
    params = {"min_cluster_size": MIN_CLUSTER_SIZE, "min_samples": MIN_SAMPLES}

    def measure() -> Figure:
        with kindred.serve(run) as service:
            figure = service.train(
                {"model": "m", "dataset": "d", "algorithm": "hdbscan", "params": params, "scale": "none"}
            )
            return replace(figure, quality=service.call("GET", "/v1/models/m")["metrics"]["clusters"])

    with kindred.serve(run) as service:
        service.upload("d", data.write_csv(points, run.folder / "points.csv"))
    return median_run(run, measure)


def compare(rows: int, columns: int, blobs: int, run: Run) -> Result:
    points = data.blobs(run.seed, round(rows * run.scale), columns, blobs)
    np.save(run.folder / "points.npy", points)
    ours = time_kindred(run, points)
    peer = in_new_process(partial(time_peer, run))
    return Result(f"HDBSCAN, {len(points):,} x {columns}", ours, [peer], quality_name="clusters")


WORKLOADS = [
    Workload("hdbscan.plane", partial(compare, 200_000, 2, 40)),
    Workload("hdbscan.customers", partial(compare, 50_000, 8, 12)),
]
