"""Serving k-means predictions as JSON."""

import json
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from bench import data, kindred
from bench.data import Points
from bench.kindred import Service
from bench.load import post_repeatedly
from bench.process import await_log, running
from bench.workload import Figure, Result, Run, Workload

K = 8


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serve_fastapi(run: Run, points: Points) -> Iterator[Service]:
    from skl2onnx import to_onnx
    from sklearn.cluster import KMeans

    model, log = run.folder / "model.onnx", run.folder / "uvicorn.log"
    model.write_bytes(to_onnx(KMeans(K, random_state=run.seed).fit(points), points[:1]).SerializeToString())
    port, workers = free_port(), len(os.sched_getaffinity(0))
    command = [sys.executable, "-m", "uvicorn", "bench.peers.onnx_app:app", "--no-access-log"]
    command += ["--host=127.0.0.1", f"--port={port}", f"--workers={workers}"]
    settings = {"MODEL_FILE": str(model), "MODEL_FEATURES": ",".join(data.column_names(points))}
    with running(command, log, {**os.environ, **settings}) as process:
        await_log(process, log, "startup complete", workers)
        yield Service(f"127.0.0.1:{port}", process.pid)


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
