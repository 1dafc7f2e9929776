"""Paths, data sets and the hsdiff program, as every benchmark needs them."""

import gzip
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "bench" / ".work"
HSDIFF = Path(os.environ.get("HSDIFF_BIN", ROOT / "bin" / "hsdiff"))
FASHION = Path("/usr/share/datasets/fashion-mnist")

WORK.mkdir(exist_ok=True)


def data_dir() -> Path:
    """The folder of real data sets that docs/performance.md describes."""
    if "HSDIFF_DATA" not in os.environ:
        raise SystemExit("set HSDIFF_DATA to the folder of data sets (see docs/performance.md)")
    return Path(os.environ["HSDIFF_DATA"])


def hsdiff(*args: object) -> tuple[str, float]:
    """Runs the program; returns its standard output and the seconds it took."""
    start = time.perf_counter()
    done = subprocess.run([str(HSDIFF), *map(str, args)], check=True, stdout=subprocess.PIPE, text=True)
    return done.stdout, time.perf_counter() - start


def process_seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def peak_megabytes(*command: object) -> float:
    """A child inherits the peak of the process that forks it, so a small one stands between."""
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return float(subprocess.check_output([sys.executable, "-c", script, *map(str, command)])) / 1024


def images(name: str, split: str) -> tuple[np.ndarray, np.ndarray]:
    """The uint8 [N, H, W, C] images and the labels of fashion, mnist or cifar; split is train or test."""
    if name == "cifar":
        file = {"train": "data_batch_1.bin", "test": "test_batch.bin"}[split]
        rows = np.fromfile(data_dir() / "cifar10" / file, np.uint8).reshape(-1, 3073)
        return rows[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1).copy(), rows[:, 0].astype(np.int64)
    folder = FASHION if name == "fashion" else data_dir() / "mnist"
    stem = {"train": "train", "test": "t10k"}[split]
    x = np.frombuffer(gzip.decompress((folder / f"{stem}-images-idx3-ubyte.gz").read_bytes()), np.uint8)
    y = np.frombuffer(gzip.decompress((folder / f"{stem}-labels-idx1-ubyte.gz").read_bytes()), np.uint8)
    return x[16:].reshape(-1, 28, 28, 1).copy(), y[8:].astype(np.int64)


def mean_and_spread(values: Sequence[float], decimals: int = 1) -> str:
    """The mean ± the standard deviation over seeds."""
    return f"{np.mean(values):.{decimals}f} ± {np.std(values, ddof=1):.{decimals}f}"
