"""How torch does small work between the frozen models' passes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def single_threaded() -> Iterator[None]:
    """Torch on one thread. The work is too small to gain from more, and torch's idle threads go on
    spinning on the cores that BLIP needs next."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(threads)
