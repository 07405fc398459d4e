"""Map markers beside supercluster, and palettes beside pngquant."""

import io
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench import data, kindred
from bench.process import peak_bytes
from bench.workload import Figure, Result, Run, Workload, median_run

SUPERCLUSTER = "supercluster@9.1.0"
PEER_SCRIPT = Path(__file__).parents[1] / "peers" / "supercluster.mjs"
MAP_SPEC: dict[str, object] = {
    "model": "m",
    "dataset": "d",
    "algorithm": "map",
    "params": {"lon": "x0", "lat": "x1"},
}
VIEWPORTS = 1000


def upload_places(run: Run, count: int) -> data.Points:
    places = (data.blobs(run.seed, round(count * run.scale), 2, 500) * np.float32([8, 3])).clip(-179, 179)
    places[:, 1] = places[:, 1].clip(-80, 80)
    with kindred.serve(run) as service:
        service.upload("d", data.write_csv(places, run.folder / "places.csv"))
    return places


def time_supercluster(run: Run, places: data.Points) -> Figure:
    places.tofile(run.folder / "places.bin")
    subprocess.run(["npm", "install", "--silent", "--prefix", run.folder, SUPERCLUSTER], check=True)
    script = run.folder / PEER_SCRIPT.name
    script.write_bytes(PEER_SCRIPT.read_bytes())

    def measure() -> Figure:
        seconds, peak = subprocess.check_output(
            ["node", "--max-old-space-size=8000", script], cwd=run.folder
        ).split()
        return Figure(SUPERCLUSTER, float(seconds), int(peak))

    return median_run(run, measure)


def compare_indexes(run: Run) -> Result:
    places = upload_places(run, 1_000_000)

    def measure() -> Figure:
        with kindred.serve(run) as service:
            return service.train(MAP_SPEC)

    return Result(
        f"map index, {len(places):,} points", median_run(run, measure), [time_supercluster(run, places)]
    )


def time_viewports(run: Run) -> Result:
    """Screens of 1,920 by 1,080 pixels at zooms 2 to 16, one request at a time."""
    places = upload_places(run, 3_000_000)
    paths = []
    for number, (lon, lat) in enumerate(places[:VIEWPORTS].tolist()):
        zoom = 2 + number % 15
        east, north = np.array([960, 540]) / 512 * 360 / 2**zoom
        paths.append(
            f"/v1/models/m/markers?bbox={lon - east},{lat - north},{lon + east},{lat + north}&zoom={zoom}"
        )
    with kindred.serve(run) as service:
        service.train(MAP_SPEC)
        start = time.perf_counter()
        for path in paths:
            service.send("GET", path)
        ours = Figure("Kindred", (time.perf_counter() - start) / len(paths), peak_bytes(service.pid))
    return Result(f"map viewport, {len(places):,} points", ours, [])


def make_picture(seed: int, width: int, height: int) -> NDArray[np.uint8]:
    """Coloured noise at every scale, the finer the fainter, as in a photograph."""
    rng = np.random.default_rng(seed)
    total = np.full((height, width, 3), 120, np.float32)
    for cells in (4, 16, 64, 256, width):
        light = rng.normal(size=(cells, cells, 1)) + rng.normal(0, 0.5, size=(cells, cells, 3))
        layer = Image.fromarray((128 + 30 * light).clip(0, 255).astype(np.uint8)).resize((width, height))
        total += (np.asarray(layer, np.float32) - 128) * 2.5 / cells**0.5
    return total.clip(0, 255).astype(np.uint8)


def compare_palettes(width: int, height: int, run: Run) -> Result:
    picture = make_picture(run.seed, width, height)
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG")

    def measure(who: str, quantize: Callable[[bytes], bytes]) -> Figure:
        start = time.perf_counter()
        png = quantize(file.getvalue())
        seconds = time.perf_counter() - start
        errors = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), np.float32) - picture
        return Figure(who, seconds, quality=float((errors**2).mean(dtype=np.float64)))

    def pngquant(png: bytes) -> bytes:
        return subprocess.check_output(["pngquant", "--nofs", "32", "-"], input=png)

    with kindred.serve(run) as service:
        ours = median_run(
            run, lambda: measure("Kindred", partial(service.send, "POST", "/v1/images/quantize"))
        )
    theirs = median_run(run, lambda: measure("pngquant", pngquant))
    return Result(f"32 colours, {width:,} x {height:,} PNG", ours, [theirs], quality_name="squared error")


WORKLOADS = [
    Workload("map.index", compare_indexes),
    Workload("map.viewport", time_viewports),
    Workload("palette.small", partial(compare_palettes, 768, 512)),
    Workload("palette.large", partial(compare_palettes, 6000, 4000)),
]
