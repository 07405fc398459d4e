"""Runs the workloads and prints the table. Progress goes to standard error."""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

from bench import report, workloads
from bench.workload import Run, Workload


def all_workloads() -> list[Workload]:
    names = [f"{workloads.__name__}.{module.name}" for module in pkgutil.iter_modules(workloads.__path__)]
    return [workload for name in names for workload in importlib.import_module(name).WORKLOADS]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("build/kindred"))
    parser.add_argument("--only", default="", help="run the rows whose names start with this")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3, help="each figure is the median of this many")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies rows and seconds of load")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    known = all_workloads()
    chosen = [workload for workload in known if workload.name.startswith(arguments.only)]
    if not chosen:
        sys.exit(f"No row starts with '{arguments.only}'. There are: {', '.join(w.name for w in known)}.")

    results, grids = [], []
    for workload in chosen:
        print(f"{workload.name} ...", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="kindred-bench-") as folder:
            run = Run(arguments.binary, Path(folder), arguments.seed, arguments.repeats, arguments.scale)
            result = workload.measure(run)
        if isinstance(result, list):
            grids += result
            continue
        for figure in [result.kindred, *result.peers]:
            print(f"  {report.describe(figure, result)}", file=sys.stderr)
        results.append(result)

    if results:
        print(report.table(results), end="\n\n")
    for grid in grids:
        print(report.grid(grid), end="\n\n")
    print(report.conditions(arguments.binary, results))
    print(f"Seed {arguments.seed}, median of {arguments.repeats}, scale {arguments.scale:g}.")


if __name__ == "__main__":
    main()
