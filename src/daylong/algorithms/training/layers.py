"""Layers that both networks use. Tensors are (batch, channels, frequency, time)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

Pair = tuple[int, int]


class Conv(nn.Module):
    """Convolution, batch normalisation and ReLU.

    The kernel is stored as a matrix, which is what the Muon optimiser works on.
    """

    def __init__(
        self, inputs: int, outputs: int, kernel: Pair, stride: Pair = (1, 1), dilation: int = 1
    ) -> None:
        super().__init__()
        self.shape, self.stride, self.dilation = (outputs, *kernel, inputs), stride, (1, dilation)
        self.padding = (kernel[0] // 2, dilation * (kernel[1] // 2))
        fan_in = inputs * kernel[0] * kernel[1]
        self.kernel = nn.Parameter(torch.randn(outputs, fan_in) / fan_in**0.5)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.03)

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.kernel.view(self.shape).permute(0, 3, 1, 2)
        x = functional.conv2d(x, kernel, None, self.stride, self.padding, self.dilation)
        return self.norm(x).relu_()


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class FoldFrequency(nn.Module):
    """Turn the frequency axis into channels, so that later layers see the whole spectrum."""

    def forward(self, x: Tensor) -> Tensor:
        return x.permute(0, 3, 2, 1).flatten(2).unsqueeze(1).permute(0, 3, 1, 2)


def as_image(filterbanks: Tensor) -> Tensor:
    """Turn log mel energies (batch, time, bins) into an image that ignores the recorder's gain.

    Detail over 50 dB below the mean power is floored: only noiseless files have any.
    """
    peak = filterbanks.amax((1, 2), keepdim=True)
    power = (filterbanks - peak).exp()
    relative = power / power.mean((1, 2), keepdim=True)
    return ((relative + 1e-5).log() / 3 + 1).transpose(1, 2).unsqueeze(1)
