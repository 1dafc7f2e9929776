"""Writes the reference values in vmf/testdata, by 50-digit quadrature that uses no Bessel function."""

import csv
import math
import random
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from mpmath import mp
from mpmath.calculus.quadrature import GaussLegendre

from common import ROOT

Real = Any  # mpmath's mpf, which has no type stubs

mp.dps = 50
RULE = GaussLegendre(mp).calc_nodes(4, mp.prec)


def nodes(edges: list[Real]) -> Iterator[tuple[Real, Real]]:
    """The nodes and weights of a 24-point rule on each panel."""
    for lo, hi in pairwise(edges):
        for x, w in RULE:
            yield (lo + hi) / 2 + x * (hi - lo) / 2, w * (hi - lo) / 2


class AngleLaw:
    """The law of the angle to the mean, whose density is proportional to exp(κ (cos θ − 1)) sin^(d−2) θ."""

    def __init__(self, d: int, kappa: float) -> None:
        self.d, self.kappa = d, mp.mpf(kappa)
        half = mp.mpf(d - 2) / 2
        self.mode = mp.acos(self.kappa / (half + mp.hypot(half, self.kappa)))
        self.width = 1 / mp.sqrt(mp.hypot(d, self.kappa))
        self.masses = self.between(0, mp.pi)
        self.total = mp.fsum(m for _, m in self.masses)

    def density(self, theta: Real) -> Real:
        return mp.exp(self.kappa * (mp.cos(theta) - 1)) * mp.sin(theta) ** (self.d - 2)

    def between(self, lo: Real, hi: Real) -> list[tuple[Real, Real]]:
        """Angles and their masses, on panels that widen away from the highest point."""
        peak = min(max(self.mode, lo), hi)
        reach = [self.width * 1.5**k for k in range(-12, 10)]
        edges = {lo, hi, peak} | {x for r in reach for x in (peak - r, peak + r) if lo < x < hi}
        return [(x, w * self.density(x)) for x, w in nodes(sorted(edges))]

    def log_cone_mass(self, radius: Real) -> Real:
        inside = mp.fsum(m for _, m in self.between(0, radius)) / self.total
        if inside < 0.5:
            return mp.log(inside)
        return mp.log1p(-mp.fsum(m for _, m in self.between(radius, mp.pi)) / self.total)

    def log_mass_off_axis(self, offset: Real, radius: Real) -> Real:
        """Adds up the share of each ring around the mean that lies in a cone at angle offset to it."""
        lo, hi = abs(offset - radius), min(offset + radius, 2 * mp.pi - offset - radius)
        mass = mp.fsum(m for _, m in self.between(0, lo)) if offset < radius else 0
        if offset + radius > mp.pi:
            mass += mp.fsum(m for _, m in self.between(hi, mp.pi))
        shape = mp.mpf(self.d - 2) / 2
        # The substitution removes the square-root behaviour of the share at both ends.
        for s, w in nodes(mp.linspace(0, mp.pi, 25)):
            theta = (lo + hi) / 2 - (hi - lo) / 2 * mp.cos(s)
            cos = (mp.cos(radius) - mp.cos(theta) * mp.cos(offset)) / (mp.sin(theta) * mp.sin(offset))
            share = mp.betainc(shape, shape, 0, (1 - cos) / 2, regularized=True) if self.d > 2 else 0.5
            mass += w * (hi - lo) / 2 * mp.sin(s) * self.density(theta) * share
        return mp.log(mass / self.total)


def scattered_row(d: int, kappa: float, widths_from_mode: float) -> dict[str, Real]:
    law = AngleLaw(d, kappa)
    gap = mp.fsum(m * (1 - mp.cos(x)) for x, m in law.masses) / law.total
    ring_area = 2 * mp.pi ** (mp.mpf(d - 1) / 2) / mp.gamma(mp.mpf(d - 1) / 2)
    log_peak = -mp.log(law.total * ring_area)
    radius = float(min(max(law.mode + widths_from_mode * law.width, law.width / 10), 3.1))
    return {
        "d": d,
        "kappa": kappa,
        "log_normalizer": log_peak - kappa,
        "mean_cosine": 1 - gap,
        "one_minus_mean_cosine": gap,
        "variance": mp.fsum(m * (1 - mp.cos(x) - gap) ** 2 for x, m in law.masses) / law.total,
        "entropy": kappa * gap - log_peak,
        "cone_radius": radius,
        "log_cone_mass": law.log_cone_mass(mp.mpf(radius)),
    }


def scattered() -> list[dict[str, Real]]:
    """Corners of the domain, random points all over it, and more where the Go code changes method."""
    rng = random.Random(1)

    def log_uniform(lo: float, hi: float) -> float:
        return float(f"{math.exp(rng.uniform(math.log(lo), math.log(hi))):.6g}")

    points = [(d, kappa) for d in (2, 3, 768, 50_000) for kappa in (1e-8, 1e-4, 5e4, 1e9)]
    points += [(round(log_uniform(2, 50_000)), log_uniform(1e-8, 1e9)) for _ in range(80)]
    points += [(d := round(log_uniform(2, 50_000)), log_uniform(d / 10, d * 30)) for _ in range(80)]
    for d in (2, 3, 4, 5, 9, 16, 33, 50, 60, 61):
        switch = math.sqrt(30**2 - (d / 2 - 1) ** 2)
        points += [(d, round(switch * factor, 4)) for factor in (0.7, 0.999, 1.001, 1.3)]
    points += [(62, 1e-3), (62, 5.0)]
    return [scattered_row(d, kappa, rng.uniform(-8, 8)) for d, kappa in points]


def off_axis() -> list[dict[str, Real]]:
    """Cones that hold the mean, miss it or reach round to its opposite; and a two-class hemisphere."""
    cones = [(0.3, 0.8), (1.2, 0.5), (2.6, 1.4), (0.6 * math.pi, math.pi / 2)]
    laws = [(2, 3.0), (2, 200.0), (3, 20.0), (4, 0.5), (16, 60.0), (128, 300.0), (512, 723.0)]
    return [
        {
            "d": d,
            "kappa": kappa,
            "offset": offset,
            "cone_radius": radius,
            "log_cone_mass": AngleLaw(d, kappa).log_mass_off_axis(mp.mpf(offset), mp.mpf(radius)),
        }
        for d, kappa in laws
        for offset, radius in cones
    ]


def write(name: str, rows: list[dict[str, Real]]) -> None:
    with (ROOT / "vmf" / "testdata" / name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(rows[0])
        writer.writerows([v if isinstance(v, int) else float(v) for v in row.values()] for row in rows)


if __name__ == "__main__":
    write("scattered.csv", scattered())
    write("off_axis.csv", off_axis())
