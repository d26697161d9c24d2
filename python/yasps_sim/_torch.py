"""PyTorch's tensors as a simulation's arrays. The package imports this only for `arrays="torch"`."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.utils.dlpack
from numpy.typing import NDArray

from yasps_sim._arrays import Shape, on_host, plain_tensor
from yasps_sim._errors import InputError


def has_cuda() -> bool:
    return bool(torch.cuda.is_available())


class TorchLibrary:
    """Tensors on one device, which PyTorch allocates and the engine fills. See `Library` for the methods."""

    def __init__(self, device: str) -> None:
        self._device = torch.device(device)
        self._default_stream = (
            torch.cuda.default_stream(self._device) if self._device.type == "cuda" else None
        )

    def empty(self, shape: Shape) -> torch.Tensor:
        return torch.empty(shape, dtype=torch.float64, device=self._device)

    def from_host(self, values: NDArray[Any]) -> torch.Tensor:
        # CUDA has read pageable memory by the time that the call returns, so the host need not wait.
        return torch.from_numpy(values).to(self._device, non_blocking=True)

    def convert(self, value: Any, what: str) -> torch.Tensor:  # noqa: ANN401
        if hasattr(value, "__dlpack__") and not isinstance(value, torch.Tensor | np.ndarray):
            try:
                value = torch.utils.dlpack.from_dlpack(value)
            except (BufferError, RuntimeError, TypeError, ValueError) as error:
                raise InputError(
                    f"{what}: cannot read this {type(value).__name__} as a tensor: {error}"
                ) from None
        if not isinstance(value, torch.Tensor):
            return self.from_host(np.array(on_host(value, what), np.float64))
        doubles: torch.Tensor = plain_tensor(value, what).to(self._device, torch.float64)
        return doubles

    def differentiable(self, tensor: torch.Tensor) -> torch.Tensor:
        """Returns a copy as doubles on the device, through which gradients reach the tensor."""
        return tensor.to_dense().to(self._device, torch.float64, copy=True)

    def expand(self, values: torch.Tensor, shape: Shape) -> torch.Tensor:
        return values.expand(shape).contiguous()

    def where(self, worlds: torch.Tensor, chosen: torch.Tensor, others: torch.Tensor) -> torch.Tensor:
        return torch.where(worlds.reshape(-1, *[1] * (others.ndim - 1)), chosen, others)

    def cast(self, values: torch.Tensor, dtype: np.dtype[Any]) -> torch.Tensor:
        return values.to(getattr(torch, dtype.name), copy=True)

    def address(self, values: torch.Tensor) -> int:
        return int(values.data_ptr())

    def stamp(self, values: torch.Tensor) -> object:
        # PyTorch counts the edits of a tensor and its views, except of one that was made in inference mode.
        return None if values.is_inference() else values._version

    @contextlib.contextmanager
    def in_order(self) -> Iterator[None]:
        # The engine's stream is always in order with the default one. Any other is tied to that by two
        # events, for which only the GPU waits.
        default = self._default_stream
        if default is None or (current := torch.cuda.current_stream(self._device)) == default:
            yield
            return
        default.wait_stream(current)
        try:
            yield
        finally:
            current.wait_stream(default)
