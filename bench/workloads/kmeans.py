"""Training k-means: Kindred's whole job against each peer's fit alone."""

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

Fit = Callable[[Points, int, int], Points]  # Points, k and seed give centres.


def scikit_learn(points: Points, k: int, seed: int) -> Points:
    from sklearn.cluster import KMeans

    return np.asarray(KMeans(k, random_state=seed).fit(points).cluster_centers_)


def onedal(points: Points, k: int, seed: int) -> Points:
    from sklearnex.cluster import KMeans

    return np.asarray(KMeans(k, random_state=seed).fit(points).cluster_centers_)


def faiss(points: Points, k: int, seed: int) -> Points:
    from faiss import Kmeans

    # By default faiss sees only a sample, and the others fit every row.
    model = Kmeans(
        points.shape[1], k, seed=seed, max_points_per_centroid=len(points), min_points_per_centroid=1
    )
    model.train(points)
    return np.asarray(model.centroids)


PEERS: list[tuple[str, str, Fit]] = [
    ("scikit-learn", "scikit-learn", scikit_learn),
    ("oneDAL", "scikit-learn-intelex", onedal),
    ("faiss", "faiss", faiss),
]


def inertia(points: Points, centers: Points) -> float:
    """From the centres alone and in double precision, so that nobody marks their own work."""
    exact = centers.astype(np.float64)
    total = 0.0
    for block in np.array_split(points, len(points) // 10_000 + 1):
        rows = block.astype(np.float64)
        nearest = ((exact**2).sum(axis=1) - 2 * rows @ exact.T).min(axis=1)
        total += float(nearest.sum() + (rows**2).sum())
    return total


def time_peer(run: Run, who: str, package: str, fit: Fit, k: int) -> Figure:
    points = np.load(run.folder / "points.npy")
    fit(points[: 4 * k], k, run.seed)  # Imports the library and starts its threads.

    def measure() -> Figure:
        start = time.perf_counter()
        centers = fit(points, k, run.seed)
        seconds = time.perf_counter() - start
        fitted.append(centers)
        return Figure(who, seconds, peak_bytes(os.getpid()), packages=(package,))

    # Rated afterwards, since numpy's threads would go on spinning into the next fit.
    fitted: list[Points] = []
    figure = median_run(run, measure)
    return replace(figure, quality=min(inertia(points, centers) for centers in fitted))


def time_kindred(run: Run, points: Points, k: int) -> Figure:
    spec = {"model": "m", "dataset": "d", "algorithm": "kmeans", "params": {"k": k}, "scale": "none"}

    def measure() -> Figure:
        with kindred.serve(run) as service:
            return service.train({**spec, "seed": run.seed})

    with kindred.serve(run) as service:
        service.upload("d", data.write_csv(points, run.folder / "points.csv"))
    figure = median_run(run, measure)
    with kindred.serve(run) as service:
        clusters = service.call("GET", f"/v1/models/m/clusters?limit={k}")["rows"]
    centers = np.array([[row["center"][name] for name in data.column_names(points)] for row in clusters])
    return replace(figure, quality=inertia(points, centers))


def compare(rows: int, columns: int, k: int, run: Run) -> Result:
    points = data.blobs(run.seed, round(rows * run.scale), columns, k)
    np.save(run.folder / "points.npy", points)
    ours = time_kindred(run, points, k)
    peers = [in_new_process(partial(time_peer, run, *peer, k)) for peer in PEERS]
    return Result(f"k-means, {len(points):,} x {columns}, k = {k}", ours, peers, quality_name="inertia")


WORKLOADS = [
    Workload("kmeans.long", partial(compare, 1_000_000, 8, 8)),
    Workload("kmeans.middle", partial(compare, 500_000, 16, 64)),
    Workload("kmeans.wide", partial(compare, 100_000, 128, 256)),
]
