"""Where torch works, and at what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from surfpipe.errors import DataError


def choose_device(name: str = "auto") -> torch.device:
    """`cpu`, `cuda` or `mps`, or for `auto` a GPU if there is one."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, is_present in present.items() if is_present)
    if not present[name]:
        raise DataError(f"--device {name}: torch {torch.__version__} finds no such GPU here; use --device auto")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulating it is slower than float32."""
    if device.type == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def mixed_precision(device: torch.device, on_cpu: bool = False) -> torch.autocast:
    """bfloat16 on a GPU that has it, and `on_cpu` too where the layers are large enough to gain."""
    is_on = (on_cpu or device.type != "cpu") and has_bfloat16(device)
    return torch.autocast(device.type if is_on else "cpu", torch.bfloat16, enabled=is_on)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums depend on how many threads share them, so each network gets one, and cores go to whole networks."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
