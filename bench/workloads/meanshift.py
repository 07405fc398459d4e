"""Training mean-shift: Kindred's whole job against mlpack's fit alone."""

import os
import time
from dataclasses import replace
from functools import partial

import numpy as np

from bench import data, kindred
from bench.process import in_new_process, peak_bytes
from bench.workload import Figure, Result, Run, Workload, median_run

BANDWIDTH = 3.0


def time_mlpack(run: Run) -> Figure:
    from mlpack import mean_shift

    points = np.load(run.folder / "points.npy").astype(np.float64)

    def measure() -> Figure:
        start = time.perf_counter()
        peaks = len(mean_shift(input_=points.copy(), radius=BANDWIDTH)["centroid"])
        return Figure("mlpack", time.perf_counter() - start, peak_bytes(os.getpid()), peaks, ("mlpack",))

    return median_run(run, measure)


def compare(run: Run) -> Result:
    points = data.blobs(run.seed, round(100_000 * run.scale), 3, 8)
    np.save(run.folder / "points.npy", points)
    params = {"bandwidth": BANDWIDTH}

    def measure() -> Figure:
        with kindred.serve(run) as service:
            figure = service.train(
                {"model": "m", "dataset": "d", "algorithm": "meanshift", "params": params, "scale": "none"}
            )
            return replace(figure, quality=service.call("GET", "/v1/models/m")["metrics"]["clusters"])

    with kindred.serve(run) as service:
        service.upload("d", data.write_csv(points, run.folder / "points.csv"))
    ours = median_run(run, measure)
    theirs = in_new_process(partial(time_mlpack, run))
    return Result(f"mean-shift, {len(points):,} x 3", ours, [theirs], quality_name="clusters")


WORKLOADS = [Workload("meanshift", compare)]
