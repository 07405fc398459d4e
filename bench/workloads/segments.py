"""Customer segments from order lines: the job, and the calls that a shop's backend makes afterwards."""

import json
import os
import random
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench import kindred, tables
from bench.kindred import Service
from bench.load import get_in_turn
from bench.peers.serving import serve_app
from bench.process import in_new_process, peak_bytes
from bench.workload import Figure, Result, Run, Workload, median_run

LINES = 500_000
ASKED_CUSTOMERS = 1000
ORDER_COLUMNS = {
    "customer": "customer_id",
    "date": "ordered_at",
    "order": "invoice",
    "quantity": "quantity",
    "price": "price",
}
WITH_ITEMS = {**ORDER_COLUMNS, "item": "stock_code", "item_name": "description"}


def lines_file(run: Run) -> Path:
    return run.folder / "lines.csv"


def write_lines(run: Run) -> int:
    import polars

    lines = polars.DataFrame(tables.order_lines(run.seed, round(LINES * run.scale)))
    lines.write_csv(lines_file(run))
    return int(lines.height)


def train(service: Service, params: dict[str, str]) -> Figure:
    """Under a new name for each server, since a retrain would start from the live model's `k`."""
    return service.train(
        {"model": f"m{service.pid}", "dataset": "d", "algorithm": "segments", "params": params}
    )


def segment_in_python(lines: Any, seed: int) -> None:  # noqa: ANN401
    import pandas as pd
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score
    from sklearn.preprocessing import scale

    by_order = lines.assign(amount=lines["quantity"] * lines["price"]).groupby(["customer_id", "invoice"])
    orders = by_order.agg(total=("amount", "sum"), at=("ordered_at", "max"))
    paid = orders[orders["total"] > 0].groupby("customer_id")["at"]
    recency = (lines["ordered_at"].max().normalize() - paid.max().dt.normalize()).dt.days
    rfm = pd.DataFrame({"r": recency, "f": paid.size(), "m": orders.groupby("customer_id")["total"].sum()})
    scores = np.ceil(5 * rfm.rank(pct=True))

    points = scale(np.log1p(rfm))
    divisions = [KMeans(k, random_state=seed).fit_predict(points) for k in range(3, 9)]
    rate = partial(silhouette_score, points, sample_size=2000, random_state=seed)
    scores["segment"] = max(divisions, key=rate)


def time_peer(run: Run) -> Figure:
    import pandas as pd

    lines = pd.read_csv(lines_file(run), parse_dates=["ordered_at"])
    segment_in_python(lines.head(2000), run.seed)  # Imports the libraries and starts their threads.

    def measure() -> Figure:
        start = time.perf_counter()
        segment_in_python(lines, run.seed)
        seconds, packages = time.perf_counter() - start, ("pandas", "scikit-learn")
        return Figure("pandas with scikit-learn", seconds, peak_bytes(os.getpid()), packages=packages)

    return median_run(run, measure)


def compare_job(title: str, params: dict[str, str], run: Run) -> Result:
    def measure() -> Figure:
        with kindred.serve(run) as service:
            return train(service, params)

    rows = in_new_process(partial(write_lines, run))
    with kindred.serve(run) as service:
        service.upload("d", lines_file(run))
    ours = median_run(run, measure)
    return Result(f"{title}, {rows:,} order lines", ours, [in_new_process(partial(time_peer, run))])


def time_calls(run: Run, who: str, service: Service, paths: list[str]) -> Figure:
    first = service.call("GET", paths[0])
    if not (first.get("rows") or first.get("id")):
        raise RuntimeError(f"{who} gave an empty answer to {paths[0]}")
    return get_in_turn(run, who, service, paths)


def compare_calls(title: str, view: str, peer_name: str, run: Run) -> Result:
    in_new_process(partial(write_lines, run))
    with kindred.serve(run) as service:
        service.upload("d", lines_file(run))
        train(service, WITH_ITEMS)
        model = f"/v1/models/m{service.pid}"
        customers = service.call("GET", f"{model}/customers?limit=10000")["rows"]
    asked = random.Random(run.seed).choices(customers, k=ASKED_CUSTOMERS)
    paths = [f"/customers/{customer['id']}{view}" for customer in asked]
    with kindred.serve(run) as service:
        ours = time_calls(run, "Kindred", service, [model + path for path in paths])

    customers_file = run.folder / "customers.json"
    customers_file.write_text(json.dumps(customers))
    settings = {"CUSTOMERS_FILE": str(customers_file), "LINES_FILE": str(lines_file(run))}
    with serve_app(run, "shop_app", settings) as service:
        peer = time_calls(run, peer_name, service, paths)
    if not view:
        peer = replace(peer, peak_bytes=None)  # Most of it is the matrices, which a lookup does not need.
    return Result(title, ours, [replace(peer, packages=("fastapi", "uvicorn"))], is_rate=True)


CALLS = {
    "lookup": ("customer lookup", "", "FastAPI with a dict"),
    "recommendations": ("recommendations for a customer", "/recommendations", "FastAPI with NumPy"),
    "similar": ("similar customers", "/similar", "FastAPI with SciPy"),
}
WORKLOADS = [
    Workload("segments.job", partial(compare_job, "segments", ORDER_COLUMNS)),
    Workload("segments.items", partial(compare_job, "segments and a recommender", WITH_ITEMS)),
    *(Workload(f"segments.{name}", partial(compare_calls, *call)) for name, call in CALLS.items()),
]
