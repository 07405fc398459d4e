"""Serving k-means predictions as JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from bench import data, kindred
from bench.data import Points
from bench.kindred import Service
from bench.load import post_repeatedly
from bench.peers.serving import serve_app
from bench.workload import Figure, Result, Run, Workload

K = 8


@contextmanager
def serve_fastapi(run: Run, points: Points) -> Iterator[Service]:
    from skl2onnx import to_onnx
    from sklearn.cluster import KMeans

    model = run.folder / "model.onnx"
    model.write_bytes(to_onnx(KMeans(K, random_state=run.seed).fit(points), points[:1]).SerializeToString())
    settings = {"MODEL_FILE": str(model), "MODEL_FEATURES": ",".join(data.column_names(points))}
    with serve_app(run, "onnx_app", settings) as service:
        yield service


def time_predict(run: Run, who: str, service: Service, path: str, points: Points) -> Figure:
    names = data.column_names(points)
    rows = [dict(zip(names, row, strict=True)) for row in points.astype(float).round(data.DECIMALS).tolist()]
    body = json.dumps(rows[0] if len(rows) == 1 else {"rows": rows}).encode()
    if len(service.call("POST", path, body)["rows"]) != len(rows):
        raise RuntimeError(f"{who} did not answer every row")
    return post_repeatedly(run, who, service, path, body)


def compare(title: str, batch: int, run: Run) -> Result:
    points = data.blobs(run.seed, 20_000, 8, K)
    with kindred.serve(run) as service:
        service.upload("d", data.write_csv(points, run.folder / "points.csv"))
        service.train({"model": "m", "dataset": "d", "algorithm": "kmeans", "params": {"k": K}})
        ours = time_predict(run, "Kindred", service, "/v1/models/m/predict", points[:batch])
    with serve_fastapi(run, points) as service:
        peer = time_predict(run, "FastAPI with ONNX Runtime", service, "/predict", points[:batch])
    return Result(title, ours, [replace(peer, packages=("fastapi", "onnxruntime", "uvicorn"))], is_rate=True)


WORKLOADS = [
    Workload("predict.one", partial(compare, "predict, one row a request", 1)),
    Workload("predict.batch", partial(compare, "predict, 1,000 JSON rows a request", 1000)),
]
