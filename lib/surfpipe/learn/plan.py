"""How to train a network. This loads no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    """Adam's learning rate."""
    patience: int
    """How many epochs may pass without a better validation loss."""
    weight_decay: float = 0.0
    anneals: bool = True
    """Whether the rate warms up, then falls as a cosine."""
    is_mixed_on_cpu: bool = False


@dataclass(frozen=True)
class Compute:
    seed: int = 0
    jobs: int = 1
    device: str = "auto"
    checkpoint: str | None = None
    """A folder that keeps each network's progress."""
