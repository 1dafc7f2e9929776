"""Times the default networks against their PyTorch twin, in turns, and prints how many times faster ours are.

PyTorch runs both eager and under torch.compile, and the faster counts. Compiling takes minutes the first
time, and is cached in .work. The run stops if the two sides disagree on the outputs or on the first losses.
A train call is one step with its optimiser, and a sample call is one run of the denoiser on a batch.
Start and memory are those of whole processes: hsdiff itself against twin.py.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from common import HSDIFF, ROOT, WORK, peak_megabytes, process_seconds

os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(WORK / "inductor"))

import torch

from twin import Trainer, Twin

DRIVER, FOLDER = WORK / "networks", WORK / "networks-cases"
CASES = ["28x28x1", "32x32x3", "64x64x3", "128", "768"]
TASKS = ["train", "sample", "start", "memory"]
ROUNDS, ROUND_SECONDS = 5, 0.3
DATA_ROWS, MEMORY_STEPS = 2560, 10


def write_data(dims: list[int], path: Path, rows: int = DATA_ROWS) -> None:
    """Ten classes of noise: speed does not depend on what the rows show."""
    rng = np.random.default_rng(1)
    y = np.arange(rows) % 10
    x = rng.standard_normal((10, *dims), np.float32)[y] + rng.standard_normal((rows, *dims), np.float32)
    if len(dims) == 1:
        np.savez(path, x=x / np.linalg.norm(x, axis=1, keepdims=True), y=y)
    else:
        np.savez(path, x=(128 + 40 * x).clip(0, 255).astype(np.uint8), y=y)


def median_seconds(call: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < ROUND_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    time.sleep(0.25)  # OpenMP threads spin for 0.2 s, which would slow the next turn
    return statistics.median(times)


@contextmanager
def driver(model: Path, case: Path, device: str) -> Iterator[Callable[[str], float]]:
    """Starts our side, which writes the case, and yields a function that times one call of a task."""
    with subprocess.Popen(
        [DRIVER, model, case, device], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def ask(line: str) -> str:
            assert process.stdin and process.stdout
            print(line, end="", file=process.stdin, flush=True)
            return process.stdout.readline()

        if ask("") != "ready\n":
            raise SystemExit("the Go driver failed")
        yield lambda task: float(ask(f"{task}\n"))


def peer_call(task: str, case: Path, compiled: bool) -> Callable[[], object]:
    """PyTorch's call for the task, checked against what our side computed."""
    twin = Twin(str(case))
    if task == "train":
        trainer = Trainer(twin, torch.compile(twin.loss, dynamic=False) if compiled else twin.loss)
        want = twin.arrays["losses"]
        torch.testing.assert_close(torch.tensor([trainer.step() for _ in want]), want, rtol=1e-3, atol=0)
        return trainer.step
    network = torch.compile(twin.eval(), dynamic=False, options={"freezing": True}) if compiled else twin
    call, want = torch.no_grad()(lambda: network(twin.batch)[0][0]), twin.arrays["denoised"]
    torch.testing.assert_close(call(), want, rtol=0, atol=1e-4 * float(want.abs().max()))
    return call


def report(name: str, task: str, unit: str, ours: float, peers: list[float], target: float) -> None:
    ratio = min(peers) / ours
    cells = "".join(f"{value:10.1f}" for value in [ours, *peers]).ljust(30)
    print(
        f"{name:9}{task:8}{unit:4}{cells}{ratio:8.2f}{target:8g}{'  missed' * (ratio < target)}", flush=True
    )


def in_turns(*sides: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """The median milliseconds of each side."""
    results = [[side() for side in sides] for _ in range(rounds)]
    return [1e3 * statistics.median(times) for times in zip(*results, strict=True)]


def compare(name: str, tasks: list[str], modes: list[bool]) -> None:
    dims = list(map(int, name.split("x")))
    data, model, case = (
        FOLDER / f"{name}{ending}" for ending in (".npz", ".safetensors", "-case.safetensors")
    )
    write_data(dims, data)
    memory = peak_megabytes(HSDIFF, "train", data, "-o", model, "--steps", MEMORY_STEPS, "--force", "--quiet")
    with driver(model, case, "cpu") as seconds:
        for task in (task for task in ("train", "sample") if task in tasks):
            torch.compiler.reset()
            peers = [partial(median_seconds, peer_call(task, case, compiled)) for compiled in modes]
            ours, *theirs = in_turns(partial(seconds, task), *peers)
            report(name, task, "ms", ours, theirs, 2 if len(dims) > 1 else 1.4)

    script = [sys.executable, ROOT / "bench" / "twin.py"]
    if "start" in tasks:
        ours, *theirs = in_turns(
            lambda: process_seconds(
                HSDIFF, "sample", model, "-n", 1, "-o", FOLDER / "a.npz", "--force", "--quiet"
            ),
            lambda: process_seconds(*script, "sample", case, FOLDER / "b.npy"),
            rounds=3,
        )
        report(name, "start", "ms", ours, theirs, 10)
    if "memory" in tasks:
        report(name, "memory", "MB", memory, [peak_megabytes(*script, "train", case, MEMORY_STEPS)], 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cases", nargs="+", default=CASES, help="image sizes as HxWxC, or vector dimensions"
    )
    parser.add_argument(
        "--tasks", nargs="+", default=TASKS, choices=TASKS, help="start: one sample, from launch"
    )
    parser.add_argument("--eager", action="store_true", help="leave out torch.compile")
    options = parser.parse_args()
    FOLDER.mkdir(exist_ok=True)
    subprocess.run(["go", "build", "-o", DRIVER, "./bench/cmd/networks"], cwd=ROOT, check=True)
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    print("case     task              ours     eager  compiled   ratio  target")
    for name in options.cases:
        compare(name, options.tasks, [False] if options.eager else [False, True])


if __name__ == "__main__":
    main()
