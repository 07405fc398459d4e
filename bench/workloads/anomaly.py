"""Finding anomalies: Kindred's whole job against a peer's fit and scores, and one score a request."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bench import data, kindred
from bench.data import Points
from bench.peers.serving import serve_app
from bench.process import in_new_process, peak_bytes
from bench.workload import Figure, Result, Run, Workload, median_run
from bench.workloads.predict import time_predict

CLUSTERS = 12
NEIGHBORS = 20
ODD_SHARE = 0.01
ODD_NOISE = 1.5

Scores: TypeAlias = NDArray[np.float64]  # Higher is stranger.


@dataclass(frozen=True)
class Peer:
    who: str
    package: str
    score: Callable[[Points, int], Scores]  # Fits the points with a seed, and scores them.


def scikit_learn_forest(points: Points, seed: int) -> Scores:
    from joblib import parallel_backend
    from sklearn.ensemble import IsolationForest

    # Scoring ignores the forest's own n_jobs.
    with parallel_backend("threading", n_jobs=-1):
        return -np.asarray(IsolationForest(n_jobs=-1, random_state=seed).fit(points).score_samples(points))


def onedal_lof(points: Points, _seed: int) -> Scores:
    from sklearnex.neighbors import LocalOutlierFactor

    return -np.asarray(LocalOutlierFactor(NEIGHBORS).fit(points).negative_outlier_factor_)


FOREST = Peer("scikit-learn", "scikit-learn", scikit_learn_forest)
LOF = Peer("oneDAL", "scikit-learn-intelex", onedal_lof)


def with_anomalies(seed: int, rows: int, columns: int) -> tuple[Points, NDArray[np.bool_]]:
    """Clusters in which a few rows have extra noise, and which rows those are."""
    points = data.blobs(seed, rows, columns, CLUSTERS)
    rng = np.random.default_rng([seed, 1])
    is_odd = rng.random(rows) < ODD_SHARE
    points[is_odd] += rng.normal(scale=ODD_NOISE, size=points[is_odd].shape)
    return points.round(data.DECIMALS), is_odd


def roc_auc(is_odd: NDArray[np.bool_], scores: Scores) -> float:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(is_odd, scores))


def time_peer(run: Run, peer: Peer, is_odd: NDArray[np.bool_]) -> Figure:
    points = np.load(run.folder / "points.npy")
    peer.score(points[:1000], run.seed)  # Imports the library and starts its threads.

    def measure() -> Figure:
        start = time.perf_counter()
        scores = peer.score(points, run.seed)
        seconds = time.perf_counter() - start
        return Figure(peer.who, seconds, peak_bytes(os.getpid()), roc_auc(is_odd, scores), (peer.package,))

    return median_run(run, measure)


def stored_scores(service: kindred.Service) -> Scores:
    scores: list[float] = []
    path = "/v1/models/m/rows?columns=score&limit=10000"
    while path:
        page = service.call("GET", path)
        scores += [row["score"] for row in page["rows"]]
        path = page["next"]
    return np.array(scores)


def time_kindred(run: Run, job: dict[str, object], points: Points, is_odd: NDArray[np.bool_]) -> Figure:
    def measure() -> Figure:
        with kindred.serve(run) as service:
            return service.train({"model": "m", "dataset": "d", "seed": run.seed, **job})

    with kindred.serve(run) as service:
        service.upload("d", data.write_csv(points, run.folder / "points.csv"))
    figure = median_run(run, measure)
    with kindred.serve(run) as service:
        return replace(figure, quality=roc_auc(is_odd, stored_scores(service)))


def compare(title: str, job: dict[str, object], peer: Peer, rows: int, columns: int, run: Run) -> Result:
    points, is_odd = with_anomalies(run.seed, round(rows * run.scale), columns)
    np.save(run.folder / "points.npy", points)
    ours = time_kindred(run, job, points, is_odd)
    theirs = in_new_process(partial(time_peer, run, peer, is_odd))
    return Result(f"{title}, {len(points):,} x {columns}", ours, [theirs], quality_name="ROC AUC")


def compare_serving(run: Run) -> Result:
    from skl2onnx import to_onnx
    from sklearn.ensemble import IsolationForest

    points = data.blobs(run.seed, 20_000, 8, CLUSTERS)
    with kindred.serve(run) as service:
        service.upload("d", data.write_csv(points, run.folder / "points.csv"))
        service.train({"model": "m", "dataset": "d", "algorithm": "anomaly"})
        ours = time_predict(run, "Kindred", service, "/v1/models/m/predict", points[:1])

    forest, model = IsolationForest(random_state=run.seed).fit(points), run.folder / "model.onnx"
    model.write_bytes(to_onnx(forest, points[:1], target_opset={"": 17, "ai.onnx.ml": 3}).SerializeToString())
    settings = {"MODEL_FILE": str(model), "MODEL_FEATURES": ",".join(data.column_names(points))}
    with serve_app(run, "onnx_app", settings) as service:
        peer = time_predict(run, "FastAPI with ONNX Runtime", service, "/score", points[:1])
    peer = replace(peer, packages=("fastapi", "onnxruntime", "uvicorn"))
    return Result("anomaly score, one row a request", ours, [peer], is_rate=True)


compare_forest = partial(compare, "isolation forest", {"algorithm": "iforest"}, FOREST)
compare_default = partial(compare, "default detector", {"algorithm": "anomaly"}, FOREST)
compare_lof = partial(
    compare, "LOF", {"algorithm": "lof", "params": {"neighbors": NEIGHBORS}, "scale": "none"}, LOF
)

WORKLOADS = [
    Workload("anomaly.iforest", partial(compare_forest, 500_000, 16)),
    Workload("anomaly.lof.narrow", partial(compare_lof, 100_000, 8)),
    Workload("anomaly.lof.wide", partial(compare_lof, 50_000, 32)),
    Workload("anomaly.default", partial(compare_default, 1_000_000, 16)),
    Workload("anomaly.one", compare_serving),
]
