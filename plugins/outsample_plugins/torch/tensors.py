"""A PyTorch network's weights as arrays, and the device that it runs on."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import numpy as np

from outsample.api import Arrays

PREFIX = "weights."
LARGE = 100_000  # values in a tensor, from which it is kept in half precision
_precision = threading.RLock()  # PyTorch has one setting for all threads


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Compute on so many threads meanwhile. None leaves the choice to PyTorch."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def full_precision() -> Iterator[None]:
    """Compute in true 32-bit floats meanwhile, so that every device gives the same answers.

    By default a GPU convolves in TF32, with 10 bits of mantissa, and a user may ask for the like
    of any product on any device.
    """
    import torch

    cudnn, mkldnn = cast(Any, (torch.backends.cudnn, torch.backends.mkldnn))
    kernels = [torch.backends.cuda.matmul, cudnn.conv, cudnn.rnn]
    kernels += [mkldnn.matmul, mkldnn.conv, mkldnn.rnn]
    with _precision, torch.autocast(device(), enabled=False):
        rough = [(k, k.fp32_precision) for k in kernels if k.fp32_precision not in ("ieee", "none")]
        try:
            for kernel, _ in rough:
                kernel.fp32_precision = "ieee"
            yield
        finally:
            for kernel, precision in rough:
                kernel.fp32_precision = precision


def as_arrays(weights: Mapping[str, Any]) -> Arrays:
    arrays = {}
    for name, tensor in weights.items():
        tensor = tensor.detach().cpu()
        tensor = tensor.half() if tensor.numel() > LARGE else tensor.clone()
        arrays[PREFIX + name] = (
            tensor.float() if str(tensor.dtype).endswith("bfloat16") else tensor
        ).numpy()
    return arrays


def restored(network: Any, arrays: Arrays) -> Any:
    """The network with these weights, ready to predict."""
    import torch

    names = [name for name in arrays if name.startswith(PREFIX)]
    network.load_state_dict(
        {n.removeprefix(PREFIX): torch.tensor(np.asarray(arrays[n])) for n in names}
    )
    return network.to(device()).eval()
