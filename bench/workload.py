"""What a workload is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    binary: Path
    folder: Path  # Empty, and removed afterwards.
    seed: int
    repeats: int
    scale: float


@dataclass(frozen=True)
class Figure:
    who: str
    seconds: float  # For one job or one request.
    peak_bytes: int | None = None
    quality: float | None = None
    packages: tuple[str, ...] = ()  # Those whose versions the report names.


@dataclass(frozen=True)
class Result:
    title: str
    kindred: Figure
    peers: list[Figure]
    is_rate: bool = False  # Shown as requests a second.
    quality_name: str = ""


@dataclass(frozen=True)
class Workload:
    name: str
    measure: Callable[[Run], Result]


def median_run(run: Run, measure: Callable[[], Figure]) -> Figure:
    """The repeat with the median time, so that all of its figures belong together."""
    figures = sorted((measure() for _ in range(run.repeats)), key=lambda figure: figure.seconds)
    return figures[len(figures) // 2]
