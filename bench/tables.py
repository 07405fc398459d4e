"""Seeded tables of the shapes that people upload."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bench import data

Columns: TypeAlias = dict[str, NDArray[Any]]


def numbers(seed: int, rows: int, width: int) -> Columns:
    """An id, and decimals in the other columns."""
    points = data.blobs(seed, rows, width - 1, 8).astype(np.float64).round(data.DECIMALS)
    return {"id": np.arange(1, rows + 1), **dict(zip(data.column_names(points), points.T, strict=True))}


def order_lines(seed: int, rows: int) -> Columns:
    """A shop's export: about twenty lines an order, popular products, and some names that need quotes."""
    rng = np.random.default_rng(seed)
    product_count, order_count = 4000, rows // 20 + 1
    words = [
        "red",
        "vintage",
        "glass",
        "lantern",
        "mug,",
        "set of 6",
        "café",
        "heart",
        '12"',
        "wooden",
        "bag",
    ]
    names = np.array([" ".join(rng.choice(words, 4)).upper() for _ in range(product_count)])
    codes = np.array([f"{20000 + number}{'ABC'[number % 3]}" for number in range(product_count)])
    countries = np.array(["United Kingdom", "Germany", "France", "Netherlands", "Spain"])
    product = (product_count * rng.random(rows) ** 3).astype(int)
    order = np.sort(rng.integers(order_count, size=rows))
    customer = rng.integers(12000, 18000, size=order_count)[order]
    return {
        "invoice": 500_000 + order,
        "stock_code": codes[product],
        "description": names[product],
        "quantity": rng.geometric(0.2, size=rows),
        "ordered_at": (np.datetime64("2024-01-01T08:00:00") + order * 600).astype(str),
        "price": rng.lognormal(1, 0.8, size=product_count).round(2)[product],
        "customer_id": customer,
        "country": countries[customer % len(countries)],
    }


def mixed(seed: int, rows: int) -> Columns:
    """A customer table: a text id, five numbers of which one in twenty is missing, and two categories."""
    rng = np.random.default_rng(seed)
    measures = {
        name: np.where(rng.random(rows) < 0.05, np.nan, values)
        for name, values in numbers(seed, rows, 6).items()
        if name != "id"
    }
    return {
        "user_id": np.char.mod("u%09d", rng.permutation(rows)),
        **measures,
        "plan": rng.choice(["free", "plus", "team"], rows),
        "city": np.char.mod("city %d", rng.zipf(1.5, rows) % 30),
    }


def skewed(seed: int, rows: int) -> Columns:
    """Four counts with long tails, so that most rows have many duplicates."""
    points = data.blobs(seed, rows, 4, 8)
    counts = np.exp(points / 3).round().astype(np.int64)
    return dict(zip(data.column_names(points), counts.T, strict=True))


def with_label(seed: int, columns: Columns) -> Columns:
    """Adds a label of 0 or 1 that follows `x0`, with noise."""
    signal = np.nan_to_num(columns["x0"])
    noisy = signal + np.random.default_rng(seed + 1).normal(size=len(signal))
    return {**columns, "label": (noisy > np.median(noisy)).astype(np.int64)}
