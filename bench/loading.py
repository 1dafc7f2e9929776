"""Times hsdiff's loaders beside NumPy, pandas and a Pillow loop, on files that are in the page cache.

Each side ends with one float32 or uint8 array and the labels, and is timed inside its process.
Name cases to run only those; --scale multiplies the number of rows.
"""

import argparse
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image, ImageOps

from common import WORK, data_dir, images
from formats import DRIVER, build_driver

SCRATCH = WORK / "loading-files"
ROUNDS = 3
Peers = dict[str, Callable[[], object]]


def vectors(rows: int, dim: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    return rng.standard_normal((rows, dim), np.float32), rng.integers(0, 100, rows)


def wide_frame(rows: int, dim: int) -> pd.DataFrame:
    x, y = vectors(rows, dim)
    return pd.DataFrame(x).add_prefix("e").assign(label=y)


def from_wide(frame: pd.DataFrame) -> object:
    return frame.pop("label"), frame.to_numpy(np.float32)


def from_lists(frame: pd.DataFrame) -> object:
    return frame.label, np.stack(frame.embedding)


def npy(path: Path, rows: int) -> Peers:
    np.save(path, vectors(rows, 512)[0])
    return {"numpy.load": lambda: np.load(path)}


def npz(path: Path, rows: int) -> Peers:
    x, y = vectors(rows, 512)
    np.savez(path, x=x, y=y)
    return {"numpy.load": lambda: dict(np.load(path))}


def parquet_lists(path: Path, rows: int) -> Peers:
    x, y = vectors(rows, 512)
    lists = pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32) * 512, x.ravel())
    pq.write_table(pa.table({"embedding": lists, "label": y}), path)
    return {"pandas.read_parquet": lambda: from_lists(pd.read_parquet(path))}


def parquet_columns(path: Path, rows: int) -> Peers:
    wide_frame(rows, 256).to_parquet(path)
    return {"pandas.read_parquet": lambda: from_wide(pd.read_parquet(path))}


def csv(path: Path, rows: int) -> Peers:
    wide_frame(rows, 128).to_csv(path, index=False)
    return {
        "pandas.read_csv": lambda: from_wide(pd.read_csv(path)),
        "read_csv, pyarrow engine": lambda: from_wide(pd.read_csv(path, engine="pyarrow")),
    }


def jsonl(path: Path, rows: int) -> Peers:
    x, y = vectors(rows, 128)
    pd.DataFrame({"embedding": x.tolist(), "label": y}).to_json(path, orient="records", lines=True)
    return {"pandas.read_json": lambda: from_lists(pd.read_json(path, lines=True))}


def pillow_loop(folder: Path, draft: bool = False) -> object:
    rows = []
    for path in sorted(folder.glob("*/*")):
        with Image.open(path) as image:
            if draft:
                image.draft("RGB", (64, 64))
            upright = ImageOps.exif_transpose(image).convert("RGB")
            rows.append(np.asarray(upright if upright.size == (32, 32) else ImageOps.fit(upright, (32, 32))))
    return np.stack(rows)


def small_pngs(folder: Path, rows: int) -> Peers:
    x, y = images("cifar", "train")
    for i in range(rows):
        (folder / str(y[i % len(y)])).mkdir(parents=True, exist_ok=True)
        Image.fromarray(x[i % len(x)]).save(folder / str(y[i % len(y)]) / f"{i}.png")
    return {"Pillow loop": partial(pillow_loop, folder)}


def photos(size: tuple[int, int], folder: Path, rows: int) -> Peers:
    photo = Image.open(data_dir() / "exif_orientation/Landscape_1.jpg")
    for i in range(rows):
        (folder / str(i % 4)).mkdir(parents=True, exist_ok=True)
        left, top = i * 37 % 400, i * 53 % 200
        part = photo.resize(size, box=(left, top, left + 1400, top + 1000))
        part.save(folder / str(i % 4) / f"{i}.jpg", quality=90)
    return {
        "Pillow loop": partial(pillow_loop, folder),
        "Pillow loop with draft()": partial(pillow_loop, folder, draft=True),
    }


CASES: dict[str, tuple[Callable[[Path, int], Peers], int]] = {
    "vectors.npy": (npy, 200_000),
    "vectors.npz": (npz, 200_000),
    "lists.parquet": (parquet_lists, 100_000),
    "columns.parquet": (parquet_columns, 100_000),
    "vectors.csv": (csv, 30_000),
    "vectors.jsonl": (jsonl, 20_000),
    "png-32": (small_pngs, 5_000),
    "jpeg-178x218": (partial(photos, (178, 218)), 400),
    "jpeg-500x375": (partial(photos, (500, 375)), 200),
    "jpeg-1800x1200": (partial(photos, (1800, 1200)), 30),
}


def seconds(load: Callable[[], object]) -> float:
    start = time.perf_counter()
    load()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--scale", type=float, default=1)
    args = parser.parse_args()
    build_driver()
    print(f"{'file':16} {'rows':>8} {'hsdiff s':>9}  {'peer':25} {'peer s':>7} {'speed-up':>8}")
    for name in args.cases:
        make, rows = CASES[name]
        rows = int(rows * args.scale)
        shutil.rmtree(SCRATCH, ignore_errors=True)
        SCRATCH.mkdir()
        peers = make(SCRATCH / name, rows)
        ours, theirs = [], {peer: list[float]() for peer in peers}
        for _ in range(ROUNDS):
            ours.append(float(subprocess.check_output([DRIVER, SCRATCH / name])))
            for peer, load in peers.items():
                theirs[peer].append(seconds(load))
        for peer, times in theirs.items():
            a, b = statistics.median(ours), statistics.median(times)
            print(f"{name:16} {rows:8} {a:9.3f}  {peer:25} {b:7.3f} {b / a:7.1f}×", flush=True)
    shutil.rmtree(SCRATCH)


if __name__ == "__main__":
    main()
