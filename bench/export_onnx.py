"""Exports networks with random weights for extractors.py. Runs in environment-export.yml."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision import models

from common import WORK

FOLDER = WORK / "onnx"


class Block(nn.Module):
    """The residual unit of ArcFace (Deng et al. 2019): norm, convolution, norm, PReLU, convolution, norm."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.Conv2d(inputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.PReLU(outputs),
            nn.Conv2d(outputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = nn.Sequential()
        if stride > 1:
            self.shortcut.extend([nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)])

    def forward(self, x: Tensor) -> Tensor:
        total: Tensor = self.branch(x) + self.shortcut(x)
        return total


def iresnet50() -> nn.Module:
    layers: list[nn.Module] = [nn.Conv2d(3, 64, 3, 1, 1, bias=False), nn.BatchNorm2d(64), nn.PReLU(64)]
    inputs = 64
    for width, blocks in ((64, 3), (128, 4), (256, 14), (512, 3)):
        layers += [Block(inputs, width, 2), *(Block(width, width, 1) for _ in range(blocks - 1))]
        inputs = width
    head = [nn.BatchNorm2d(512), nn.Flatten(), nn.Dropout(), nn.Linear(512 * 7 * 7, 512), nn.BatchNorm1d(512)]
    return nn.Sequential(*layers, *head)


def inception() -> nn.Module:
    """Inception-v3 up to its pool. Its blocks pool in three ways, to cover the variant of FID too."""
    net: nn.Module = models.inception_v3(aux_logits=False, init_weights=False)
    net.fc = nn.Identity()
    padded = functional.avg_pool2d
    pools = {
        "Mixed_5b": partial(padded, count_include_pad=False),
        "Mixed_6b": padded,
        "Mixed_7c": functional.max_pool2d,
    }
    for name, pool in pools.items():
        net.get_submodule(name).register_forward_pre_hook(
            lambda *_, p=pool: setattr(functional, "avg_pool2d", p)
        )
    net.register_forward_hook(lambda *_: setattr(functional, "avg_pool2d", padded))
    return net


def export(name: str, net: nn.Module, side: int) -> None:
    """Exports with norms fitted to real activations, so that the features depend on the image."""
    for layer in net.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.momentum = 1.0
            nn.init.uniform_(layer.weight, 0.5, 1.5)
            nn.init.normal_(layer.bias, 0.5, 0.2)
        if isinstance(layer, nn.PReLU):
            nn.init.uniform_(layer.weight, -0.1, 0.5)
    images = functional.interpolate(torch.rand(8, 3, 8, 8) * 2 - 1, (side, side), mode="bilinear")
    with torch.no_grad():
        net.train()(images)
    axes = {"images": {0: "batch"}}
    path = FOLDER / f"{name}.onnx"
    torch.onnx.export(
        net.eval(), (images[:1],), path, input_names=["images"], dynamic_axes=axes, dynamo=False
    )


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    torch.manual_seed(0)
    export("iresnet50", iresnet50(), 112)
    export("inception", inception(), 299)
    export("mobilenet3", models.mobilenet_v3_small(), 224)
