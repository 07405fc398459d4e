"""What a workload is given, and what it hands back."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Run:
    binary: Path
    folder: Path  # Empty, and removed afterwards.
    seed: int
    repeats: int
    scale: float

    @contextmanager
    def apart(self) -> Iterator["Run"]:
        """The same run in a folder of its own."""
        with tempfile.TemporaryDirectory(prefix="kindred-bench-", dir=self.folder) as folder:
            yield replace(self, folder=Path(folder))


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
class Grid:
    """Figures that have no peer, as a table of their own."""

    unit: str
    columns: dict[str, dict[str, float]]  # By heading, then by row.


@dataclass(frozen=True)
class Workload:
    name: str
    measure: Callable[[Run], Result | list[Grid]]


def median_run(run: Run, measure: Callable[[], Figure]) -> Figure:
    """The repeat with the median time, so that all of its figures belong together."""
    figures = sorted((measure() for _ in range(run.repeats)), key=lambda figure: figure.seconds)
    return figures[len(figures) // 2]
