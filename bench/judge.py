"""A CNN classifier that no generator trains on, and the Fréchet distance between its features."""

import numpy as np
import torch
from torch import nn

from common import WORK, images

STEPS = 1000


def network(channels: int, side: int) -> nn.Sequential:
    def stage(inputs: int, outputs: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(2), nn.BatchNorm2d(outputs), nn.ReLU()]

    head = [nn.Flatten(), nn.Linear(64 * (side // 4) ** 2, 128), nn.ReLU(), nn.Linear(128, 10)]
    return nn.Sequential(*stage(channels, 32), *stage(32, 64), *head)


def as_input(x: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(x).permute(0, 3, 1, 2) / 127.5 - 1


class Judge:
    def __init__(self, name: str) -> None:
        x, y = images(name, "train")
        torch.manual_seed(0)
        self.net = network(x.shape[3], x.shape[1])
        path = WORK / f"judge-{name}.pt"
        if not path.exists():
            optimiser = torch.optim.AdamW(self.net.parameters())
            schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=STEPS)
            for rows in np.random.default_rng(0).integers(len(x), size=(STEPS, 64)):
                optimiser.zero_grad()
                nn.functional.cross_entropy(self.net(as_input(x[rows])), torch.from_numpy(y[rows])).backward()
                optimiser.step()
                schedule.step()
            torch.save(self.net.state_dict(), path)
        self.net.load_state_dict(torch.load(path))
        self.net.eval()

    def features(self, x: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return torch.cat([self.net[:-1](batch) for batch in as_input(x).split(100)]).double().numpy()

    def accuracy(self, x: np.ndarray, y: np.ndarray) -> float:
        with torch.inference_mode():
            scores = self.net[-1](torch.from_numpy(self.features(x)).float())
        return float((scores.argmax(1).numpy() == y).mean())


def frechet(a: np.ndarray, b: np.ndarray) -> float:
    cov_a, cov_b = np.cov(a.T), np.cov(b.T)
    cross = np.sqrt(np.clip(np.linalg.eigvals(cov_a @ cov_b).real, 0, None)).sum()
    return float(((a.mean(0) - b.mean(0)) ** 2).sum() + np.trace(cov_a + cov_b) - 2 * cross)
