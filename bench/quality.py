"""How good the samples are after a fixed time, with default settings. Name studies to run only those."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd

import ddpm
from common import FASHION, WORK, data_dir, hsdiff, images
from judge import Judge, frechet
from twosample import components, told_apart

MODEL, SAMPLES = WORK / "quality.safetensors", WORK / "quality.npz"
# One step of a vanishing size leaves the network at zero, which is the class Gaussian.
CLASS_GAUSSIAN = ("--steps", 1, "--learning-rate", 1e-30)


def generate(data: Path, per_class: int, *flags: object) -> tuple[np.ndarray, np.ndarray, float]:
    """Trains and samples; returns the samples, their labels and the seconds that sampling took."""
    _, seconds = hsdiff("train", data, "-o", MODEL, "--force", "--quiet", *flags)
    info = json.loads(hsdiff("inspect", MODEL, "--json")[0])
    print(f"  trained {info['steps']} steps in {seconds:.1f} s, kept step {info['kept']['step']}")
    return sample(per_class)


def sample(per_class: int, *flags: object) -> tuple[np.ndarray, np.ndarray, float]:
    _, seconds = hsdiff("sample", MODEL, "-o", SAMPLES, "--per-class", per_class, "-q", "--force", *flags)
    samples = np.load(SAMPLES)
    return samples["x"], samples["y"], seconds


def fashion() -> None:
    """Time to quality: 60 s of hsdiff against 600 s of a diffusers DDPM, on 1,000 samples of each."""
    judge, labels = Judge("fashion"), np.repeat(np.arange(10), 100)
    reference = judge.features(images("fashion", "test")[0])
    x, y, seconds = generate(FASHION / "train-images-idx3-ubyte.gz", 100, "--time", "60s")
    *plain, plain_seconds = sample(100, "--plain")
    weights, steps = ddpm.trained(600)
    start = time.perf_counter()
    ddpm.sample(weights, labels[: 2 * ddpm.BATCH])
    theirs = 2 * ddpm.BATCH / (time.perf_counter() - start)
    real = images("fashion", "train")
    for name, (rows, classes) in {
        "hsdiff, 60 s": (x, y),
        "hsdiff, 60 s, --plain": plain,
        f"DDPM, 600 s ({steps} steps)": (ddpm.samples(600, labels), labels),
        "real images": (real[0][: len(x)], real[1][: len(x)]),
    }.items():
        distance = frechet(reference, judge.features(rows))
        print(
            f"  {name}: Fréchet distance {distance:.1f}, in their class {judge.accuracy(rows, classes):.1%}"
        )
    for name, ours in {"hsdiff": len(x) / seconds, "--plain": len(x) / plain_seconds}.items():
        print(f"  images a second: {name} {ours:.0f}, DDPM {theirs:.1f}, ratio {ours / theirs:.0f}")


def mnist() -> None:
    """Five minutes on MNIST, read by the ONNX Model Zoo's classifier."""
    default = generate(data_dir() / "mnist" / "train-images-idx3-ubyte.gz", 300, "--time", "5m")
    session = onnxruntime.InferenceSession(data_dir() / "onnx" / "mnist-12.onnx")
    for name, (x, y, _) in {"default": default, "--plain": sample(300, "--plain")}.items():
        inputs = (x.reshape(-1, 1, 1, 28, 28) / 255).astype(np.float32)
        read = np.array([session.run(None, {"Input3": image})[0].argmax() for image in inputs])
        print(f"  {name}: read correctly {(read == y).mean():.1%} of {len(y)}")


def vectors() -> None:
    """The two-sample test on 64 principal components of Fashion-MNIST. Those of MNIST are too Gaussian."""
    train, held_out = components("fashion")
    for name, flags in {"class Gaussian": CLASS_GAUSSIAN, "hsdiff, 60 s": ("--time", "60s")}.items():
        generate(train, 300, *flags)
        print(f"  {name}: told apart {told_apart(SAMPLES, held_out):.1%}")


def small_sets() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    faces = np.load(data_dir() / "embeddings" / "faces128" / "faces.npz")
    sets = {"faces128": (faces["embeddings"], faces["labels"])}
    stems = [
        data_dir() / "embeddings" / "intents384" / f"extended_{s}" for s in ("train", "validation", "test")
    ]
    sets["intents384"] = (
        np.concatenate([np.load(f"{stem}_embeddings.npy") for stem in stems]),
        np.concatenate([pd.read_csv(f"{stem}.csv")["label"].to_numpy(str) for stem in stems]),
    )
    return sets


def small() -> None:
    """Small sets, where a network can memorise: hsdiff against the class Gaussian, on a fifth kept aside."""
    for name, (x, y) in small_sets().items():
        x = x / np.linalg.norm(x, axis=1, keepdims=True)
        x[:, x.std(0) < 1e-7] = 0  # or the trees would read the rounding error in MiniLM's dead coordinates
        aside = np.concatenate([np.flatnonzero(y == label)[2::5] for label in np.unique(y)])
        kept = np.setdiff1d(np.arange(len(x)), aside)
        train, test = WORK / "small-train.npz", WORK / "small-test.npz"
        np.savez(train, x=x[kept], y=y[kept])
        np.savez(test, x=x[aside], y=y[aside])
        print(f" {name}: real rows, nearest row {np.median((x[aside] @ x[kept].T).max(1)):.3f}")
        for label, flags in {"class Gaussian": CLASS_GAUSSIAN, "hsdiff, 30 s": ("--time", "30s")}.items():
            samples, classes, _ = generate(train, 3000 // len(np.unique(y)), *flags)
            alike = np.concatenate([samples[classes == c][: 4 * (y[aside] == c).sum()] for c in np.unique(y)])
            print(
                f"  {label}: told apart {told_apart(SAMPLES, test):.1%},",
                f"Fréchet distance {frechet(x[aside], alike):.4f},",
                f"nearest row {np.median((alike @ x[kept].T).max(1)):.3f}",
            )


STUDIES: dict[str, Callable[[], None]] = {f.__name__: f for f in (vectors, small, fashion, mnist)}

if __name__ == "__main__":
    for study in sys.argv[1:] or STUDIES:
        print(f"{study}: {STUDIES[study].__doc__}", flush=True)
        STUDIES[study]()
