"""Round trips through the flow, and how real the middle frame looks beside a blend of the two ends.

python interpolate.py --data vectors  # 64 principal components of Fashion-MNIST
python interpolate.py --data images   # Fashion-MNIST
"""

import argparse
from collections.abc import Callable

import numpy as np

from common import WORK, hsdiff, images, mean_and_spread
from twosample import components

FRAMES = 5
MODEL, ROWS, OUT = (WORK / f"interpolate{ending}" for ending in (".safetensors", "-ends.npz", "-frames.npz"))

Map = Callable[[np.ndarray], np.ndarray]


def unit(x: np.ndarray) -> np.ndarray:
    return np.asarray(x / np.linalg.norm(x, axis=-1, keepdims=True))


def nearest(rows: np.ndarray, real: np.ndarray) -> float:
    """The mean angle, in degrees, from a row to the nearest real one."""
    return float(np.degrees(np.arccos((unit(rows) @ unit(real).T).max(1))).mean())


def longest_step(paths: np.ndarray) -> float:
    """The mean share of a path that its longest step takes."""
    steps = np.linalg.norm(np.diff(paths, axis=1), axis=2)
    return float((steps.max(1) / steps.sum(1)).mean())


def measure(ends: np.ndarray, real: np.ndarray, flat: Map, features: Map) -> list[float]:
    """The ends, which are in ROWS, are taken in pairs."""
    paths = []
    for first in range(0, len(ends), 2):
        pair = f"{ROWS}:{first}", f"{ROWS}:{first + 1}"
        hsdiff("interpolate", MODEL, *pair, "-o", OUT, "--frames", FRAMES, "--force", "--quiet")
        paths.append(np.load(OUT)["x"])
    frames = np.array(paths)
    returned = frames[:, [0, -1]].reshape(ends.shape)
    cosines = (unit(flat(returned)) * unit(flat(ends))).sum(1)
    # Half way, slerp is the direction of the mean.
    blends = (ends[0::2].astype(np.float32) + ends[1::2]) / 2
    angles = [nearest(features(rows), real) for rows in (frames[:, FRAMES // 2], blends, ends)]
    return [cosines.min(), cosines.mean(), *angles, longest_step(np.array([flat(path) for path in frames]))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", choices=["vectors", "images"], default="vectors")
    parser.add_argument("--steps", default="800")
    parser.add_argument("--pairs", type=int, default=20)
    args = parser.parse_args()
    flat: Map
    features: Map
    if args.data == "vectors":
        train, held_out = components("fashion")
        x, y = (np.load(held_out)[key] for key in "xy")
        flat = features = lambda rows: rows.astype(np.float64)
    else:
        from judge import Judge

        train = WORK / "interpolate-train.npz"
        trained_x, trained_y = images("fashion", "train")
        np.savez(train, x=trained_x[:20_000], y=trained_y[:20_000])
        x, y = images("fashion", "test")
        mean = x.mean()
        flat, features = lambda rows: rows.reshape(len(rows), -1) - mean, Judge("fashion").features

    runs, real = [], features(x[5000:])
    for seed in range(3):
        hsdiff("train", train, "-o", MODEL, "--steps", args.steps, "--seed", seed, "--force", "--quiet")
        rows = np.random.default_rng(seed).permutation(5000)[: 2 * args.pairs]
        np.savez(ROWS, x=x[rows], y=y[rows])
        runs.append(measure(x[rows], real, flat, features))
    print("| data | least cosine | mean cosine | middle frame | blend | real row | longest step |")
    cells = map(mean_and_spread, zip(*runs, strict=True), (6, 6, 1, 1, 1, 2))
    print("| --- " * 7 + f"|\n| {args.data} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
