"""Results as Markdown."""

import os
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path

from bench.workload import Figure, Grid, Result

HEADINGS = ["workload", "Kindred", "fastest peer", "speed-up", "peak MB: Kindred, peer", "quality"]


def speed(figure: Figure, result: Result) -> str:
    return f"{1 / figure.seconds:,.0f}/s" if result.is_rate else f"{figure.seconds:.3g} s"


def megabytes(figure: Figure) -> str:
    return "-" if figure.peak_bytes is None else f"{figure.peak_bytes / 1e6:.0f}"


def describe(figure: Figure, result: Result) -> str:
    quality = "" if figure.quality is None else f", {result.quality_name} {figure.quality:.5g}"
    return f"{figure.who}: {speed(figure, result)}, {megabytes(figure)} MB{quality}"


def qualities(result: Result) -> str:
    rated = [figure for figure in [result.kindred, *result.peers] if figure.quality is not None]
    figures = ", ".join(f"{figure.who} {figure.quality:.5g}" for figure in rated)
    return f"{result.quality_name}: {figures}" if rated else "-"


def cells(result: Result) -> list[str]:
    if not result.peers:
        return [result.title, speed(result.kindred, result), "-", "-", megabytes(result.kindred), "-"]
    fastest = min(result.peers, key=lambda peer: peer.seconds)
    return [
        result.title,
        speed(result.kindred, result),
        f"{fastest.who}, {speed(fastest, result)}",
        f"{fastest.seconds / result.kindred.seconds:.1f}x",
        f"{megabytes(result.kindred)}, {megabytes(fastest)}",
        qualities(result),
    ]


def markdown(headings: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def table(results: list[Result]) -> str:
    return markdown(HEADINGS, [cells(result) for result in results])


def grid(figures: Grid) -> str:
    def cell(value: float) -> str:
        return f"{value:.2g}" if value < 10 else f"{value:,.0f}"

    columns = list(figures.columns.values())
    rows = [[name, *(cell(column[name]) for column in columns)] for name in columns[0]]
    return markdown([figures.unit, *figures.columns], rows)


def conditions(binary: Path, results: list[Result]) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kindred = subprocess.check_output([binary, "--version"], text=True).strip()
    packages = sorted({name for result in results for peer in result.peers for name in peer.packages})
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in packages)
    return (
        f"{len(os.sched_getaffinity(0))} cores of {processor}, {gibibytes:.0f} GiB.\n"
        f"{kindred}; Python {platform.python_version()}, {versions}."
    )
