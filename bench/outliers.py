"""How well score finds planted wrong labels and foreign rows, beside cosines to the class means.

The model is trained on the spoilt rows and scores those same rows, as in cleaning a data set.

python outliers.py --steps 800
"""

import argparse

import numpy as np
from sklearn.metrics import roc_auc_score

from common import WORK, data_dir, hsdiff, images, mean_and_spread

PLANTED = 0.04
CLEAN, WRONG_LABEL, FOREIGN = range(3)
# All the planted rows are scored, up to this many of each kind, and this many clean ones.
SCORED = {CLEAN: 400, WRONG_LABEL: 100, FOREIGN: 100}
MODEL, SCORES = WORK / "outliers.safetensors", WORK / "outliers.csv"

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def fashion(rng: np.random.Generator) -> Rows:
    """64 principal components of 10,000 clothes, their labels, and those of handwritten digits."""
    x, y = images("fashion", "test")
    x, digits = (a.reshape(len(a), -1).astype(np.float32) for a in (x, images("mnist", "test")[0]))
    mean = x.mean(0)
    basis = np.linalg.eigh((x - mean).T @ (x - mean))[1][:, -64:]
    return (x - mean) @ basis, y, (rng.permutation(digits) - mean) @ basis


def faces(rng: np.random.Generator) -> Rows:
    """FaceNet vectors of 300 people, their labels, and those of the other 53 people."""
    file = np.load(data_dir() / "embeddings" / "faces128" / "faces.npz")
    x, y = file["embeddings"], file["labels"]
    known = np.isin(y, rng.permutation(np.unique(y))[:300])
    return x[known], y[known], rng.permutation(x[~known])


def spoil(x: np.ndarray, y: np.ndarray, foreign: np.ndarray, rng: np.random.Generator) -> Rows:
    """Unit rows, their labels and their kinds."""
    x, y, kinds = x.copy(), np.unique(y, return_inverse=True)[1], np.full(len(x), CLEAN)
    count, classes = int(PLANTED * len(x)), y.max() + 1
    wrong, replaced = rng.permutation(len(x))[: 2 * count].reshape(2, -1)
    y[wrong], kinds[wrong] = (y[wrong] + rng.integers(1, classes, count)) % classes, WRONG_LABEL
    x[replaced], kinds[replaced] = foreign[:count], FOREIGN
    return x / np.linalg.norm(x, axis=1, keepdims=True), y, kinds


def cosines(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cosine to the mean of the rest of its class, and that less the highest to another class."""
    sums = np.array([x[y == label].sum(0) for label in range(y.max() + 1)])
    rest = sums[y] - x
    own = (x * rest).sum(1) / np.maximum(np.linalg.norm(rest, axis=1), 1e-9)
    others = x @ sums.T / np.maximum(np.linalg.norm(sums, axis=1), 1e-9)
    others[np.arange(len(x)), y] = -1
    return own, own - others.max(1)


def measure(rows: Rows, rng: np.random.Generator, flags: list[str]) -> dict[str, list[float]]:
    """The area under the ROC curve of each method, for wrong labels and for foreign rows."""
    x, y, kinds = spoil(*rows, rng)
    path = WORK / "outliers.npz"
    np.savez(path, x=x, y=y)
    hsdiff("train", path, "-o", MODEL, "--force", "--quiet", *flags)
    some = np.concatenate(
        [rng.permutation(np.flatnonzero(kinds == kind))[:count] for kind, count in SCORED.items()]
    )
    np.savez(path, x=x[some], y=y[some])
    hsdiff("score", MODEL, path, "-o", SCORES, "--check-labels", "--force", "--quiet")
    density, p_value, gain = np.loadtxt(SCORES, delimiter=",", skiprows=1, usecols=(2, 3, 4)).T
    own, margin = cosines(x, y)
    methods = {
        "cosine to the class mean": own[some],
        "that less the best other class's": margin[some],
        "`p_value`": p_value,
        "`log_density`": density,
        "`label_gain`": gain,
    }
    pairs = [np.isin(kinds[some], (CLEAN, kind)) for kind in (WRONG_LABEL, FOREIGN)]
    return {
        name: [roc_auc_score(kinds[some][p] == CLEAN, v[p]) for p in pairs] for name, v in methods.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", default="800")
    args = parser.parse_args()
    print("| data | method | wrong labels | foreign rows |\n" + "| --- " * 4 + "|")
    for source in (fashion, faces):
        runs = []
        for seed in range(3):
            rng = np.random.default_rng(seed)
            runs.append(measure(source(rng), rng, ["--steps", args.steps, "--seed", str(seed)]))
        for method in runs[0]:
            cells = " | ".join(mean_and_spread([run[method][k] for run in runs], 3) for k in range(2))
            print(f"| {source.__name__} | {method} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
