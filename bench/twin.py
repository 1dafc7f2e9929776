"""The denoiser of internal/network and the optimiser of internal/train, mirrored in PyTorch.

As a script it is the least that a PyTorch user would run:
    twin.py sample CASE OUT.npy    draws one sample
    twin.py train CASE STEPS       trains on one batch
"""

import json
import math
import sys
from collections.abc import Callable

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

NORM_EPSILON = 1e-5
LENGTH_LOSS_WEIGHT = 0.05
MOMENTUM, VARIANCE_DECAY, AVERAGE_EXPONENT = 0.9, 0.99, 16
SAMPLER_STEPS = 16


class Twin(torch.nn.Module):
    """Images are [batch, height, width, channels], which convolutions see as channels-last."""

    def __init__(self, path: str, device: str = "cpu") -> None:
        super().__init__()
        with safe_open(path, "pt", device) as file:
            self.arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            record, self.hidden = (
                json.loads(file.metadata()["hsdiff_model"]),
                file.metadata()["hidden"].split(),
            )
        layout, self.settings = record["layout"], record["settings"]
        self.shape, self.dim = self.settings["network"], layout["dim"]
        self.image = [layout[key] for key in ("height", "width", "channels") if key in layout]
        self.length_spread = record["encoding"].get("length_spread", 0)
        self.batch = [
            self.arrays[f"batch/{i}"] for i in range(sum(n.startswith("batch/") for n in self.arrays))
        ]
        self.weights = torch.nn.ParameterDict()
        for name, weight in self.arrays.items():
            if name.startswith("weights/"):
                if weight.ndim == 4:
                    weight = weight.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
                elif weight.ndim == 2:
                    weight = weight.T.contiguous()
                self.weights[name.removeprefix("weights/").replace(".", "/")] = weight
        self.register_buffer("basis", self.arrays["gaussian/basis"].view(-1, self.dim))
        self.register_buffer("within", self.arrays["gaussian/within"])
        self.register_buffer("total", self.arrays["gaussian/total"])
        self.register_buffer("frequencies", torch.tensor([0.25, 0.5, 1, 2], device=device))
        self.rank = len(self.basis)
        self.unit = float(self.within[:-1].sum() + (self.dim - self.rank) * self.within[-1]) / self.dim

    def project(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.weights[f"{name}/weight"])

    def dense(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.weights[f"{name}/weight"], self.weights[f"{name}/bias"])

    def conv(self, name: str, x: Tensor) -> Tensor:
        return on_channels(lambda x: functional.conv2d(x, self.weights[f"{name}/weight"], padding=1), x)

    def modulate(self, name: str, x: Tensor, context: Tensor) -> Tensor:
        mean_square = x.flatten(1).square().mean(1, keepdim=True)
        scale = (1 + self.dense(f"{name}/scale", context)) * (mean_square + NORM_EPSILON).rsqrt()
        per_row = (len(x), *[1] * (x.ndim - 2), -1)
        return torch.addcmul(self.dense(f"{name}/shift", context).view(per_row), x, scale.view(per_row))

    def mlp(self, x: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        h = self.dense("stem", x)
        for i in range(self.shape["blocks"]):
            inner = functional.silu(
                self.dense(f"block{i}/first", self.modulate(f"block{i}/norm", h, context))
            )
            h = h + self.project(f"block{i}/second", inner)
        h = self.modulate("norm", h, context)
        return self.dense("head", h), h

    def attend(self, name: str, x: Tensor, context: Tensor) -> Tensor:
        h = self.modulate(f"{name}/norm", x, context).flatten(1, 2).unsqueeze(1)
        parts = (self.project(f"{name}/{part}", h) for part in ("query", "key", "value"))
        return x + self.project(f"{name}/out", functional.scaled_dot_product_attention(*parts)).view_as(x)

    def blocks(self, name: str, count: int, x: Tensor, context: Tensor) -> Tensor:
        for i in range(count):
            block = f"{name}/block{i}"
            h = self.conv(f"{block}/first", functional.silu(self.modulate(f"{block}/norm1", x, context)))
            x = x + self.conv(f"{block}/second", functional.silu(self.modulate(f"{block}/norm2", h, context)))
            if max(x.shape[1:3]) <= self.shape.get("attention", 0):
                x = self.attend(f"{block}/attention", x, context)
        return x

    def unet(self, x: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        patch, blocks, bottom = self.shape["patch"], self.shape["blocks"], len(self.shape["widths"]) - 1
        height, width, multiple = x.shape[1], x.shape[2], patch << bottom
        if height % multiple or width % multiple:
            x = functional.pad(x, (0, 0, 0, -width % multiple, 0, -height % multiple))
        h, skips = self.conv("stem", to_patches(x, patch)), []
        for level in range(bottom):
            skips.append(self.blocks(f"down{level}", blocks, h, context))
            h = self.project(f"widen{level}", on_channels(lambda x: functional.avg_pool2d(x, 2), skips[-1]))
        h = self.blocks("middle", 2 * blocks, h, context)
        for level in reversed(range(bottom)):
            h = on_channels(
                lambda x: functional.interpolate(x, scale_factor=2), self.project(f"narrow{level}", h)
            )
            h = self.blocks(f"up{level}", blocks, skips[level] + h, context)
        h = functional.silu(self.modulate("norm", h, context))
        return from_patches(self.conv("head", h), patch)[:, :height, :width], h.mean((1, 2))

    def noise_features(self, variance: Tensor) -> Tensor:
        angles = (0.5 * (variance / self.unit).log()).clamp(-6, 5) * self.frequencies
        return torch.cat([angles.sin(), angles.cos()], 1)

    def forward(self, batch: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
        """The estimated direction, and the length if there is one, each with its expected squared error."""
        point, noise, length, length_noise, centre, centre_length, code, known, difficulty, gain = batch[:10]
        variances = torch.lerp(self.total, self.within * gain, known)
        spread, rest = variances[:, :-1], variances[:, -1:]

        def average(of: Callable[[Tensor], Tensor]) -> Tensor:
            return (of(spread).sum(1, keepdim=True) + of(rest) * (self.dim - self.rank)) / self.dim

        offset, shrinkage, off_basis = point - centre, spread / (spread + noise), rest / (rest + noise)
        coordinates = offset @ self.basis.T
        on_basis, shrunk = (shrinkage - off_basis) * coordinates, torch.addcmul(centre, off_basis, offset)
        error = average(lambda spread: spread / (spread + noise) * noise)

        features = [self.noise_features(noise / gain), code, known, difficulty]
        if self.length_spread:
            length_spread = self.unit * (known + (1 - known) * self.length_spread)
            whitened = (length - centre_length) * (length_spread + length_noise).rsqrt()
            features += [self.noise_features(length_noise), whitened]
        context = functional.silu(self.dense("context1", torch.cat(features, 1)))
        context = functional.silu(self.dense("context2", context))

        if self.image:
            mean = torch.addmm(shrunk, on_basis, self.basis)
            unexplained = average(lambda spread: noise / (spread + noise) * noise)
            channels = [mean * math.sqrt(self.dim), (point - mean) * unexplained.rsqrt()]
            residual, summary = self.unet(torch.cat([c.view(-1, *self.image) for c in channels], 3), context)
            direction = torch.addcmul(mean, error.sqrt(), residual.flatten(1))
        else:
            residual, summary = self.mlp(coordinates * (spread + noise).rsqrt(), context)
            on_basis = torch.addcmul(on_basis, (shrinkage * noise).sqrt(), residual)
            direction = torch.addmm(shrunk, on_basis, self.basis)
        if not self.length_spread:
            return [(direction, error)]
        share = length_spread / (length_spread + length_noise)
        head = self.dense("length2", functional.silu(self.dense("length1", torch.cat([summary, context], 1))))
        length_error = share * length_noise
        length = torch.lerp(centre_length, length, share) + length_error.sqrt() * head
        return [(direction, error), (length, length_error)]

    def loss(self, batch: list[Tensor]) -> Tensor:
        parts = zip(self(batch), batch[-2:], (1, LENGTH_LOSS_WEIGHT), strict=False)
        return sum(weight * ((got - want).square() / error).mean() for (got, error), want, weight in parts)


def on_channels(layer: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    return layer(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def to_patches(x: Tensor, size: int) -> Tensor:
    rows, height, width, _ = x.shape
    split = x.reshape(rows, height // size, size, width // size, -1)
    return split.transpose(2, 3).reshape(rows, height // size, width // size, -1)


def from_patches(x: Tensor, size: int) -> Tensor:
    rows, height, width, _ = x.shape
    return (
        x.reshape(rows, height, width, size, -1)
        .transpose(2, 3)
        .reshape(rows, height * size, width * size, -1)
    )


def orthogonalise(x: Tensor) -> Tensor:
    """Muon's iteration on a stack of [outputs, inputs] matrices."""
    outputs, inputs = x.shape[1:]
    x = x.mT if outputs > inputs else x
    x = x * (x.square().sum((1, 2), keepdim=True) + 1e-24).rsqrt()
    gram, linear, product = x @ x.mT, 3.4445 * torch.eye(x.shape[1], device=x.device), None
    for left in reversed(range(5)):
        factor = torch.baddbmm(linear.add(gram, alpha=-4.7750), gram, gram, alpha=2.0315)
        if left:
            gram = factor @ gram @ factor
        product = factor if product is None else factor @ product
    x = product @ x
    return x.mT * math.sqrt(outputs / inputs) if outputs > inputs else x


def as_matrix(weight: Tensor) -> Tensor:
    return weight.permute(0, 2, 3, 1).view(len(weight), -1) if weight.ndim == 4 else weight


class Trainer:
    """Fused Adam, Muon on stacks of equal matrices, and the average of the weights."""

    def __init__(self, twin: Twin, loss: Callable[[list[Tensor]], Tensor]) -> None:
        self.twin, self.loss, self.steps, self.rates = twin, loss, 0, twin.settings["optimiser"]
        hidden = {name.replace(".", "/") for name in twin.hidden} if self.rates.get("muon") else set()
        plain = [weight for name, weight in twin.weights.items() if name not in hidden]
        self.adam = torch.optim.Adam(plain, self.rates["adam"], (MOMENTUM, VARIANCE_DECAY), fused=True)
        self.stacks: dict[torch.Size, list[Tensor]] = {}
        for name in sorted(hidden):
            self.stacks.setdefault(as_matrix(twin.weights[name]).shape, []).append(twin.weights[name])
        self.momenta = {shape: stack[0].new_zeros(len(stack), *shape) for shape, stack in self.stacks.items()}
        self.current = list(twin.weights.values())
        self.average = [weight.detach().clone() for weight in self.current]

    def step(self) -> float:
        self.steps += 1
        self.twin.zero_grad()
        loss = self.loss(self.twin.batch)
        loss.backward()
        self.adam.step()
        with torch.no_grad():
            for shape, stack in self.stacks.items():
                gradients = torch.stack([as_matrix(weight.grad) for weight in stack])
                momentum = self.momenta[shape].lerp_(gradients, 1 - MOMENTUM)
                changes = orthogonalise(gradients.lerp_(momentum, MOMENTUM))
                torch._foreach_sub_(list(map(as_matrix, stack)), changes.unbind(), alpha=self.rates["muon"])
            torch._foreach_lerp_(
                self.average, self.current, 1 - (1 - 1 / self.steps) ** (AVERAGE_EXPONENT + 1)
            )
        return loss.item()


@torch.inference_mode()
def draw_one(twin: Twin) -> Tensor:
    """Euler steps on the direction alone, with as many calls of the network as our sampler makes."""
    row, scale = [array[:1] for array in twin.batch], math.sqrt(twin.unit)
    sigmas = scale * (math.atan(4 / scale) * (1 - torch.linspace(0, 1, SAMPLER_STEPS + 1) ** 1.5)).tan()
    row[0] = row[4] + sigmas[0] * torch.randn(1, twin.dim)
    for sigma, lower in zip(sigmas, sigmas[1:], strict=False):  # noqa: RUF007
        row[1] = sigma.square().view(1, 1)
        row[0] = torch.lerp(twin(row)[0][0], row[0], lower / sigma)
    return row[0]


def main(task: str, case: str, detail: str) -> None:
    twin = Twin(case)
    if task == "sample":
        np.save(detail, draw_one(twin).numpy())
    else:
        trainer = Trainer(twin, twin.loss)
        for _ in range(int(detail)):
            trainer.step()


if __name__ == "__main__":
    main(*sys.argv[1:])
