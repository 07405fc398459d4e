"""Uploading and exporting a dataset, against Polars doing the same work with no server in between."""

import gzip
import io
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bench import kindred, tables
from bench.process import in_new_process, peak_bytes
from bench.workload import Figure, Result, Run, Workload, median_run


@dataclass(frozen=True)
class Upload:
    title: str
    make: Callable[[int, int], tables.Columns]  # From a seed and a number of rows.
    rows: int
    form: str = "csv"  # Or json or ndjson.
    is_gzipped: bool = False


def write_body(upload: Upload, run: Run) -> tuple[int, int]:
    """Saves the file that both sides read, and gives its rows and columns."""
    import polars

    table = polars.DataFrame(upload.make(run.seed, round(upload.rows * run.scale)))
    text = getattr(table, f"write_{upload.form}")().encode()
    (run.folder / "body").write_bytes(gzip.compress(text, 6) if upload.is_gzipped else text)
    return table.height, table.width


def time_polars(run: Run, work: Callable[[], object]) -> Figure:
    def measure() -> Figure:
        start = time.perf_counter()
        work()
        return Figure("Polars", time.perf_counter() - start, peak_bytes(os.getpid()), packages=("polars",))

    work()  # Starts its threads.
    return median_run(run, measure)


def polars_upload(form: str, run: Run) -> Figure:
    import polars

    body = (run.folder / "body").read_bytes()

    def work() -> None:
        table = getattr(polars, f"read_{form}")(io.BytesIO(body))
        table.describe()
        with (run.folder / "table.arrow").open("wb") as file:
            table.write_ipc(file)
            file.flush()
            os.fsync(file.fileno())

    return time_polars(run, work)


def polars_export(run: Run) -> Figure:
    import polars

    stored = run.folder / "table.arrow"
    polars.read_csv(run.folder / "body").write_ipc(stored)
    return time_polars(run, lambda: polars.read_ipc(stored).write_csv(io.BytesIO()))


def time_kindred(run: Run, work: Callable[[kindred.Service], object]) -> Figure:
    def measure() -> Figure:
        with kindred.serve(run) as service:
            start = time.perf_counter()
            work(service)
            return Figure("Kindred", time.perf_counter() - start, peak_bytes(service.pid))

    return median_run(run, measure)


def compare_upload(upload: Upload, run: Run) -> Result:
    rows, columns = in_new_process(partial(write_body, upload, run))
    body = (run.folder / "body").read_bytes()

    def work(service: kindred.Service) -> None:
        described = service.call("PUT", f"/v1/datasets/d{service.pid}", body)
        assert (described["rows"], len(described["columns"])) == (rows, columns)

    ours = time_kindred(run, work)
    peer = in_new_process(partial(polars_upload, upload.form, run))
    return Result(f"upload, {upload.title}, {rows:,} x {columns}", ours, [peer])


def compare_export(upload: Upload, run: Run) -> Result:
    rows, columns = in_new_process(partial(write_body, upload, run))
    with kindred.serve(run) as service:
        service.upload("d", run.folder / "body")
    ours = time_kindred(run, lambda service: service.download("/v1/datasets/d/rows?format=csv"))
    peer = in_new_process(partial(polars_export, run))
    return Result(f"export, {upload.title}, {rows:,} x {columns}", ours, [peer])


NARROW = partial(tables.numbers, width=9)
UPLOADS = {
    "numbers": Upload("CSV of numbers", NARROW, 1_000_000),
    "orders": Upload("CSV of order lines", tables.order_lines, 1_000_000),
    "wide": Upload("wide CSV", partial(tables.numbers, width=1000), 10_000),
    "json": Upload("JSON", NARROW, 500_000, "json"),
    "ndjson": Upload("NDJSON", NARROW, 500_000, "ndjson"),
    "gzip": Upload("gzipped CSV", NARROW, 1_000_000, is_gzipped=True),
}
WORKLOADS = [
    *(Workload(f"upload.{name}", partial(compare_upload, upload)) for name, upload in UPLOADS.items()),
    *(Workload(f"export.{name}", partial(compare_export, UPLOADS[name])) for name in ("numbers", "orders")),
]
