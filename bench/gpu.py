"""Checks hsdiff on a GPU against the CPU, and times the paper preset beside eager PyTorch.

`make gpu-check` bundles this script with all that it needs but Python's torch, numpy and safetensors.
It makes its own data, and exits with status 1 if a check fails.
"""

import argparse
import json
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from common import WORK, hsdiff
from networks import driver, in_turns, median_seconds, report, write_data
from twin import Trainer, Twin

FOLDER = WORK / "gpu"
ROWS, STEPS, TARGET = 400, 20, 2
# Training may use TF32, and all else runs in float32.
TRAINING_TOLERANCE, TOLERANCE = 1e-2, 1e-3


def run(device: str, *args: object) -> str:
    return hsdiff(*args, "--device", device, "--quiet")[0]


def written(device: str, *args: object) -> np.ndarray:
    run(device, *args, "-o", FOLDER / "out.npz", "--force")
    return np.load(FOLDER / "out.npz")["x"].astype(float)


def results(device: str, data: Path, model: Path) -> Iterator[tuple[str, np.ndarray, float]]:
    """What each command gives on the device, and its tolerance. The first model trained is kept."""
    own = FOLDER / "own.safetensors"
    run(device, "train", data, "-o", own, "--steps", STEPS, "--force")
    last = json.loads(run(device, "inspect", own, "--json"))["curve"][-1]
    yield "train", np.array([last["training"], last["held_out"]]), TRAINING_TOLERANCE
    if not model.exists():
        own.rename(model)
    yield "sample", written(device, "sample", model, "-n", 10, "--guidance", 1), TOLERANCE
    few = FOLDER / "few.npz"
    np.savez(few, **{key: array[:10] for key, array in np.load(data).items()})
    yield "score", np.array(json.loads(run(device, "score", model, few, "--json"))["nll"]), TOLERANCE
    if np.load(data)["x"].ndim > 2:
        cnn = FOLDER / "cnn.safetensors"
        source = "--extractor" if cnn.exists() else "--save-extractor"
        yield "embed", written(device, "embed", data, source, cnn), TOLERANCE


def check(device: str, name: str) -> bool:
    """The device goes first, so the CPU runs the model and the extractor that the device made."""
    data, model = FOLDER / f"{name}.npz", FOLDER / f"{name}.safetensors"
    write_data(list(map(int, name.split("x"))), data, ROWS)
    passed = True
    for (task, got, tolerance), (_, want, _) in zip(
        results(device, data, model), results("cpu", data, model), strict=True
    ):
        error = np.abs(got - want).sum() / np.abs(want).sum()
        passed &= bool(error <= tolerance)
        print(
            f"{name:9}{task:8}{error:10.1e}{tolerance:10.0e}  {'ok' if error <= tolerance else 'FAILED'}",
            flush=True,
        )
    return passed


def peer_call(task: str, case: Path, device: str, bf16: bool) -> Callable[[], object]:
    """PyTorch's call for the task, checked against what our side computed. Each waits for its result."""
    twin = Twin(str(case), device)
    autocast = torch.autocast(device, torch.bfloat16, enabled=bf16)
    tolerance = 5 * TRAINING_TOLERANCE if bf16 else TRAINING_TOLERANCE
    if task == "train":
        trainer, want = Trainer(twin, autocast(twin.loss)), twin.arrays["losses"].cpu()
        torch.testing.assert_close(torch.tensor([trainer.step() for _ in want]), want, rtol=tolerance, atol=0)
        return trainer.step
    call, want = (
        torch.no_grad()(autocast(lambda: twin(twin.batch)[0][0].float().cpu())),
        twin.arrays["denoised"].cpu(),
    )
    torch.testing.assert_close(call(), want, rtol=0, atol=tolerance * float(want.abs().max()))
    return call


def time_paper(device: str, side: int, batch_size: int) -> None:
    name = f"{side}x{side}x3"
    data, model, case = (
        FOLDER / f"paper{ending}" for ending in (".npz", ".safetensors", "-case.safetensors")
    )
    write_data([side, side, 3], data, ROWS)
    run(
        device,
        "train",
        data,
        "-o",
        model,
        "--preset",
        "paper",
        "--size",
        side,
        "--batch-size",
        batch_size,
        "--steps",
        1,
    )
    torch.set_float32_matmul_precision("high")
    torch.backends.cudnn.benchmark = True
    with driver(model, case, device) as seconds:
        for task in ("train", "sample"):
            peers = [partial(median_seconds, peer_call(task, case, device, bf16)) for bf16 in (False, True)]
            ours, *theirs = in_turns(partial(seconds, task), *peers, rounds=3)
            report(name, task, "ms", ours, theirs, TARGET)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries out the script")
    parser.add_argument("--side", type=int, default=32, help="of the images that are timed")
    parser.add_argument("--batch-size", type=int, default=128)
    options = parser.parse_args()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    print(f"case     task         error   allowed  ({options.device} against cpu)", flush=True)
    passed = [check(options.device, name) for name in ("64", "16x16x3")]
    name = torch.cuda.get_device_name() if options.device == "cuda" else "the CPU"
    print(f"\nThe paper preset at batch {options.batch_size}, beside PyTorch {torch.__version__} on {name}")
    print("case     task              ours      TF32      bf16   ratio  target", flush=True)
    time_paper(options.device, options.side, options.batch_size)
    if not all(passed):
        raise SystemExit("a check FAILED")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:  # hsdiff has said why
        raise SystemExit(f"hsdiff {failure.cmd[1]} FAILED") from None
