"""Times vMF draws, log densities and fits against SciPy, in turns. Name tasks to run only those."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
from scipy.stats import vonmises_fisher

from common import ROOT, WORK

DRIVER = WORK / "vmf"
SECONDS = 0.03
ROUNDS = 3
TARGET = 2


def ours(task: str, d: int, n: int, kappa: float) -> float:
    flags = [f"-task={task}", f"-d={d}", f"-n={n}", f"-kappa={kappa}", f"-time={SECONDS}s"]
    return float(subprocess.check_output([DRIVER, *flags]))


def median_seconds(call: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < SECONDS or (len(times) < 5 and sum(times) < 10 * SECONDS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def scipy_task(task: str, d: int, n: int, kappa: float) -> tuple[Callable[[], object], bool]:
    """SciPy's call for the task, and whether its answer is usable."""
    rng = np.random.default_rng(1)
    mean = rng.standard_normal(d)
    mean /= np.linalg.norm(mean)
    x = vonmises_fisher.rvs(mean, kappa, size=n, random_state=rng)
    if task == "draw":
        return lambda: vonmises_fisher.rvs(mean, kappa, size=n, random_state=rng), bool(np.isfinite(x).all())
    if task == "logpdf":
        usable = bool(np.isfinite(vonmises_fisher.logpdf(x, mean, kappa)).all())
        return lambda: vonmises_fisher.logpdf(x, mean, kappa), usable
    return lambda: vonmises_fisher.fit(x), 0.5 < vonmises_fisher.fit(x)[1] / kappa < 2


def compare(task: str, d: int, n: int, kappa: float) -> float:
    """Prints one line; returns how many times faster we are, or infinity where SciPy has no answer."""
    call, usable = scipy_task(task, d, n, kappa)
    rounds = [(ours(task, d, n, kappa), median_seconds(call)) for _ in range(ROUNDS)]
    go, peer = (statistics.median(side) for side in zip(*rounds, strict=True))
    note = "" if usable else "  (SciPy's answer is wrong)"
    print(f"{task:7}{d:5}{n:8}{kappa:8g}{go / n * 1e9:12.1f}{peer / n * 1e9:14.1f}{peer / go:8.1f}{note}")
    return peer / go if usable else np.inf


def main() -> None:
    subprocess.run(["go", "build", "-o", DRIVER, "./bench/cmd/vmf"], cwd=ROOT, check=True)
    print("task       d    rows       κ ours ns/row  SciPy ns/row   ratio")
    with np.errstate(all="ignore"):
        worst = min(
            compare(task, d, n, kappa)
            for task in sys.argv[1:] or ["draw", "logpdf", "fit"]
            for d in (3, 128, 512)
            for n in (10, 500, 2_000_000 // d)
            for kappa in (2 * d, 1e6)
        )
    print(f"least ratio {worst:.1f}, target {TARGET}")
    sys.exit(0 if worst >= TARGET else 1)


if __name__ == "__main__":
    main()
