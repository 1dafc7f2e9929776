"""Times `hsdiff eval` against the same figures in NumPy and scikit-learn, and checks that they agree.

Both read the same files. The peer is tuned: float32 products in blocks, with no copies and no square roots.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from common import HSDIFF, WORK
from metrics_numpy import Rows, evaluate

FILES = [WORK / f"metrics-{name}.npz" for name in ("real", "generated", "holdout")]


def blocks(a: np.ndarray, b: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    # With the squared lengths as extra columns, one product gives the distances.
    left = np.column_stack([-2 * a, np.einsum("ij,ij->i", a, a), np.ones(len(a), a.dtype)])
    right = np.column_stack([b, np.ones(len(b), b.dtype), np.einsum("ij,ij->i", b, b)])
    out = np.empty((1024, len(b)), a.dtype)
    for top in range(0, len(a), len(out)):
        rows = slice(top, top + len(out))
        yield rows, np.matmul(left[rows], right.T, out=out[: len(left[rows])])


def write_sets(rows: int, dim: int, classes: int) -> None:
    """Unit vectors around class centres, with a spectrum that decays as that of real features does."""
    rng = np.random.default_rng(0)
    spectrum = (1 + np.arange(dim, dtype=np.float32)) ** -0.5
    basis = np.linalg.qr(rng.standard_normal((dim, dim), np.float32))[0]
    centres = rng.standard_normal((classes, dim), np.float32)
    for file, count in zip(FILES, (rows, rows, max(rows // 10, 5 * classes)), strict=True):
        y = rng.permutation(count) % classes
        x = (centres[y] + rng.standard_normal((count, dim), np.float32)) * spectrum @ basis
        np.savez(file, x=x / np.linalg.norm(x, axis=1, keepdims=True), y=y)


def load(file: Path) -> Rows:
    with np.load(file) as arrays:
        return Rows(arrays["x"], arrays["y"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=50_000, help="real rows, and generated; a tenth as many held out"
    )
    parser.add_argument("--dim", type=int, default=512)
    parser.add_argument("--classes", type=int, default=10)
    args = parser.parse_args()
    # A child's peak memory starts from its parent's, so this process stays small until hsdiff has run.
    writer = multiprocessing.Process(target=write_sets, args=(args.rows, args.dim, args.classes))
    writer.start()
    writer.join()

    start = time.perf_counter()
    command = [HSDIFF, "eval", FILES[0], FILES[1], "--holdout", FILES[2], "--json", "--quiet"]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        assert process.stdout
        got = json.load(process.stdout)["generated"]
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 2**20
    ours = time.perf_counter() - start

    start = time.perf_counter()
    real, generated, holdout = map(load, FILES)
    want = evaluate(real, generated, holdout, blocks)["generated"]
    peer = time.perf_counter() - start

    assert isinstance(want, dict)
    print(
        f"{args.rows} × {args.rows} × {args.dim}, {args.classes} classes: "
        f"hsdiff {ours:.2f} s in {peak:.2f} GB, NumPy {peer:.2f} s, ratio {peer / ours:.2f}; "
        f"largest difference {max(abs(got[key] - want[key]) for key in want):.1e}"
    )


if __name__ == "__main__":
    main()
