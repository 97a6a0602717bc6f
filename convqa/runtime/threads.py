"""How torch does small work between the frozen models' passes."""

from collections.abc import Iterator
from contextlib import contextmanager

import threadpoolctl
import torch


class _TorchMkl(threadpoolctl.MKLController):  # type: ignore[misc]
    """On x86 torch has MKL linked in, which keeps a count of threads apart from OpenMP's."""

    user_api = internal_api = "torch_mkl"
    filename_prefixes = ("libtorch_cpu",)


threadpoolctl.register(_TorchMkl)
_POOLS = threadpoolctl.ThreadpoolController().select(user_api=["openmp", _TorchMkl.user_api])


@contextmanager
def single_threaded() -> Iterator[None]:
    """Torch on one thread. The work is too small to gain from more, and torch's idle threads go on
    spinning on the cores that BLIP needs next.

    Only the calling thread is limited. `torch.set_num_threads` would also set the count that any
    other thread takes, for good, when it first uses torch.
    """
    torch.get_num_threads()  # a thread's first use would undo the limit, so it comes before
    with _POOLS.limit(limits=1), torch.inference_mode():
        yield
