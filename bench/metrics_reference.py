"""Writes metrics/testdata/reference.json: every figure in float64, on inputs that the Go test rebuilds."""

import json
from collections.abc import Iterator

import numpy as np
from scipy.linalg import sqrtm
from scipy.spatial.distance import cdist

from common import ROOT
from metrics_numpy import Rows, evaluate, fit, frechet, split_mix

# Rows of the real, generated and held-out sets. With skew, the samples favour the first class.
CASES: dict[str, dict[str, int]] = {
    "two blocks": {"dim": 24, "real": 1500, "generated": 1300, "holdout": 1100, "offset": 0, "skew": 0},
    "few rows": {"dim": 200, "real": 120, "generated": 60, "holdout": 60, "offset": 0, "skew": 0},
    "far from zero": {"dim": 37, "real": 600, "generated": 200, "holdout": 300, "offset": 9, "skew": 0},
    "other shares": {"dim": 3, "real": 900, "generated": 700, "holdout": 400, "offset": 0, "skew": 1},
}
CLASSES = 3


def uniform(stream: int, rows: int, dim: int) -> np.ndarray:
    bits = split_mix((stream + 7 << 32) + np.arange(rows * dim)) >> np.uint64(40)
    return (bits / 2**24 - 0.5).reshape(rows, dim)


def build(case: dict[str, int]) -> list[Rows]:
    centres, sets = uniform(0, CLASSES, case["dim"]), []
    for stream, name in enumerate(("real", "generated", "holdout"), 1):
        is_samples = name == "generated"
        y = np.arange(case[name]) % (CLASSES + case["skew"] * is_samples) % CLASSES
        noise = uniform(stream, case[name], case["dim"]) * (0.875 if is_samples else 1)
        x = (centres[y] + noise + case["offset"]).astype(np.float32)
        sets.append(Rows(x.astype(np.float64), y))
    sets[0].x[3:12] = sets[0].x[0]  # a row repeated more often than a ball has neighbours
    sets[1].x[:20] = sets[0].x[:20]  # copies
    return sets


def exact(a: np.ndarray, b: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    yield slice(None), cdist(a, b, "sqeuclidean")


def check_frechet(a: np.ndarray, b: np.ndarray) -> None:
    """Holds the oracle to the textbook formula, where the covariances have full rank."""
    first, second = np.cov(a, rowvar=False), np.cov(b, rowvar=False)
    textbook = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(
        first + second - 2 * sqrtm(first @ second).real
    )
    np.testing.assert_allclose(frechet(fit(a), fit(b)), textbook, rtol=1e-9)


def main() -> None:
    lines = []
    for name, case in CASES.items():
        real, generated, holdout = build(case)
        if len(generated) > case["dim"]:
            check_frechet(real.x, generated.x)
        lines.append(json.dumps({"name": name, **case, "want": evaluate(real, generated, holdout, exact)}))
    (ROOT / "metrics" / "testdata" / "reference.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
