"""The two-sample test on principal components of real images, for every process, loss and sampler.

python variants.py              # 30 s of training for each model
python variants.py --steps 3000 # the same steps for each, on a busy machine
"""

import argparse
import json

from common import WORK, hsdiff
from twosample import ROWS, components, told_apart

TARGET = 0.65
# The class Gaussian must be caught this often, or the data is too easy to count. MNIST's components are.
HARD_ENOUGH = 0.75

MODELS = {
    "vmf": [],
    "hybrid": ["--process", "hybrid"],
    "angular": ["--process", "angular"],
    "brownian": ["--process", "brownian"],
    "gaussian": ["--process", "gaussian"],
    "cosine": ["--loss", "cosine"],
    "geodesic": ["--loss", "geodesic"],
    "cot": ["--schedule", "cot"],
    "constant": ["--schedule", "constant"],
}


def measure(name: str, flags: list[str], data: str) -> list[float]:
    """Trains a model and prints a line for each sampler. Returns the results that the target covers."""
    train, held_out = components(data)
    model, samples = WORK / f"variant-{name}.safetensors", WORK / f"variant-{name}.npz"
    hsdiff("train", train, "-o", model, "--force", "--quiet", *flags)
    info = json.loads(hsdiff("inspect", model, "--json")[0])
    results = []
    for sampler in info["samplers"][: 1 if name == "untrained" else None]:
        hsdiff("sample", model, "-o", samples, "-n", ROWS, "--sampler", sampler, "--force", "--quiet")
        results.append(told_apart(samples, held_out))
        variant = " | ".join(info[key] for key in ("process", "loss", "schedule"))
        print(f"| {variant} | {sampler} | {info['steps']} | {results[-1]:.3f} |", flush=True)
    return results if info["schedule"] == "calibrated" else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--time", default="30s")
    budget.add_argument("--steps")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--data", choices=["fashion", "mnist"], default="fashion")
    args = parser.parse_args()
    limit = ["--steps", args.steps] if args.steps else ["--time", args.time]

    print("| process | loss | schedule | sampler | training steps | told apart |\n" + "| --- " * 6 + "|")
    (untrained,) = measure("untrained", ["--steps", "1"], args.data)
    results = [result for name in args.models for result in measure(name, MODELS[name] + limit, args.data)]
    worst = max(results, default=0)
    print(f"\nThe worst, ablations aside, is {worst:.3f} (target {TARGET}).")
    print(f"The class Gaussian is {untrained:.3f} (at least {HARD_ENOUGH} counts).")
    if worst > TARGET or untrained < HARD_ENOUGH:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
