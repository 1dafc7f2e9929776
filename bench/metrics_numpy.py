"""The figures of `hsdiff eval` in NumPy and scikit-learn: the oracle in float64, the peer in float32."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import svdvals
from scipy.stats import chi2_contingency
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.preprocessing import normalize

K = 5
KID_BLOCK = 1000
Distances = Callable[[np.ndarray, np.ndarray], Iterator[tuple[slice, np.ndarray]]]
"""Yields the squared distances between two sets, some rows at a time."""


class Rows:
    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, y

    def __getitem__(self, rows: np.ndarray | slice) -> "Rows":
        return Rows(self.x[rows], self.y[rows])

    def __len__(self) -> int:
        return len(self.x)


def split_mix(i: np.ndarray) -> np.ndarray:
    z = (i.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


def match(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of two shuffled sets, given by their labels, that have equal size or equal classes."""
    classes = np.union1d(a, b)
    counts = np.array([[np.sum(y == c) for c in classes] for y in (a, b)])
    common = counts.min(0)
    by_class = common.sum() >= 20 and chi2_contingency(counts, correction=False).pvalue < 1e-3
    others = 0 if by_class else min(len(a), len(b)) - common.sum()

    def take(y: np.ndarray) -> np.ndarray:
        rows = np.concatenate([np.flatnonzero(y == c)[:n] for c, n in zip(classes, common, strict=True)])
        return np.union1d(rows, np.setdiff1d(np.arange(len(y)), rows)[:others])

    return take(a), take(b)


def fit(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and a root of the covariance."""
    x = x.astype(np.float64)
    mean = x.mean(0)
    if len(x) <= x.shape[1]:
        return mean, (x - mean) / np.sqrt(len(x) - 1)
    values, vectors = np.linalg.eigh(np.cov(x, rowvar=False))
    return mean, (vectors * np.sqrt(values.clip(0))).T


def frechet(a: tuple[np.ndarray, np.ndarray], b: tuple[np.ndarray, np.ndarray]) -> float:
    traces = np.sum(a[1] ** 2) + np.sum(b[1] ** 2)
    return float(np.sum((a[0] - b[0]) ** 2) + traces - 2 * svdvals(a[1] @ b[1].T).sum())


def kid(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    blocks = -(-min(len(a), len(b)) // KID_BLOCK)
    n, m = (min(KID_BLOCK, len(x) // blocks) for x in (a, b))
    value = variance = 0.0
    for i in range(blocks):
        x, y = a[i * n : (i + 1) * n], b[i * m : (i + 1) * m]
        across = polynomial_kernel(x, y)
        for side, to_other in ((x, across.mean(1)), (y, across.mean(0))):
            within = polynomial_kernel(side)
            witness = (within.sum(1) - within.diagonal()) / (len(side) - 1) - to_other
            value += witness.mean()
            variance += 4 * witness.var(ddof=1) / len(side)
    return value / blocks, np.sqrt(variance) / blocks


def neighbours(x: np.ndarray, distances: Distances) -> tuple[np.ndarray, np.ndarray]:
    """Each row's squared distances to its nearest and its K-th nearest other row."""
    least = np.empty((len(x), K + 1), x.dtype)
    for rows, block in distances(x, x):
        block.partition(K, axis=1)
        least[rows] = np.sort(block[:, : K + 1], axis=1)
    return least[:, 1].clip(0), least[:, K].clip(0)


def gap(distance: np.ndarray, radius: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(distance <= 0, 0, np.sqrt(distance / radius))


class Spread:
    """How far some rows of a set extend over the real rows."""

    def __init__(self, x: np.ndarray, members: np.ndarray, real_rows: int, distances: Distances) -> None:
        self.member = np.isin(np.arange(len(x)), members)
        self.sibling, self.radius = np.zeros((2, len(x)), x.dtype)
        self.sibling[members], self.radius[members] = neighbours(x[members], distances)
        self.covered, self.recalled = np.zeros((2, real_rows), bool)

    def add(self, rows: slice, block: np.ndarray, inside: np.ndarray) -> None:
        own = slice(None) if self.member[rows].all() else self.member[rows]
        self.covered |= inside[own].any(0)
        self.recalled |= (block[own] <= self.radius[rows][own, None]).any(0)


class Real:
    """The real rows, with their balls, cones and Gaussians. Labels run from 0; each needs 20 rows."""

    def __init__(self, rows: Rows, distances: Distances) -> None:
        self.rows, self.distances = rows, distances
        self.radius = neighbours(rows.x, distances)[1]
        self.classes = [np.flatnonzero(rows.y == c) for c in range(rows.y.max() + 1)]
        self.fit, self.class_fits = fit(rows.x), [fit(rows.x[c]) for c in self.classes]
        axes, edges = [], []
        for members in self.classes:
            unit = normalize(rows.x[members].astype(np.float64))
            axes.append(unit.sum(0))
            angles = np.arccos(np.sum(unit * normalize(axes[-1] - unit), axis=1).clip(-1, 1))
            edges.append(np.quantile(angles, [0.2, 0.4, 0.6, 0.8, 1, 0.95], method="weibull"))
        self.axes, self.edges = normalize(np.array(axes)), np.array(edges)


class Scored:
    """A generated or held-out set, placed against the real rows."""

    def __init__(self, real: Real, rows: Rows, *members: np.ndarray) -> None:
        self.real, self.rows = real, rows
        self.spreads = [Spread(rows.x, some, len(real.rows), real.distances) for some in members]
        balls, distance, self.scale = np.empty((3, len(rows)))
        for part, block in real.distances(rows.x, real.rows.x):
            inside = block <= real.radius
            balls[part] = np.count_nonzero(inside, axis=1)
            nearest = block.argmin(1)
            distance[part], self.scale[part] = block[np.arange(len(block)), nearest], real.radius[nearest]
            for spread in self.spreads:
                spread.add(part, block, inside)
        self.gap = gap(distance, self.scale)

        wide = rows.x.astype(np.float64)
        length = np.linalg.norm(wide, axis=1)
        cosines = wide @ real.axes.T / length[:, None]
        cosine = cosines[np.arange(len(rows)), rows.y]
        beyond = np.arccos(cosine.clip(-1, 1))[:, None] > real.edges[rows.y]
        self.values = {
            "precision": balls > 0,
            "density": balls / K,
            "hcr": beyond[:, 4],
            "hcr95": beyond[:, 5],
            "hds": np.array([1, 0.75, 0.5, 0.25, 0, 0])[beyond[:, :5].sum(1)],
            "accuracy": cosines.argmax(1) == rows.y,
            "mean_cosine": cosine,
            "mean_length": length,
        }

    def sized(
        self, spread: Spread, rows: np.ndarray, label: int | None, threshold: float
    ) -> dict[str, float]:
        reals = slice(None) if label is None else self.real.classes[label]
        real_fit = self.real.fit if label is None else self.real.class_fits[label]
        members = rows[spread.member[rows]]
        return {
            "frechet": frechet(real_fit, fit(self.rows.x[rows])),
            "recall": spread.recalled[reals].mean(),
            "coverage": spread.covered[reals].mean(),
            "repeats": np.mean(gap(spread.sibling[members], self.scale[members]) <= threshold),
        }

    def scores(self, matched: np.ndarray, label: int | None, threshold: float) -> dict[str, float]:
        rows = slice(None) if label is None else self.rows.y == label
        reals = slice(None) if label is None else self.real.classes[label]
        scores = self.sized(self.spreads[0], matched, label, threshold)
        scores |= {key: values[rows].mean() for key, values in self.values.items()}
        scores["kid"], scores["kid_spread"] = kid(self.real.rows.x[reals], self.rows.x[rows])
        scores["cosine_spread"] = self.values["mean_cosine"][rows].std()
        scores["length_spread"] = self.values["mean_length"][rows].std()
        scores["copies"] = np.mean(self.gap[rows] <= threshold)
        return scores


def evaluate(real_rows: Rows, samples: Rows, held_out: Rows, distances: Distances) -> dict[str, object]:
    """Returns what `hsdiff eval --holdout --json` prints, less the verdict."""
    real_rows, samples, held_out = (
        rows[np.argsort(split_mix((shuffle << 32) + np.arange(len(rows))))]
        for shuffle, rows in enumerate((real_rows, samples, held_out))
    )
    real = Real(real_rows, distances)
    matched = dict(zip(("generated", "holdout"), match(samples.y, held_out.y), strict=True))
    everything = np.arange(len(samples))
    is_cut = len(matched["generated"]) < len(samples)
    sets = {
        "generated": Scored(real, samples, matched["generated"], *[everything] * is_cut),
        "holdout": Scored(real, held_out, matched["holdout"]),
    }
    gaps = np.sort(sets["holdout"].gap[sets["holdout"].gap > 0.01])
    threshold = min(0.5, np.nextafter(gaps[len(gaps) // 100], 0))

    classes = []
    for label in range(len(real.classes)):
        rows = {name: np.flatnonzero(scored.rows.y == label) for name, scored in sets.items()}
        size = min(map(len, rows.values()))
        classes.append({name: sets[name].scores(rows[name][:size], label, threshold) for name in sets})
    overall = {name: sets[name].scores(matched[name], None, threshold) for name in sets}
    for name, scores in overall.items():
        scores |= {key: np.mean([c[name][key] for c in classes]) for key in ("hcr", "hcr95", "hds")}
    generated = sets["generated"]
    all_rows = generated.sized(generated.spreads[-1], everything, None, threshold)
    return {**overall, "all_rows": all_rows, "classes": classes}
