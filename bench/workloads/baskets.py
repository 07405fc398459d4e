"""Basket rules: Kindred's whole job against mlxtend's search for itemsets alone."""

import os
import time
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bench import kindred
from bench.process import in_new_process, peak_bytes
from bench.workload import Figure, Result, Run, Workload, median_run

BASKETS, ITEMS, THEMES, THEME_SIZE = 20_000, 4_000, 200, 8
MIN_SUPPORT, MIN_CONFIDENCE, MAX_LENGTH = 0.005, 0.50001, 4


def order_lines(seed: int, baskets: int) -> NDArray[np.int64]:
    """Rows of basket and item. A basket holds part of one theme, and some items by popularity."""
    rng = np.random.default_rng(seed)
    popularity = 1 / (np.arange(ITEMS) + 30)
    themes = rng.integers(ITEMS, size=(THEMES, THEME_SIZE))
    chosen = themes[rng.zipf(1.3, baskets) % THEMES]
    owners, places = np.nonzero(rng.random(chosen.shape) < 0.6)
    loose_owners = np.repeat(np.arange(baskets), rng.geometric(1 / 20, baskets))
    loose = rng.choice(ITEMS, size=len(loose_owners), p=popularity / popularity.sum())
    lines = np.column_stack([np.append(owners, loose_owners), np.append(chosen[owners, places], loose)])
    return np.asarray(lines[lines[:, 0].argsort(kind="stable")], dtype=np.int64)


def count_rules(support: dict[frozenset[int], float]) -> int:
    return sum(
        share / support[items - {then}] >= MIN_CONFIDENCE
        for items, share in support.items()
        if len(items) > 1
        for then in items
    )


def time_mlxtend(run: Run) -> Figure:
    import pandas
    from mlxtend.frequent_patterns import fpgrowth

    lines = np.load(run.folder / "lines.npy")
    held = np.zeros((lines[:, 0].max() + 1, ITEMS), dtype=bool)
    held[lines[:, 0], lines[:, 1]] = True
    frame = pandas.DataFrame(held)

    def measure() -> Figure:
        start = time.perf_counter()
        found = fpgrowth(frame, MIN_SUPPORT, max_len=MAX_LENGTH)
        seconds = time.perf_counter() - start
        rules = count_rules(dict(zip(found["itemsets"], found["support"], strict=True)))
        return Figure("mlxtend", seconds, peak_bytes(os.getpid()), rules, packages=("mlxtend",))

    return median_run(run, measure)


def time_kindred(run: Run, lines: NDArray[np.int64]) -> Figure:
    bounds = {"min_support": MIN_SUPPORT, "min_confidence": MIN_CONFIDENCE, "max_length": MAX_LENGTH}
    params: dict[str, object] = {"basket": "basket", "item": "item", **bounds}
    spec: dict[str, object] = {"model": "m", "dataset": "d", "algorithm": "basket_rules", "params": params}

    def measure() -> Figure:
        with kindred.serve(run) as service:
            figure = service.train(spec)
            return replace(figure, quality=service.call("GET", "/v1/models/m/rules")["total"])

    file = run.folder / "lines.csv"
    np.savetxt(file, lines, fmt="%d,SKU-%d", header="basket,item", comments="")
    with kindred.serve(run) as service:
        service.upload("d", file)
    return median_run(run, measure)


def compare(run: Run) -> Result:
    lines = order_lines(run.seed, round(BASKETS * run.scale))
    np.save(run.folder / "lines.npy", lines)
    ours = time_kindred(run, lines)
    peer = in_new_process(partial(time_mlxtend, run))
    return Result(f"basket rules, {len(lines):,} order lines", ours, [peer], quality_name="rules")


WORKLOADS = [Workload("baskets", compare)]
