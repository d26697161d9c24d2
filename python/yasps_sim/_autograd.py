"""PyTorch's autograd through a simulation.

The engine keeps the state and its adjoint, so a small tensor, the token, stands for the state in PyTorch's
graph. A step makes the next token from the last one and from the assigned tensors, and a reading is made from
the token. So PyTorch comes to a step only once it has been through all later steps and readings.

The gradient of a token has two entries. The first tells whether a later step has begun the engine's backward
pass. The second counts the readings that have left their own gradients with the episode.
"""

import weakref
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import torch
from numpy.typing import NDArray
from torch.autograd.function import once_differentiable

from yasps_sim._arrays import Shape
from yasps_sim._caller import Caller, NamedArray
from yasps_sim._core import Of
from yasps_sim._errors import InputError
from yasps_sim._torch import TorchLibrary


@dataclass(eq=False)
class _Input:
    """An assignment of a tensor that requires a gradient, to a parameter or to a table.

    The graph's nodes hold it, so it does not hold the tensor: a long graph would then be freed by recursion.
    """

    name: bytes
    is_table: bool
    label: str
    shape: Shape
    acts_at_reset: bool
    is_leaf: bool
    # A backward pass has been through it, and has freed the graph that it was computed by.
    is_spent: bool = False


class _Episode:
    """A recording of the engine's, which lives as long as PyTorch's graph refers to it."""

    def __init__(self, call: Caller, library: TorchLibrary, start: list[_Input], dropped: list[int]) -> None:
        self._call = call
        self._library = library
        self.start = start
        self.number = call(call.core.start_recording)
        self.frames = 0
        self.sought = {(given.name, given.is_table) for given in start}
        self.seeds: defaultdict[int, list[tuple[NamedArray, torch.Tensor]]] = defaultdict(list)
        # The collector may run in the middle of a call of the engine.
        weakref.finalize(self, dropped.append, self.number)

    def come_to(self, frame: int, token_gradient: torch.Tensor) -> None:
        """Has the backward pass stand at a frame, with the gradients of that frame's readings."""
        call, core = self._call, self._call.core
        has_begun, count = (int(entry) for entry in token_gradient.tolist())
        # Any others are left from a pass that was broken off.
        seeds = self.seeds.pop(frame, [])[::-1][:count]
        if not has_begun:
            names = sorted({name for name, _ in self.sought})
            call(core.start_backward, self.number, frame, names, bool(self.start))
        for array, gradient in seeds:
            rows = gradient.contiguous()
            with self._library.in_order():
                call(core.seed, self.number, array.name, self._library.address(rows), rows.numel())

    def undo_steps(
        self, end: int, frames: int, inputs: list[_Input], token_gradient: torch.Tensor
    ) -> list[torch.Tensor]:
        with self._call.lock:
            self.come_to(end, token_gradient)
            self._call(self._call.core.step_back, self.number, frames)
            taken = self._take_gradients()
        return [self._hand_over(given, taken[given.name, given.is_table]) for given in inputs]

    def undo_start(self, token_gradient: torch.Tensor) -> list[torch.Tensor]:
        call, core = self._call, self._call.core
        with call.lock:
            self.come_to(0, token_gradient)
            taken = self._take_gradients()
            return [
                self._hand_over(
                    given,
                    taken[given.name, given.is_table]
                    + call(core.gradient_of_start, self.number, given.name, given.is_table),
                )
                for given in self.start
            ]

    def _take_gradients(self) -> dict[tuple[bytes, bool], NDArray[np.float64]]:
        return {key: self._call(self._call.core.take_gradient, self.number, *key) for key in self.sought}

    def _hand_over(self, given: _Input, gradient: NDArray[np.float64]) -> torch.Tensor:
        if not np.isfinite(gradient).all():
            raise InputError(
                f"{given.label}: the gradient is not finite; look for a root, a norm or a logarithm of zero"
            )
        given.is_spent = not given.is_leaf
        return self._library.from_host(gradient).reshape(given.shape)


def _token(has_begun: int = 0, count: int = 0) -> torch.Tensor:
    return torch.tensor([has_begun, count], dtype=torch.float64, device="cpu")


# PyTorch leaves the types of a function's context and of its `apply` open.
# ruff: noqa: ANN401


class _Start(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, episode: _Episode, *_: torch.Tensor) -> torch.Tensor:
        context.episode = episode
        return _token()

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, *context.episode.undo_start(gradient)


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, episode: _Episode, frames: int, inputs: list[_Input], *_: torch.Tensor
    ) -> torch.Tensor:
        context.episode = episode
        context.steps = (episode.frames, frames, inputs)
        return _token()

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, None, None, _token(has_begun=1), *context.episode.undo_steps(*context.steps, gradient)


class _Reading(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, episode: _Episode, array: NamedArray, values: torch.Tensor, _: torch.Tensor
    ) -> torch.Tensor:
        context.reading = (episode, episode.frames, array)
        return values.clone()

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        episode, frame, array = context.reading
        episode.seeds[frame].append((array, gradient))
        return None, None, None, _token(count=1)


class _Refusal(torch.autograd.Function):
    """Values that depend on other tensors in a way that has no gradient."""

    @staticmethod
    def forward(context: Any, message: str, values: torch.Tensor, *_: torch.Tensor) -> torch.Tensor:
        context.message = message
        return values.clone()

    @staticmethod
    def backward(context: Any, _: torch.Tensor) -> NoReturn:
        raise InputError(context.message)


def _apply(function: Any, *arguments: object) -> torch.Tensor:
    result: torch.Tensor = function.apply(*arguments)
    return result


def _requires_gradient(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.requires_grad and torch.is_grad_enabled()


class Tracker:
    """Follows which tensors the state depends on. The engine's lock is held in all its methods."""

    def __init__(self, call: Caller, library: TorchLibrary) -> None:
        self._call = call
        self._library = library
        # Those that are the present values.
        self._inputs: dict[_Input, torch.Tensor] = {}
        # The parameters that have been assigned, and so no longer follow their formulas.
        self._assigned: set[bytes] = set()
        self._episode: _Episode | None = None
        self._token = _token()
        self._dropped: list[int] = []

    def read(self, array: NamedArray, values: Any) -> Any:
        if not self._is_tracking():
            return values
        if array.of == Of.parameter:
            return self._read_parameter(array, values)
        if not self._token.requires_grad:
            return values
        return _apply(_Reading, self._present_episode(), array, values, self._token)

    def read_table(self, name: bytes, values: Any) -> Any:
        given = self._find(name, is_table=True)
        return values if given is None else self._inputs[given].clone()

    def wrote(self, array: NamedArray, value: Any) -> None:
        if array.of == Of.parameter:
            self._assigned.add(array.owner)
            self._follow(array.owner, False, array.label, value, array.shape)
        else:
            more = [value] if _requires_gradient(value) else []
            self._cut(f"an assignment to {array.label}", "let a parameter set it at a reset", more)

    def wrote_table(self, name: bytes, value: Any, label: str, shape: Shape) -> None:
        self._follow(name, True, label, value, shape)

    def jumped(self, method: str, *, of_all: bool) -> None:
        self._inputs = {given: tensor for given, tensor in self._inputs.items() if not given.is_spent}
        start = self._inputs if method == "reset" and torch.is_grad_enabled() else {}
        if not of_all:
            more = [tensor for given, tensor in start.items() if given.acts_at_reset]
            self._cut(f"a `{method}` of only some worlds", "apply it to them all", more)
            return
        self._episode, self._token = None, _token()
        if start:
            self._token = _apply(_Start, self._present_episode([*start]), *start.values())

    def detach(self) -> None:
        self._inputs, self._episode, self._token = {}, None, _token()

    def step(self, frames: int) -> None:
        call, core = self._call, self._call.core
        if not self._is_tracking():
            if frames > 0 and (self._episode is not None or self._token.requires_grad):
                self._episode, self._token = None, _token()
            self._free_recordings()
            call(core.step, frames)
            return
        episode = self._present_episode()
        for given in self._inputs:
            if given.acts_at_reset and given not in episode.start:
                raise InputError(
                    f"{given.label} acts at a reset, so this step has no gradient by the tensor that it was "
                    "given. Call reset() after assigning it, and outside torch.no_grad(); or call detach()"
                )
            episode.sought.add((given.name, given.is_table))
        try:
            call(core.record, episode.number, frames)
        finally:
            if taken := call(core.recorded_frames, episode.number) - episode.frames:
                episode.frames += taken
                self._token = _apply(
                    _Step, episode, taken, [*self._inputs], self._token, *self._inputs.values()
                )

    def _is_tracking(self) -> bool:
        return bool((self._inputs or self._token.requires_grad) and torch.is_grad_enabled())

    def _present_episode(self, start: list[_Input] | None = None) -> _Episode:
        if self._episode is None:
            self._free_recordings()
            self._episode = _Episode(self._call, self._library, start or [], self._dropped)
        return self._episode

    def _free_recordings(self) -> None:
        while self._dropped:
            self._call(self._call.core.drop_recording, self._dropped.pop())

    def _find(self, name: bytes, is_table: bool) -> _Input | None:
        return next((one for one in self._inputs if (one.name, one.is_table) == (name, is_table)), None)

    def _follow(self, name: bytes, is_table: bool, label: str, value: Any, shape: Shape) -> None:
        if (earlier := self._find(name, is_table)) is not None:
            del self._inputs[earlier]
        if _requires_gradient(value):
            acts_at_reset = self._call(self._call.core.acts_at_reset, name)
            given = _Input(name, is_table, label, shape, acts_at_reset, value.is_leaf)
            self._inputs[given] = self._library.differentiable(value).expand(shape)

    def _read_parameter(self, array: NamedArray, values: torch.Tensor) -> torch.Tensor:
        if (given := self._find(array.owner, is_table=False)) is not None:
            return self._inputs[given].clone(memory_format=torch.contiguous_format)
        if array.owner in self._assigned:
            return values
        names = {array.owner, *self._call(self._call.core.sources, array.owner)}
        sources = [tensor for given, tensor in self._inputs.items() if given.name in names]
        if names & set(self._call(self._call.core.names, Of.state)):
            sources.append(self._token)
        message = f"{array.label} follows a formula, and has no gradient as a reading; compute it in PyTorch"
        return _apply(_Refusal, message, values, *sources)

    def _cut(self, cause: str, advice: str, more: list[torch.Tensor]) -> None:
        self._episode = None
        if not more and not self._token.requires_grad:
            return
        message = (
            f"there is no gradient through {cause}. Either {advice}, or call detach() there to stop the "
            "gradient at that frame"
        )
        self._token = _apply(_Refusal, message, _token(), self._token, *more)
