"""The training loop. Each step seeds itself, so a resumed run matches an unbroken one."""

import numpy as np
import torch
from torch import nn

_WARM_UP = 0.03  # Share of the steps.
_MATRIX_RATE, _OTHER_RATE = 6e-3, 4e-3


class Trainer:
    """Optimises a task: a module that maps a generator, step and progress (0 to 1) to a loss."""

    def __init__(self, task: nn.Module, steps: int, rate: float = 1.0, seed: int = 0) -> None:
        self.task, self.steps, self.step, self.rate, self.seed = task, steps, 0, rate, seed
        named = dict(task.named_parameters())
        kernels = [named.pop(name) for name in list(named) if name.endswith(".kernel")]
        self.optimisers = [
            torch.optim.Muon(
                kernels, _MATRIX_RATE, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(named.values(), _OTHER_RATE, weight_decay=0.02, fused=True),
        ]

    def advance(self, until: int) -> float:
        """Train up to step `until` and return the mean loss on the way."""
        losses = []
        self.task.train()
        # bfloat16 doubles the speed where the processor has it, and is very slow elsewhere.
        fast = torch.cpu._is_avx512_bf16_supported()
        while self.step < until:
            progress, number = (self.step + 0.5) / self.steps, self.seed + self.step
            share = self.rate * min(progress / _WARM_UP, 1 - progress)
            with torch.autocast("cpu", torch.bfloat16, enabled=fast):
                loss = self.task(np.random.default_rng(number), number, progress)
            loss.backward()
            for optimiser, peak in zip(self.optimisers, (_MATRIX_RATE, _OTHER_RATE), strict=True):
                optimiser.param_groups[0]["lr"] = peak * share
                optimiser.step()
                optimiser.zero_grad()
            losses.append(loss.item())
            self.step += 1
        return float(np.mean(losses))

    def state(self) -> dict[str, np.ndarray]:
        arrays = {f"task/{name}": value.numpy() for name, value in self.task.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, values in optimiser.state_dict()["state"].items():
                arrays |= {f"{number}/{index}/{key}": v.numpy() for key, v in values.items()}
        return arrays | {"step": np.array(self.step)}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        tree: dict = {}
        for path, array in arrays.items():
            *branches, leaf = (int(part) if part.isdigit() else part for part in path.split("/"))
            node = tree
            for branch in branches:
                node = node.setdefault(branch, {})
            node[leaf] = torch.from_numpy(array)
        self.step = int(tree["step"])
        self.task.load_state_dict(tree["task"])
        for number, optimiser in enumerate(self.optimisers):
            optimiser.load_state_dict(optimiser.state_dict() | {"state": tree.get(number, {})})
