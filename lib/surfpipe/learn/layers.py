"""Layers that more than one network needs."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Dropout that makes four choices from each random number. On a CPU, drawing them is most of its cost."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or input.device.type != "cpu":
            return super().forward(input)
        bits = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        mask = torch.empty_like(input)  # Laid out as the input is, whatever order that is
        torch.ge(bits[: input.numel()], round(2**16 * (self.p - 0.5)), out=mask.as_strided([mask.numel()], [1]))
        return input * mask.div_(1 - self.p)
