"""Measures the feature extractors: the default's accuracy, and ONNX models against ONNX Runtime.

`agreement` and `speed` need the models that export_onnx.py writes.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from PIL import Image

from common import ROOT, WORK, data_dir, hsdiff, images

INPUT, OUTPUT, DRIVER = WORK / "extractor-in.npz", WORK / "extractor-out.npz", WORK / "extractors"


class Case(NamedTuple):
    path: Path
    side: int
    mean: float
    std: float
    flags: str
    timed_images: int
    channels: int = 3


def cases() -> list[Case]:
    exported, shared = WORK / "onnx", data_dir() / "onnx"
    return [
        Case(exported / "iresnet50.onnx", 112, 127.5, 127.5, "--onnx-preset arcface", 60),
        Case(exported / "inception.onnx", 299, 127.5, 127.5, "--onnx-preset inception", 24),
        Case(exported / "mobilenet3.onnx", 224, 0, 255, "", 40),
        Case(shared / "SqueezeNet_fp16.onnx", 224, 0, 1, "--onnx-std 1 --onnx-order bgr", 60),
        Case(shared / "mnist-12.onnx", 28, 0, 255, "", 5000, channels=1),
    ]


def pictures(case: Case, count: int) -> np.ndarray:
    return images("mnist" if case.channels == 1 else "cifar", "test")[0][:count]


def prepared(case: Case, pixels: np.ndarray, session: onnxruntime.InferenceSession) -> np.ndarray:
    """What the model is fed, worked out with Pillow."""
    planes = pixels.transpose(0, 3, 1, 2).astype(np.float32)[:, :: -1 if "bgr" in case.flags else 1]
    size, bilinear = (case.side, case.side), Image.Resampling.BILINEAR
    resized = np.array([[Image.fromarray(plane).resize(size, bilinear) for plane in x] for x in planes])
    half = session.get_inputs()[0].type == "tensor(float16)"
    return ((resized - case.mean) / case.std).astype(np.float16 if half else np.float32)


def open_session(case: Case) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(case.path, options)


def run(session: onnxruntime.InferenceSession, x: np.ndarray, batch: int = 1) -> np.ndarray:
    name = session.get_inputs()[0].name
    parts = [session.run(None, {name: x[i : i + batch]})[0] for i in range(0, len(x), batch)]
    return np.concatenate(parts).reshape(len(x), -1).astype(np.float64)


def unit(x: np.ndarray) -> np.ndarray:
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def agreement(case: Case) -> None:
    pixels, session = pictures(case, 5), open_session(case)
    np.savez(INPUT, x=pixels)
    hsdiff(
        "embed", INPUT, "-o", OUTPUT, "--extractor", case.path, *case.flags.split(), "--raw", "--force", "-q"
    )
    got, want = np.load(OUTPUT)["x"], run(session, prepared(case, pixels, session))
    print(
        f"{case.path.name}: largest difference {abs(unit(got) - unit(want)).max():.1e} in unit vectors, and "
        f"{abs(got - want).max():.1e} in raw features of up to {abs(want).max():.2g}, "
        f"which differ between images by {np.ptp(want, axis=0).max():.2g}"
    )


def speed(case: Case, rounds: int) -> None:
    """ONNX Runtime gets its better batch size and images that are ready; our time includes resizing them."""
    pixels = pictures(case, case.timed_images)
    np.savez(INPUT, x=pixels)
    start = time.perf_counter()
    session = open_session(case)
    opening = time.perf_counter() - start
    x = prepared(case, pixels, session)
    ours, peer = [], []
    for _ in range(rounds):
        ours.append(list(map(float, subprocess.check_output([DRIVER, case.path, INPUT]).split())))
        for batch in (1,) if session.get_inputs()[0].shape[0] == 1 else (1, 12):
            run(session, x[:batch], batch)
            start = time.perf_counter()
            run(session, x, batch)
            peer.append((time.perf_counter() - start) / len(x))
    first, each = np.min(ours, axis=0)
    print(
        f"{case.path.name}: hsdiff {1e3 * each:.3g} ms an image, ONNX Runtime {1e3 * min(peer):.3g} ms, "
        f"ratio {min(peer) / each:.2f}; our first batch at {first:.2f} s, its session at {opening:.2f} s"
    )


def accuracy(name: str) -> None:
    """Trains with an empty cache, and gives each test image the class of the nearest axis."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = os.environ["HOME"] = folder
        saved, found = Path(folder) / "cnn.safetensors", []
        for split, flag in (("train", "--save-extractor"), ("test", "--extractor")):
            x, y = images(name, split)
            np.savez(INPUT, x=x, y=y)
            _, seconds = hsdiff("embed", INPUT, "-o", OUTPUT, flag, saved, "--force", "-q")
            found.append((np.load(OUTPUT)["x"], y, seconds))
    (train, labels, seconds), (test, truth, _) = found
    axes = unit(np.array([train[labels == label].mean(0) for label in range(labels.max() + 1)]))
    right = ((test @ axes.T).argmax(1) == truth).mean()
    print(f"{name}: test accuracy {right:.2%}; {seconds:.1f} s to train and embed {len(train)} images")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["accuracy", "agreement", "speed"])
    parser.add_argument("--only", default="", help="a part of the name of the data sets or models to run")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    if args.measure == "accuracy":
        for name in ("mnist", "fashion", "cifar"):
            if args.only in name:
                accuracy(name)
        return
    if args.measure == "speed":
        subprocess.run(["go", "build", "-o", DRIVER, "./bench/cmd/extractors"], cwd=ROOT, check=True)
    for case in cases():
        if args.only in case.path.name:
            speed(case, args.rounds) if args.measure == "speed" else agreement(case)


if __name__ == "__main__":
    main()
