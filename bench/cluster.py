"""How much faster two single-threaded ranks train the U-Net than one, with the same total batch.

A step's time is the difference between a long and a short run, which leaves out what only rank 0 does: the
class Gaussian and the extractor. The sides take turns. The ceiling is what the machine gives two unrelated
runs at once: under 2 if its cores share a cache, or if anything else is running.
"""

import argparse
import os
import shutil
import statistics
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from common import HSDIFF, WORK, hsdiff, images, process_seconds

DATA, START = WORK / "cluster.npz", WORK / "cluster-start.safetensors"
ROWS, SHORT, TARGET = 2000, 3, 1.7
STEPS = {"small": 300, "medium": 120, "large": 45}


def run_seconds(ranks: int, steps: int, copy: int) -> float:
    model = shutil.copy(START, WORK / f"cluster-{copy}.safetensors")
    launcher = ["mpirun", "-n", ranks] if ranks > 1 else []
    flags = ["--resume", "--steps", steps, "--threads", 1, "--device", "cpu", "--quiet"]
    return process_seconds(*launcher, HSDIFF, "train", DATA, "-o", model, *flags)


def step_ms(steps: int, ranks: int, copies: int = 1) -> float:
    with ThreadPoolExecutor(copies) as pool:
        long, short = (
            statistics.mean(pool.map(run_seconds, [ranks] * copies, [count] * copies, range(copies)))
            for count in (SHORT + steps, SHORT)
        )
    return 1e3 * (long - short) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", nargs="+", choices=STEPS, default=list(STEPS))
    parser.add_argument("--length", type=float, default=1, help="multiplies the steps of the long runs")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.environ |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    x, y = images("fashion", "test")
    np.savez(DATA, x=x[:ROWS], y=y[:ROWS])
    print("preset   1 rank, ms  2 ranks, ms   ratio (least to most)  ceiling  target")
    for preset in options.presets:
        hsdiff("train", DATA, "-o", START, "--preset", preset, "--steps", 1, "--force", "--quiet")
        steps = round(STEPS[preset] * options.length)
        rounds = [(step_ms(steps, 1), step_ms(steps, 2), step_ms(steps, 1, 2)) for _ in range(options.rounds)]
        one, two, beside = map(statistics.median, zip(*rounds, strict=True))
        ratios = [a / b for a, b, _ in rounds]
        cells = f"{one:11.1f}{two:13.1f}{one / two:8.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(
            f"{preset:8}{cells}{2 * one / beside:10.2f}{TARGET:8}{'  missed' * (one / two < TARGET)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
