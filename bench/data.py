"""Seeded synthetic data."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.float32]
DECIMALS = 4


def blobs(seed: int, rows: int, columns: int, clusters: int) -> Points:
    """Gaussian clusters of unequal size and spread. At any width, neighbours lie a few spreads apart."""
    rng = np.random.default_rng(seed)
    centers = rng.normal(scale=max(1.0, 8 / columns**0.5), size=(clusters, columns))
    spreads = rng.uniform(0.6, 1.4, size=(clusters, 1))
    members = rng.choice(clusters, size=rows, p=rng.dirichlet(np.full(clusters, 5.0)))
    points = centers[members] + spreads[members] * rng.normal(size=(rows, columns))
    return np.asarray(points.round(DECIMALS), dtype=np.float32)


def column_names(points: Points) -> list[str]:
    return [f"x{column}" for column in range(points.shape[1])]


def write_csv(points: Points, path: Path) -> Path:
    header = ",".join(column_names(points))
    np.savetxt(path, points, fmt=f"%.{DECIMALS}f", delimiter=",", header=header, comments="")
    return path
