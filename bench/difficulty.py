"""Difficulty on demand, beside the cheap ways to get it. Name vectors or images to run only that.

Budgets are in steps, about what a minute gives. Difficulty is measured here, not read from the samples.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from common import FASHION, WORK, hsdiff, images, mean_and_spread
from judge import Judge, frechet
from quality import CLASS_GAUSSIAN
from twosample import components, told_apart

SEEDS = range(3)
HARD = 0.8
MODEL, SAMPLES = WORK / "difficulty.safetensors", WORK / "difficulty.npz"
Rows = tuple[np.ndarray, np.ndarray]
Figures = dict[str, dict[str, list[float]]]


def sample(per_class: int, *flags: object) -> Rows:
    hsdiff("sample", MODEL, "-o", SAMPLES, "--per-class", per_class, "--force", "--quiet", *flags)
    drawn = np.load(SAMPLES)
    return drawn["x"], drawn["y"]


def unit(x: np.ndarray) -> np.ndarray:
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


class Cones:
    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.axes = unit(np.stack([unit(x[y == label]).mean(0) for label in np.unique(y)]))
        self.cosines = [np.sort(unit(x[y == label]) @ axis) for label, axis in enumerate(self.axes)]

    def difficulty(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        cosines = (unit(x) * self.axes[y]).sum(1)
        return np.array([(self.cosines[k] > c).mean() for k, c in zip(y, cosines, strict=True)])

    def margin(self, x: np.ndarray, y: np.ndarray, other: int) -> np.ndarray:
        return (unit(x) * (self.axes[y] - self.axes[other])).sum(1)

    def push_out(self, x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Turns rows away from their axis to a hard angle."""
        cos = np.array([np.quantile(self.cosines[k], rng.uniform(0, 1 - HARD)) for k in y])[:, None]
        axes = self.axes[y]
        return cos * axes + np.sqrt(1 - cos**2) * unit(x - (x * axes).sum(1, keepdims=True) * axes)


def save(name: str, x: np.ndarray, y: np.ndarray) -> Path:
    np.savez(WORK / name, x=x, y=y)
    return WORK / name


def vectors(figures: Figures, seed: int) -> None:
    """The hardest fifth of 64 principal components of Fashion-MNIST, and pullovers near shirts."""
    train, held_out = components("fashion")
    real, unseen, rng = np.load(train), np.load(held_out), np.random.default_rng(seed)
    cones = Cones(real["x"], real["y"])
    is_hard = cones.difficulty(unseen["x"], unseen["y"]) >= HARD
    hard = save("difficulty-hard.npz", unseen["x"][is_hard], unseen["y"][is_hard])

    def record(name: str, x: np.ndarray, y: np.ndarray) -> None:
        figures[name]["in band, %"].append(100 * (cones.difficulty(x, y) >= HARD).mean())
        figures[name]["told apart, %"].append(100 * told_apart(save("difficulty-arm.npz", x, y), hard))

    labels = np.repeat(np.arange(10), 300)
    record("noise at a hard angle", cones.push_out(rng.normal(size=(len(labels), 64)), labels, rng), labels)
    rows = rng.choice(len(real["y"]), len(labels), replace=False)
    record("real rows turned outward", cones.push_out(real["x"][rows], real["y"][rows], rng), real["y"][rows])
    for name, flags in {"class Gaussian": CLASS_GAUSSIAN, "hsdiff": ("--steps", 8000)}.items():
        hsdiff("train", train, "-o", MODEL, "--seed", seed, "--force", "--quiet", *flags)
        record(name, *sample(300, "--difficulty", f"{HARD}:1"))
    pullover, shirt = 2, 6
    for name, (x, y) in {
        "real pullovers": (unseen["x"][unseen["y"] == pullover], unseen["y"][unseen["y"] == pullover]),
        "pullovers --toward shirts": sample(300, "--class", pullover, "--toward", shirt),
    }.items():
        figures[name]["median margin × 100"].append(100 * float(np.median(np.abs(cones.margin(x, y, shirt)))))


def pictures(figures: Figures, seed: int) -> None:
    """The easiest and hardest fifths of Fashion-MNIST, judged by a CNN that the model never saw."""
    judge, (x, y) = Judge("fashion"), images("fashion", "test")
    features = judge.features(x)
    cones = Cones(features, y)
    hard = np.flatnonzero(cones.difficulty(features, y) >= HARD)
    reference, rng = features[hard[::2]], np.random.default_rng(seed)

    def record(name: str, x: np.ndarray, y: np.ndarray) -> None:
        features = judge.features(x)
        figures[name]["the judge's difficulty × 100"].append(100 * cones.difficulty(features, y).mean())
        figures[name]["in their class, %"].append(100 * judge.accuracy(x, y))
        figures[name]["Fréchet distance to hard images"].append(frechet(reference, features))

    rows = rng.choice(hard[1::2], 500, replace=False)
    record("real hard images", x[rows], y[rows])
    rows = rng.choice(len(x), 500, replace=False)
    record(
        "real images with noise",
        np.clip(x[rows] + rng.normal(0, 64, x[rows].shape), 0, 255).astype(np.uint8),
        y[rows],
    )
    hsdiff(
        "train",
        FASHION / "train-images-idx3-ubyte.gz",
        "-o",
        MODEL,
        "--steps",
        3000,
        "--seed",
        seed,
        "--force",
        "--quiet",
    )
    for low, high in (0, 1 - HARD), (HARD, 1):
        name = f"--difficulty {low:.1g}:{high:.1g}"
        record(name, *sample(50, "--difficulty", f"{low}:{high}"))
        measured = np.load(SAMPLES)["difficulty"]
        figures[name]["in band by the model's extractor, %"].append(
            100 * ((measured >= low) & (measured <= high)).mean()
        )


if __name__ == "__main__":
    studies = {"vectors": vectors, "images": pictures}
    for study in sys.argv[1:] or studies:
        found: Figures = defaultdict(lambda: defaultdict(list))
        for run in SEEDS:
            studies[study](found, run)
        print(f"{study}: {studies[study].__doc__}")
        for arm, columns in found.items():
            print(
                f"  {arm}:", "; ".join(f"{key} {mean_and_spread(values)}" for key, values in columns.items())
            )
