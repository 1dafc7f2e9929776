"""How much faster two single-threaded ranks train the U-Net than one, with the same total batch.

A step's time is the difference between a long and a short run, which leaves out what only rank 0 does:
the class Gaussian and the extractor. Both runs resume one model. The sides take turns.
"""

import argparse
import os
import shutil
import statistics

import numpy as np

from common import HSDIFF, WORK, hsdiff, images, process_seconds

DATA, START, MODEL = (WORK / f"cluster{ending}" for ending in (".npz", "-start.safetensors", ".safetensors"))
ROWS, SHORT, TARGET = 2000, 5, 1.7


def run_seconds(ranks: int, steps: int) -> float:
    shutil.copy(START, MODEL)
    launcher = ["mpirun", "-n", ranks] if ranks > 1 else []
    flags = ["--resume", "--steps", steps, "--threads", 1, "--device", "cpu", "--quiet"]
    return process_seconds(*launcher, HSDIFF, "train", DATA, "-o", MODEL, *flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", nargs="+", default=["small", "medium", "large"])
    parser.add_argument("--steps", type=int, default=150, help="in the long run")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.environ |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    x, y = images("fashion", "test")
    np.savez(DATA, x=x[:ROWS], y=y[:ROWS])

    def step_ms(ranks: int) -> float:
        return 1e3 * (run_seconds(ranks, SHORT + options.steps) - run_seconds(ranks, SHORT)) / options.steps

    print("preset   1 rank, ms  2 ranks, ms   ratio (least to most)  target")
    for preset in options.presets:
        hsdiff("train", DATA, "-o", START, "--preset", preset, "--steps", 1, "--force", "--quiet")
        rounds = [(step_ms(1), step_ms(2)) for _ in range(options.rounds)]
        one, two = map(statistics.median, zip(*rounds, strict=True))
        ratios = [a / b for a, b in rounds]
        spread = f"{one / two:8.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(
            f"{preset:8}{one:11.1f}{two:13.1f}{spread}{TARGET:9}{'  missed' * (one / two < TARGET)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
