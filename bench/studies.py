"""Runs the studies behind docs/results.md with `hsdiff compare`, and prints their tables as Markdown.

    studies.py [NAME...]           run them, most important first; NAME is a data set, such as mnist
    studies.py --tables [NAME...]  print the tables of those that have finished

Budgets are in steps, so that other load on the machine cannot favour an arm. A stopped run resumes.
After a change to the budgets or to hsdiff itself, delete the data set's folder under bench/.work/studies.
"""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any, NamedTuple

from common import WORK, data_dir, hsdiff

SEEDS = 3


class Data(NamedTuple):
    path: str
    steps: int
    samples: int
    labels: str = ""
    size: int = 0


DATA = {
    "mnist": Data("mnist/train-images-idx3-ubyte.gz", steps=1500, samples=300),
    "faces128": Data("embeddings/faces128/faces.npz", steps=400, samples=706),
    "intents384": Data(
        "embeddings/intents384/extended_train_embeddings.npy",
        steps=300,
        samples=450,
        labels="embeddings/intents384/extended_train.csv:label",
    ),
    "cifar10": Data("cifar10/data_batch_1.bin", steps=600, samples=150),
    "orl_faces": Data("orl_faces", steps=400, samples=120, size=32),
}

ORDER = [
    ("mnist", "noise"),
    ("faces128", "noise"),
    *[(name, study) for name in ("faces128", "mnist") for study in ("schedule", "losses")],
    ("intents384", "noise"),
    ("faces128", "samplers"),
    ("mnist", "samplers"),
    ("cifar10", "noise"),
    ("orl_faces", "noise"),
]

COLUMNS = {
    "frechet": "Fréchet",
    "hcr": "HCR",
    "hds": "HDS",
    "mean_cosine": "Cosine",
    "cosine_spread": "Cosine's sd",
    "accuracy": "Accuracy",
}


def folder(name: str) -> Path:
    return WORK / "studies" / name


def run(name: str, study: str) -> None:
    data = DATA[name]
    flags: list[object] = ["--steps", data.steps, "--samples", data.samples, "--seeds", SEEDS]
    if data.labels:
        flags += ["--labels", data_dir() / data.labels]
    if data.size:
        flags += ["--size", data.size]
    _, seconds = hsdiff("compare", data_dir() / data.path, "-o", folder(name), "--study", study, *flags)
    print(f"{name}, {study}: {seconds:.0f} s", file=sys.stderr)


def cell(mean: float, spread: float | None, beyond_noise: bool, decimals: int, sign: str = "") -> str:
    text = f"{mean:{sign}.{decimals}f}" + ("" if spread is None else f" ± {spread:.{decimals}f}")
    return f"**{text}**" if beyond_noise else text


def print_table(corner: str, rows: list[tuple[str, dict[str, str]]]) -> None:
    print(f"| {corner} | {' | '.join(COLUMNS.values())} |\n|{' --- |' * (len(COLUMNS) + 1)}")
    for name, cells in rows:
        print(f"| {name} | {' | '.join(cells.get(key, '–') for key in COLUMNS)} |")
    print()


def print_study(name: str, result: dict[str, Any]) -> None:
    real_distance = result["arms"][0]["figures"]["frechet"]["mean"]
    decimals = dict.fromkeys(COLUMNS, 3) | {"frechet": max(0, 2 - math.floor(math.log10(real_distance)))}

    def estimates(figures: dict[str, Any]) -> dict[str, str]:
        return {
            key: cell(e["mean"], e["spread"], e["from_real"]["beyond_noise"], decimals[key])
            for key, e in figures.items()
            if key in COLUMNS
        }

    def differences(figures: dict[str, Any]) -> str:
        found = [
            f"{title} {cell(figures[key]['mean'], figures[key]['margin'], False, decimals[key], '+')}"
            for key, title in COLUMNS.items()
            if key in figures and figures[key]["beyond_noise"]
        ]
        return ", ".join(found) or "none"

    print(f"### {name}: {result['study']}\n")
    print(
        f"{result['data']}; {len(result['seeds'])} seeds; {result['budget']} a model; {result['samples']} "
        f"samples an arm, of which the Fréchet distance takes {result['matched_rows']}.\n"
    )
    print_table("Model / sampler × steps", [(a["name"], estimates(a["figures"])) for a in result["arms"]])
    print("Differences beyond noise, ± their 95% margin:\n")
    for contrast in result["contrasts"]:
        print(f"- {contrast['a']}, less {contrast['b']}: {differences(contrast['differences'])}")
    print()
    for line in result["answers"] + result["notes"]:
        print(line, end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(DATA), help=", ".join(DATA))
    parser.add_argument("--tables", action="store_true")
    args = parser.parse_args()
    for name, study in ORDER:
        if name in args.names:
            if not args.tables:
                run(name, study)
            if (path := folder(name) / f"{study}.json").exists():
                print_study(name, json.loads(path.read_text(encoding="utf-8")))


if __name__ == "__main__":
    main()
