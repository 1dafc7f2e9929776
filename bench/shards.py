"""Time and peak memory of merge as its shards grow tenfold, beside NumPy's concatenate."""

import shutil
import sys

import numpy as np

from common import HSDIFF, WORK, data_dir, hsdiff, mean_and_spread, peak_megabytes, process_seconds

SHARDS, ROUNDS = 4, 3
FOLDER = WORK / "shards"
NUMPY = """
import sys, numpy as np
shards = [np.load(path) for path in sys.argv[2:]]
np.savez(sys.argv[1], **{key: np.concatenate([s[key] for s in shards]) for key in ("x", "y", "difficulty")})
"""


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    model, ours, theirs = FOLDER / "model.safetensors", FOLDER / "ours.npz", FOLDER / "theirs.npz"
    shards = [FOLDER / f"{i}.npz" for i in range(SHARDS)]
    cheap = ("--steps", 1, "--force", "--quiet")
    hsdiff("train", data_dir() / "embeddings/faces128/faces.npz", "-o", model, *cheap)
    for rows in (40, 40_000, 400_000):
        for i, shard in enumerate(shards):
            hsdiff("sample", model, "-o", shard, "-n", rows, "--shard", f"{i}/{SHARDS}", *cheap)
        commands: dict[str, list[object]] = {
            "hsdiff": [HSDIFF, "merge", *shards, "-o", ours, "--force", "--quiet"],
            "NumPy": [sys.executable, "-c", NUMPY, theirs, *shards],
        }
        for name, command in commands.items():
            times = [1000 * process_seconds(*command) for _ in range(ROUNDS)]
            print(f"{name}, {rows} rows: {mean_and_spread(times, 0)} ms, {peak_megabytes(*command):.0f} MB")
        if not np.array_equal(np.load(ours)["x"], np.load(theirs)["x"]):
            raise SystemExit("the two results differ")
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
