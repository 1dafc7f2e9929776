"""The time-to-quality peer: a class-conditional diffusers DDPM for 28×28 grey images."""

import time
from collections.abc import Mapping

import numpy as np
import torch
from diffusers import DDIMScheduler, DDPMScheduler, EMAModel, UNet2DModel

from common import WORK, images

BATCH = 32
DDIM_STEPS = 50
# With diffusers' defaults, a linear schedule and predicted noise, so short a run gives mostly noise.
NOISE = {
    "beta_schedule": "squaredcos_cap_v2",
    "prediction_type": "v_prediction",
    "timestep_spacing": "trailing",
}


def network() -> UNet2DModel:
    net = UNet2DModel(
        sample_size=28,
        in_channels=1,
        out_channels=1,
        block_out_channels=(32, 64, 64),
        layers_per_block=1,
        down_block_types=("DownBlock2D",) * 3,
        up_block_types=("UpBlock2D",) * 3,
        num_class_embeds=10,
    )
    return net.to(memory_format=torch.channels_last)


def train(x: np.ndarray, y: np.ndarray, seconds: float) -> tuple[Mapping[str, torch.Tensor], int]:
    """Returns the averaged weights and the steps run."""
    torch.manual_seed(0)
    data, labels = torch.from_numpy(x).permute(0, 3, 1, 2), torch.from_numpy(y)
    net, scheduler = network(), DDPMScheduler(**NOISE)
    optimiser = torch.optim.AdamW(net.parameters(), 1e-3, fused=True)
    average = EMAModel(net.parameters(), use_ema_warmup=True, power=0.75, foreach=True)
    start, steps = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        rows = torch.randint(len(data), (BATCH,))
        clean = data[rows] / 127.5 - 1
        noise, t = torch.randn_like(clean), torch.randint(1000, (BATCH,))
        predicted = net(scheduler.add_noise(clean, noise, t), t, labels[rows]).sample
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(predicted, scheduler.get_velocity(clean, noise, t)).backward()
        optimiser.step()
        average.step(net.parameters())
        steps += 1
    average.copy_to(net.parameters())
    return net.state_dict(), steps


def sample(weights: Mapping[str, torch.Tensor], labels: np.ndarray) -> np.ndarray:
    net, scheduler = network().eval(), DDIMScheduler(**NOISE)
    net.load_state_dict(weights)
    scheduler.set_timesteps(DDIM_STEPS)
    batches = []
    with torch.inference_mode():
        for y in torch.from_numpy(labels).split(BATCH):
            x = torch.randn(len(y), 1, 28, 28)
            for t in scheduler.timesteps:
                x = scheduler.step(net(x, t, y).sample, t, x).prev_sample
            batches.append(((x + 1) * 127.5).round().clamp(0, 255).byte().permute(0, 2, 3, 1))
    return torch.cat(batches).numpy()


def trained(seconds: int) -> tuple[Mapping[str, torch.Tensor], int]:
    """The peer after this long on Fashion-MNIST. It is kept in the work folder; delete it to train again."""
    path = WORK / f"ddpm-{seconds}s.pt"
    if not path.exists():
        torch.save(train(*images("fashion", "train"), seconds), path)
    weights, steps = torch.load(path)
    return weights, steps


def samples(seconds: int, labels: np.ndarray) -> np.ndarray:
    """Samples of the trained peer, kept in the work folder beside it."""
    path = WORK / f"ddpm-{seconds}s-{len(labels)}.npy"
    if not path.exists():
        torch.manual_seed(0)
        np.save(path, sample(trained(seconds)[0], labels))
    return np.load(path)
