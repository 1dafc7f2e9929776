"""The two-sample test, and the real vectors that it is run on."""

from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

from common import WORK, images

ROWS = 3000


def components(name: str = "mnist", dim: int = 64, rows: int = 20_000) -> tuple[Path, Path]:
    """Unit-length principal components of an image set, as training and held-out .npz files."""
    paths = WORK / f"{name}{dim}-{rows}-train.npz", WORK / f"{name}{dim}-{rows}-heldout.npz"
    if not all(path.exists() for path in paths):
        x, y = images(name, "train")
        order = np.random.default_rng(0).permutation(len(x))
        x, y = x.reshape(len(x), -1)[order].astype(np.float32), y[order]
        x -= x[:rows].mean(0)
        x = x @ np.linalg.eigh(x[:rows].T @ x[:rows])[1][:, : -dim - 1 : -1]
        x /= np.linalg.norm(x, axis=1, keepdims=True)
        np.savez(paths[0], x=x[:rows], y=y[:rows])
        np.savez(paths[1], x=x[rows : rows + 10_000], y=y[rows : rows + 10_000])
    return paths


def told_apart(generated: Path, held_out: Path) -> float:
    """How often boosted trees tell up to 3,000 rows of each file apart, with equal class counts."""
    ours, real = np.load(generated), np.load(held_out)
    classes, rng = np.unique(real["y"]), np.random.default_rng(0)
    sides: tuple[list[np.ndarray], list[np.ndarray]] = ([], [])
    for label in classes:
        groups = [data["x"][data["y"] == label] for data in (ours, real)]
        count = min(ROWS // len(classes), *map(len, groups))
        for side, group in zip(sides, groups, strict=True):
            side.append(rng.permutation(group)[:count])
    x = np.concatenate(sides[0] + sides[1])
    is_real = np.arange(len(x)) >= len(x) // 2
    folds = StratifiedKFold(2, shuffle=True, random_state=0)
    classifier = HistGradientBoostingClassifier(max_iter=60, random_state=0)
    return float(cross_val_score(classifier, x, is_real, cv=folds).mean())
