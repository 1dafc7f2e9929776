"""The paper's recognition experiment: ArcFace is trained on invented people, and tested on real ones.

python identities.py                 # both data sets, three seeds
python identities.py --data faces128

Each seed splits the real people anew. Nothing that is trained sees the test people. Every recogniser has
the same network, steps and augmentation, and both generators the same steps.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageOps
from sklearn.metrics import roc_curve
from torch import nn

from common import WORK, data_dir, hsdiff, mean_and_spread

Rows = tuple[np.ndarray, np.ndarray]
Recogniser = Callable[[np.ndarray], np.ndarray]

SIDE = 32
FEATURES = 128
MARGIN, SHARPNESS = 0.3, 16
PROCESSES = {"Invented, our process": [], "Invented, `--process gaussian`": ["--process", "gaussian"]}
FIGURES = ("consistency", "separation", "nearest_real")


def faces128() -> Rows:
    file = np.load(data_dir() / "embeddings" / "faces128" / "faces.npz")
    return file["embeddings"], np.unique(file["labels"], return_inverse=True)[1]


def orl() -> Rows:
    paths = sorted((data_dir() / "orl_faces").glob("s*/*.pgm"))
    pictures = [ImageOps.fit(Image.open(path), (SIDE, SIDE), Image.Resampling.LANCZOS) for path in paths]
    return np.stack(pictures)[..., None], np.array([int(path.parent.name[1:]) - 1 for path in paths])


class Study(NamedTuple):
    load: Callable[[], Rows]
    test_people: int
    invented: int
    per_class: int
    train_flags: list[str]
    steps: int
    batch: int


STUDIES = {
    "faces128": Study(faces128, 118, 1000, 20, ["--steps", "500"], 600, 256),
    "orl": Study(orl, 15, 200, 8, ["--steps", "600", "--condition", "embedding"], 500, 64),
}


def gaussian_people(real: Rows, study: Study, rng: np.random.Generator) -> Rows:
    """The cheap method: one Gaussian for the people's means, and one for the rows around those."""
    x, y = real[0].reshape(len(real[0]), -1).astype(np.float64), real[1]
    means = np.stack([x[y == person].mean(0) for person in range(y.max() + 1)])
    between = (means - means.mean(0)) / np.sqrt(len(means) - 1)
    within = (x - means[y]) / np.sqrt(len(x) - len(means))
    labels = np.repeat(np.arange(study.invented), study.per_class)
    centres = means.mean(0) + rng.standard_normal((study.invented, len(between))) @ between
    rows = centres[labels] + rng.standard_normal((len(labels), len(within))) @ within
    if real[0].ndim == 2:
        return unit(rows), labels
    return rows.clip(0, 255).round().reshape(-1, *real[0].shape[1:]), labels


def unit(rows: np.ndarray) -> np.ndarray:
    rows = rows.reshape(len(rows), -1)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def as_input(x: np.ndarray) -> torch.Tensor:
    rows = torch.from_numpy(x).float()
    return rows * x.shape[1] ** 0.5 if x.ndim == 2 else rows.permute(0, 3, 1, 2) / 64 - 2


def network(x: np.ndarray) -> nn.Module:
    if x.ndim == 2:
        return nn.Sequential(nn.Linear(x.shape[1], 256), nn.SiLU(), nn.Linear(256, FEATURES))
    layers: list[nn.Module] = []
    for inputs, outputs in (1, 16), (16, 32), (32, 64):
        layers += [
            nn.Conv2d(inputs, outputs, 3, padding=1),
            nn.MaxPool2d(2),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
        ]
    net = nn.Sequential(*layers, nn.Flatten(), nn.Linear(64 * (SIDE // 8) ** 2, FEATURES))
    return net.to(memory_format=torch.channels_last)


def jitter(batch: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Mirrors images, and moves them by up to two pixels."""
    if batch.ndim == 2:
        return batch
    padded = nn.functional.pad(batch, (2, 2, 2, 2), mode="replicate")
    moves = zip(padded, *rng.integers(5, size=(2, len(batch))), rng.integers(2, size=len(batch)), strict=True)
    return torch.stack(
        [
            (x.flip(2) if mirror else x)[:, top : top + SIDE, left : left + SIDE]
            for x, top, left, mirror in moves
        ]
    )


def arcface(data: Rows, study: Study, seed: int) -> Recogniser:
    torch.manual_seed(seed)
    rng, net = np.random.default_rng(seed), network(data[0])
    x, y = as_input(data[0]), torch.from_numpy(np.unique(data[1], return_inverse=True)[1])
    axes = nn.Parameter(0.01 * torch.randn(int(y.max()) + 1, FEATURES))
    optimiser = torch.optim.AdamW([*net.parameters(), axes], weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=study.steps)
    for rows in rng.integers(len(x), size=(study.steps, study.batch)):
        cosines = nn.functional.normalize(net(jitter(x[rows], rng))) @ nn.functional.normalize(axes).T
        own = y[rows, None]
        widened = (cosines.gather(1, own).clamp(-0.999, 0.999).acos() + MARGIN).cos()
        optimiser.zero_grad()
        nn.functional.cross_entropy(SHARPNESS * cosines.scatter(1, own, widened), y[rows]).backward()
        optimiser.step()
        schedule.step()
    net.eval()
    return lambda rows: net(as_input(rows)).detach().numpy()


def recognise(features: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """In percent: rank-1 accuracy with one enrolled row of each person, and the equal error rate."""
    cosines, rng, hits = unit(features) @ unit(features).T, np.random.default_rng(0), []
    members = [np.flatnonzero(y == person) for person in np.unique(y)]
    for _ in range(200):
        enrolled = np.array([rng.choice(rows) for rows in members])
        probes = np.setdiff1d(np.arange(len(y)), enrolled)
        hits.append(np.mean(y[enrolled[cosines[np.ix_(probes, enrolled)].argmax(1)]] == y[probes]))
    pairs = np.triu_indices(len(y), 1)
    accepted, recognised, _ = roc_curve((y[:, None] == y)[pairs], cosines[pairs], drop_intermediate=False)
    return 100 * float(np.mean(hits)), 100 * float(accepted[np.abs(accepted + recognised - 1).argmin()])


def invent(train: Path, flags: list[str], study: Study, seed: int) -> Path:
    stem = f"{train.stem}-{flags[-1] if flags else 'ours'}"
    model, samples = WORK / f"{stem}.safetensors", WORK / f"{stem}.npz"
    common = ["--seed", seed, "--force", "--quiet"]
    hsdiff("train", train, "-o", model, *study.train_flags, *flags, *common)
    hsdiff(
        "sample",
        model,
        "-o",
        samples,
        "--new-classes",
        study.invented,
        "--per-class",
        study.per_class,
        *common,
    )
    return samples


def run(name: str, seed: int) -> dict[str, list[float]]:
    """Returns the two recognition figures of each way to train, and eval's three of each set of people."""
    study, rng = STUDIES[name], np.random.default_rng(seed)
    x, y = study.load()
    tested = np.isin(y, rng.permutation(y.max() + 1)[: study.test_people])
    real = x[~tested], np.unique(y[~tested], return_inverse=True)[1]
    train, test, cheap = (WORK / f"identities-{name}-{seed}{part}.npz" for part in ("", "-test", "-cheap"))
    np.savez(train, x=real[0], y=real[1])
    np.savez(test, x=x[tested], y=real[1].max() + 1 + y[tested])
    rows, labels = gaussian_people(real, study, rng)
    np.savez(cheap, x=rows.astype(x.dtype), y=real[1].max() + 1 + labels)

    files = {title: invent(train, flags, study, seed) for title, flags in PROCESSES.items()}
    files["Invented, two Gaussians"] = cheap
    results = {}
    for title, path in files.items():
        file = np.load(path)
        scored = json.loads(hsdiff("eval", train, path, "--holdout", test, "--json", "--quiet")[0])[
            "invented"
        ]
        features = arcface((file["x"], file["y"]), study, seed)(x[tested])
        results[title] = [*recognise(features, y[tested]), *(scored["generated"][key] for key in FIGURES)]
    features = arcface(real, study, seed)(x[tested])
    results["The real people"] = [*recognise(features, y[tested]), *(scored["real"][key] for key in FIGURES)]
    results["No training: centred rows"] = list(recognise(x[tested] - real[0].mean(0), y[tested]))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    args = parser.parse_args()
    for name in args.data:
        results = defaultdict(list)
        for seed in args.seeds:
            for title, figures in run(name, seed).items():
                results[title].append(figures)
        print(
            f"\n| {name}: trained on | Rank-1, % | Equal error, % | Consistency | Separation | Nearest real |"
        )
        print("| --- " * 6 + "|")
        for title, runs in results.items():
            cells = [
                mean_and_spread(column, 1 if i < 2 else 2) for i, column in enumerate(zip(*runs, strict=True))
            ]
            print("| " + " | ".join([title, *cells, *[""] * (5 - len(cells))]) + " |", flush=True)


if __name__ == "__main__":
    main()
