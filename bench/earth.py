"""Test likelihood on floods and earthquakes, beside vMF kernel estimates, on 80/10/10 splits.

python earth.py                       # default training, three seeds
python earth.py --steps 1 --seeds 10  # the mixture alone
python earth.py --quality             # in its place: total mass, and the precision and recall of samples
"""

import argparse
import json
from pathlib import Path

import numpy as np

from common import WORK, data_dir, hsdiff, mean_and_spread

# Riemannian flow matching (Chen and Lipman 2024), on random splits.
TARGETS = {"flood": 0.42, "quakes_all": -0.28}
KAPPAS = np.geomspace(10, 1e6, 21)
UNIFORM = 1 / (4 * np.pi)
GRID_POINTS = 400_000
MODEL = WORK / "earth.safetensors"


def places(name: str) -> np.ndarray:
    lines = (data_dir() / "earth" / f"{name}.csv").read_text().splitlines()
    return np.loadtxt([line for line in lines if not line.startswith("#")][1:], delimiter=",")


def vectors(degrees: np.ndarray) -> np.ndarray:
    latitude, longitude = np.radians(degrees).T
    return np.c_[np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]


def split(degrees: np.ndarray, distinct: bool, seed: int) -> list[np.ndarray]:
    """The training, validation and test rows. With distinct, all the rows at one place stay together."""
    groups = np.unique(degrees, axis=0, return_inverse=True)[1] if distinct else np.arange(len(degrees))
    position = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] / (groups.max() + 1)
    return [degrees[(position >= low) & (position < high)] for low, high in ((0, 0.8), (0.8, 0.9), (0.9, 1))]


def kernel_densities(at: np.ndarray, train: np.ndarray) -> np.ndarray:
    """A column for each concentration, and one for the uniform law."""
    gaps = (vectors(at) @ vectors(train).T - 1).astype(np.float32)
    sums = [np.exp(np.maximum(np.float32(kappa) * gaps, -60)).mean(1) for kappa in KAPPAS]
    return np.c_[
        np.transpose(sums) * KAPPAS / (2 * np.pi * -np.expm1(-2 * KAPPAS)), np.full(len(at), UNIFORM)
    ]


def best_weights(densities: np.ndarray) -> np.ndarray:
    weights = np.full(densities.shape[1], 1 / densities.shape[1])
    for _ in range(200):
        weights *= (densities / (densities @ weights)[:, None]).mean(0)
    return weights


def kernel_nlls(train: np.ndarray, validation: np.ndarray, test: np.ndarray) -> list[float]:
    """The best one width with a uniform floor, and the best blend of widths, by the validation rows."""
    tuning, final = kernel_densities(validation, train), kernel_densities(test, train)

    def nlls(columns: list[int]) -> tuple[float, float]:
        weights = best_weights(tuning[:, columns])
        return -np.log(tuning[:, columns] @ weights).mean(), -np.log(final[:, columns] @ weights).mean()

    return [min(nlls([k, -1]) for k in range(len(KAPPAS)))[1], nlls(list(range(len(KAPPAS) + 1)))[1]]


def save(name: str, degrees: np.ndarray) -> Path:
    path = WORK / f"earth-{name}.csv"
    np.savetxt(path, degrees, fmt="%.6f", delimiter=",", header="latitude,longitude", comments="")
    return path


def fit(train: np.ndarray, validation: np.ndarray, flags: list[str]) -> Path:
    """hsdiff holds out a tenth of its rows, so it gets the validation rows that leave it 80% to train on."""
    rows = save("train", np.concatenate([train, validation[: len(train) // 9]]))
    hsdiff("train", rows, "-o", MODEL, "--force", "--quiet", *flags)
    return rows


def nll(degrees: np.ndarray) -> float:
    return float(json.loads(hsdiff("score", MODEL, save("test", degrees), "--json", "--quiet")[0])["nll"])


def likelihoods(seeds: int, flags: list[str]) -> None:
    print(
        "| data | split | hsdiff | kernel, one width | kernel, all widths | target |\n" + "| --- " * 6 + "|"
    )
    for name, target in TARGETS.items():
        for distinct in (False, True):
            runs = []
            for seed in range(seeds):
                train, validation, test = split(places(name), distinct, seed)
                fit(train, validation, [*flags, "--seed", str(seed)])
                runs.append([nll(test), *kernel_nlls(train, validation, test)])
            cells = " | ".join(mean_and_spread(column, 2) for column in zip(*runs, strict=True))
            kind, goal = ("by place", "") if distinct else ("random", target)
            print(f"| {name} | {kind} | {cells} | {goal} |", flush=True)


def total_mass(points: int) -> float:
    """The sum of the density over a Fibonacci lattice, whose points stand for equal areas."""
    index = np.arange(points)
    lattice = np.c_[
        np.degrees(np.arcsin((2 * index + 1) / points - 1)), index * 180 * (3 - 5**0.5) % 360 - 180
    ]
    scores = WORK / "earth-scores.csv"
    hsdiff("score", MODEL, save("lattice", lattice), "-o", scores, "--force", "--quiet")
    return float(np.exp(np.loadtxt(scores, delimiter=",", skiprows=1, usecols=2)).mean() / UNIFORM)


def quality(seeds: int, flags: list[str], points: int) -> None:
    print("| data | test NLL | mass | precision | of real rows | recall | of real rows | copies |")
    print("| --- " * 8 + "|")
    for name in TARGETS:
        runs = []
        for seed in range(seeds):
            train, validation, test = split(places(name), False, seed)
            rows, samples = fit(train, validation, [*flags, "--seed", str(seed)]), WORK / "earth-samples.csv"
            hsdiff("sample", MODEL, "-o", samples, "-n", 1000, "--seed", seed, "--force", "--quiet")
            report = json.loads(hsdiff("eval", rows, samples, "--model", MODEL, "--json", "--quiet")[0])
            scores = [
                report[side][key] for key in ("precision", "recall") for side in ("generated", "holdout")
            ]
            runs.append([nll(test), total_mass(points), *scores, report["generated"]["copies"]])
        print(
            f"| {name} |", " | ".join(mean_and_spread(c, 3) for c in zip(*runs, strict=True)), "|", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", help="in place of the default time")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--quality", action="store_true")
    parser.add_argument("--points", type=int, default=GRID_POINTS, help="on which the density is summed")
    parser.add_argument(
        "--no-mixture", action="store_true", help="the network alone; give some 2000 --points"
    )
    args = parser.parse_args()
    flags = (["--steps", args.steps] if args.steps else []) + ["--no-mixture"] * args.no_mixture
    if args.quality:
        quality(args.seeds, flags, args.points)
    else:
        likelihoods(args.seeds, flags)


if __name__ == "__main__":
    main()
