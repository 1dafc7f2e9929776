"""Writes the report's coastlines from land-110m.json of the npm package world-atlas 2.0.2.

That file is Natural Earth's 1:110m land, version 4.1.0, which is in the public domain (naturalearthdata.com).
Usage: python coastlines.py PATH/land-110m.json
"""

import json
import sys
from pathlib import Path

import numpy as np

from common import ROOT


def main() -> None:
    topology = json.loads(Path(sys.argv[1]).read_text())
    transform = topology["transform"]
    arcs = [np.cumsum(arc, axis=0) * transform["scale"] + transform["translate"] for arc in topology["arcs"]]
    rings = []
    for polygon in topology["objects"]["land"]["geometries"][0]["arcs"]:
        for indices in polygon:
            ring = np.concatenate([arcs[i] if i >= 0 else arcs[~i][::-1] for i in indices])
            ring[:, 0] = np.unwrap(ring[:, 0], period=360)
            if abs(ring[0, 0] - ring[-1, 0]) > 180:  # Antarctica goes round the pole
                ring = np.vstack([ring, [ring[-1, 0], -90], [ring[0, 0], -90]])
            steps = np.diff(np.round(ring * 10).astype(int), axis=0, prepend=0)
            rings.append(steps[steps.any(axis=1)].ravel().tolist())
    out = ROOT / "internal" / "report" / "assets" / "coastlines.json"
    out.write_text(json.dumps(rings, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
