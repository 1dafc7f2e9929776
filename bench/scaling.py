"""Time and peak memory of whole commands as their input grows tenfold, up to a million rows of 512 values."""

import numpy as np

from common import HSDIFF, WORK, peak_megabytes, process_seconds

DIM, CLASSES, STEPS = 512, 1000, 100
DATA, LABELS = WORK / "scaling.npy", WORK / "scaling-labels.npy"
MODEL, SAMPLES = WORK / "scaling.safetensors", WORK / "scaling.npz"


def write_data(rows: int) -> None:
    rng = np.random.default_rng(0)
    axes, labels = rng.standard_normal((CLASSES, DIM), np.float32), np.arange(rows) % CLASSES
    noise = rng.standard_normal((10_000, DIM), np.float32)
    table = np.lib.format.open_memmap(DATA, "w+", np.float32, (rows, DIM))
    for start in range(0, rows, len(noise)):
        block = slice(start, start + len(noise))
        table[block] = axes[labels[block]] + np.roll(noise, start // len(noise), axis=1)
    table.flush()
    np.save(LABELS, labels)


def measure(*args: object) -> tuple[float, float]:
    command = (HSDIFF, *args, "--force", "--quiet")
    return process_seconds(*command), peak_megabytes(*command)


def main() -> None:
    for rows in (100_000, 1_000_000):
        write_data(rows)
        seconds, peak = measure("train", DATA, "--labels", LABELS, "-o", MODEL, "--steps", STEPS)
        size = DATA.stat().st_size / 1e6
        print(f"train, {rows} rows ({size:.0f} MB): {seconds:.1f} s, {peak:.0f} MB, {peak / size:.2f} times")
    DATA.unlink()
    for rows in (2_000, 20_000):
        seconds, peak = measure("sample", MODEL, "-o", SAMPLES, "-n", rows)
        print(f"sample, {rows} rows: {seconds:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
