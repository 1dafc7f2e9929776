"""Writes demo/fashion.png: the first 400 training images of each class in Debian's dataset-fashion-mnist."""

import numpy as np
from PIL import Image

from common import ROOT, images

PER_CLASS = 400

x, y = images("fashion", "train")
column = np.concatenate([x[y == label][:PER_CLASS] for label in range(10)]).reshape(-1, 28)
Image.fromarray(column).save(ROOT / "demo" / "fashion.png", optimize=True)
