"""Does `hsdiff augment` help a classifier more than the cheap methods do? Long-tailed and ten-shot real sets.

python augment.py                                   # the table of docs/results.md
python augment.py --explore -- --difficulty 0.5:1   # try flags of augment, without touching the test rows

Every arm trains the same classifier and tunes it over the same grid, on the same validation rows. The arms
that add rows all fill the classes to one count. The test rows are the same for all seeds.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, pairwise_distances

from common import WORK, data_dir, hsdiff, images, mean_and_spread

IMBALANCE, SHOTS, LEAST_PER_CLASS = 100, 10, 200
EXPLORING_SEEDS = 100  # exploring starts at this seed, so it shares no split with the table
GENERATOR_STEPS, MANY_IMAGES_STEPS = 200, 1000
SMOTE_NEIGHBOURS = 5
INVERSE_PENALTIES = [0.01, 0.1, 1, 10, 100, 1000]
CNN_RATES, CNN_STEPS, CNN_BATCH = [2e-3, 8e-3], 300, 64


class Rows(NamedTuple):
    x: np.ndarray
    y: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.x[rows], self.y[rows])


def joined(*parts: Rows) -> Rows:
    return Rows(np.concatenate([part.x for part in parts]), np.concatenate([part.y for part in parts]))


class Source(NamedTuple):
    pool: Rows
    test: Rows
    validation_rows: int  # of each class
    head_rows: int


def intents() -> Source:
    """Voice commands. Only the catch-all class can be the head: the others have 25 rows to give."""

    def split(name: str) -> Rows:
        stem = data_dir() / "embeddings" / "intents384" / f"extended_{name}"
        labels = pd.read_csv(f"{stem}.csv")["label"].to_numpy(str)
        return Rows(np.load(f"{stem}_embeddings.npy"), np.unique(labels, return_inverse=True)[1])

    return Source(split("train"), joined(split("validation"), split("test")), 10, 200)


def news() -> Source:
    table = pd.read_parquet(data_dir() / "embeddings" / "news1024" / "embeddings.parquet")
    table = table[table["embedding"].map(len) > 1]
    rows = Rows(
        np.stack(table["embedding"]).astype(np.float32), np.unique(table["label"], return_inverse=True)[1]
    )
    order = np.random.default_rng(0).permutation(len(rows.y))
    return Source(rows.take(order[400:]), rows.take(order[:400]), 60, 400)


def fashion() -> Source:
    return Source(Rows(*images("fashion", "train")), Rows(*images("fashion", "test")), 200, 500)


SOURCES = {source.__name__: cache(source) for source in (intents, news, fashion)}


def draw_task(source: Source, shape: str, seed: int) -> tuple[Rows, Rows]:
    """Training and validation rows. The seed also decides which classes are rare."""
    rng = np.random.default_rng(seed)
    members = [rng.permutation(np.flatnonzero(source.pool.y == label)) for label in np.unique(source.pool.y)]
    validation = np.concatenate([rows[: source.validation_rows] for rows in members])
    members = [members[label][source.validation_rows :] for label in rng.permutation(len(members))]
    members.sort(key=lambda rows: len(rows) < source.head_rows)
    counts = np.geomspace(source.head_rows, source.head_rows / IMBALANCE, len(members)).round().astype(int)
    if shape == "ten-shot":
        counts[:] = SHOTS
    training = np.concatenate([rows[:count] for rows, count in zip(members, counts, strict=True)])
    return source.pool.take(training), source.pool.take(validation)


def smote(x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Chawla et al. 2002: a random point between a row and one of its nearest neighbours in the class."""
    neighbours = pairwise_distances(x).argsort(1)[:, 1 : SMOTE_NEIGHBOURS + 1]
    rows = rng.integers(len(x), size=count)
    others = neighbours[rows, rng.integers(neighbours.shape[1], size=count)]
    return x[rows] + rng.random((count, 1)) * (x[others] - x[rows])


def unit(x: np.ndarray) -> np.ndarray:
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


def perturb(x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Turns rows in random directions, by a random angle that leaves them inside their class's cone."""
    directions = unit(x)
    axis = unit(directions.sum(0))
    least_cosine = (directions * unit(directions.sum(0) - directions)).sum(1).min()
    rows = rng.integers(len(x), size=count)
    start, noise = directions[rows], rng.standard_normal((count, x.shape[1]))
    tangent = unit(noise - (noise * start).sum(1, keepdims=True) * start)
    angle = rng.random((count, 1)) * np.arccos(least_cosine)
    while (
        outside := (turned := np.cos(angle) * start + np.sin(angle) * tangent) @ axis < least_cosine
    ).any():
        angle[outside] *= 0.8
    return turned * np.linalg.norm(x[rows], axis=1, keepdims=True)


Sampler = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]


def filled(train: Rows, per_class: int, sampler: Sampler, seed: int) -> Rows:
    """Brings each class up to a count. Images are centred on their mean grey first, as in hsdiff."""
    rng, is_images = np.random.default_rng(seed), train.x.ndim > 2
    centre = train.x.mean() if is_images else 0.0
    flat, parts = train.x.reshape(len(train.x), -1).astype(float) - centre, [train]
    for label, count in enumerate(per_class - np.bincount(train.y)):
        x = sampler(flat[train.y == label], count, rng) + centre
        x = (x.clip(0, 255).round() if is_images else x).astype(train.x.dtype)
        parts.append(Rows(x.reshape(count, *train.x.shape[1:]), np.full(count, label)))
    return joined(*parts)


def augmented(train: Rows, flags: list[object]) -> Rows:
    given, written = WORK / "augment-in.npz", WORK / "augment-out.npz"
    np.savez(given, x=train.x, y=train.y)
    hsdiff("augment", given, "-o", written, "--force", "--quiet", *flags)
    with np.load(written) as out:
        return Rows(out["x"], out["y"])


Predictor = Callable[[np.ndarray], np.ndarray]


def logistic_regressions(train: Rows, weighted: bool, _: int) -> Iterator[Predictor]:
    centre = train.x.mean(0)
    scale = np.sqrt(train.x.var(0).sum())
    model = LogisticRegression(class_weight="balanced" if weighted else None, max_iter=300, warm_start=True)
    for model.C in INVERSE_PENALTIES:
        model.fit((train.x - centre) / scale, train.y)
        yield lambda x: model.predict((x - centre) / scale)


def cnns(train: Rows, weighted: bool, seed: int) -> Iterator[Predictor]:
    """Class weights act through the draw of each batch, so that every batch has the rare classes."""
    import torch
    from torch import nn

    from judge import as_input

    def stage(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 3, stride, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]

    chances = 1 / np.bincount(train.y)[train.y] if weighted else np.ones(len(train.y))
    batches = np.random.default_rng(seed).choice(
        len(chances), (CNN_STEPS, CNN_BATCH), p=chances / chances.sum()
    )
    for rate in CNN_RATES:
        torch.manual_seed(seed)
        head = [nn.Flatten(), nn.Dropout(0.3), nn.LazyLinear(int(train.y.max()) + 1)]
        net = nn.Sequential(*stage(train.x.shape[3], 16, 2), *stage(16, 32, 2), *head)
        net(as_input(train.x[:2]))
        optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=CNN_STEPS)
        for rows in batches:
            optimiser.zero_grad()
            nn.functional.cross_entropy(
                net(as_input(train.x[rows])), torch.from_numpy(train.y[rows])
            ).backward()
            optimiser.step()
            schedule.step()

        def predict(x: np.ndarray, net: nn.Module = net) -> np.ndarray:
            with torch.inference_mode():
                return torch.cat([net.eval()(batch).argmax(1) for batch in as_input(x).split(250)]).numpy()

        yield predict


def accuracy(train: Rows, validation: Rows, test: Rows, seed: int, weighted: bool = False) -> float:
    """Balanced test accuracy, in points, of the classifier that does best on the validation rows."""
    best, result = -1.0, 0.0
    for predict in (cnns if train.x.ndim > 2 else logistic_regressions)(train, weighted, seed):
        if (score := balanced_accuracy_score(validation.y, predict(validation.x))) > best:
            best, result = score, balanced_accuracy_score(test.y, predict(test.x))
    return 100 * result


def run(source: Source, shape: str, seed: int, explore: bool, flags: list[str]) -> dict[str, float]:
    train, validation = draw_task(source, shape, seed)
    test = validation if explore else source.test
    steps = MANY_IMAGES_STEPS if train.x.ndim > 2 and shape == "long-tailed" else GENERATOR_STEPS
    per_class = max(int(np.bincount(train.y).max()), LEAST_PER_CLASS)
    ours = augmented(train, ["--per-class", per_class, "--steps", steps, "--seed", seed, *flags])
    arms = {
        "none": accuracy(train, validation, test, seed),
        "class weights": accuracy(train, validation, test, seed, weighted=True),
        "SMOTE": accuracy(filled(train, per_class, smote, seed), validation, test, seed),
        "cone noise": accuracy(filled(train, per_class, perturb, seed), validation, test, seed),
        "augment": accuracy(ours, validation, test, seed),
    }
    print(shape, seed, {arm: round(points, 2) for arm, points in arms.items()}, file=sys.stderr, flush=True)
    return arms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sets", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument(
        "--shapes", nargs="+", choices=["long-tailed", "ten-shot"], default=["long-tailed", "ten-shot"]
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--explore", action="store_true", help="score on the validation rows of other seeds")
    parser.add_argument("flags", nargs="*", help="for hsdiff augment")
    args = parser.parse_args()
    seeds = np.arange(args.seeds) + EXPLORING_SEEDS * args.explore

    print(
        "| set | none | class weights | SMOTE | cone noise | `augment` | over the best |\n"
        + "| --- " * 7
        + "|"
    )
    for name in args.sets:
        for shape in args.shapes:
            arms = pd.DataFrame(
                [run(SOURCES[name](), shape, int(seed), args.explore, args.flags) for seed in seeds]
            )
            lead = arms["augment"] - arms[arms.drop(columns="augment").mean().idxmax()]
            cells = [f"{name}, {shape}", *(mean_and_spread(arms[arm]) for arm in arms), mean_and_spread(lead)]
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
