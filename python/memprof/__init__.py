"""Scopes, steps and queries for memprof. Unless libmemprof.so is preloaded, they do nothing."""

from __future__ import annotations

import ctypes
from contextlib import ContextDecorator
from typing import Literal, NamedTuple

__all__ = ["Device", "Usage", "active", "device_used", "live", "op", "step", "watch_peak"]

_process = ctypes.CDLL(None)
_ACTIVE = hasattr(_process, "memprof_op_begin")
_PLACEMENTS = {"host": 0, "accelerator": 1}
_NOT_WATCHED = 2**64 - 1
_USES = ("unknown", "none", "idle", "software", "gpu")


class Usage(NamedTuple):
    """What the process holds in one placement."""

    bytes: int
    objects: int
    handles: int
    """Accelerator only: events, kernels and other objects without bytes."""


class Device(NamedTuple):
    """Where work has run so far."""

    use: str
    """One of unknown, none, idle, software and gpu."""
    name: str


def active() -> bool:
    """Whether memprof is in this process."""
    return _ACTIVE


class op(ContextDecorator):
    """A scope, as `with memprof.op("name"):` or `@memprof.op("name")`.

    Scopes belong to a thread, so one must not stay open across an `await` or a `yield`.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('memprof.op takes a name, as in @memprof.op("load")')
        self._name = name.encode(errors="replace")

    def __enter__(self) -> None:
        if _ACTIVE:
            _process.memprof_op_begin(self._name)

    def __exit__(self, *exception: object) -> None:
        if _ACTIVE:
            _process.memprof_op_end()


def step() -> None:
    """End a step: one frame, batch or iteration."""
    if _ACTIVE:
        _process.memprof_step()


def _number_of(placement: str) -> int:
    if placement not in _PLACEMENTS:
        raise ValueError(f"the placement is 'host' or 'accelerator', not {placement!r}")
    return _PLACEMENTS[placement]


def live(placement: Literal["host", "accelerator"] = "accelerator") -> Usage | None:
    """What is live now, or None if that placement is not being recorded exactly."""
    number = _number_of(placement)
    figures = (ctypes.c_uint64 * len(Usage._fields))()
    return Usage(*figures) if _ACTIVE and _process.memprof_live(number, figures) else None


class watch_peak:
    """How far a placement rises inside a `with` block, in the whole process. An inner block ends the outer's watch."""

    def __init__(self, placement: Literal["host", "accelerator"], limit: int) -> None:
        self._placement = _number_of(placement)
        self.began = False
        """Whether memprof could start the watch."""
        # Made beforehand, so that it is no part of the rise.
        self._text = ctypes.create_string_buffer(8192)
        self.limit = limit
        self.rise: int | None = None
        """After the block: the most bytes above the level at its start, or None if that was not recorded exactly."""
        self.lines: list[str] = []
        """After the block: the Python lines that had gained most, if the rise passed the limit."""

    def __enter__(self) -> watch_peak:
        if hasattr(_process, "memprof_peak_begin"):
            self.began = bool(_process.memprof_peak_begin(self._placement, ctypes.c_uint64(self.limit)))
        return self

    def __exit__(self, *exception: object) -> None:
        if self.began:
            _process.memprof_peak_end.restype = ctypes.c_uint64
            rise = _process.memprof_peak_end(self._placement, self._text, ctypes.c_size_t(len(self._text)))
            self.rise = None if rise == _NOT_WATCHED else rise
            self.lines = self._text.value.decode(errors="replace").splitlines()


def device_used() -> Device:
    """Say whether work has run on a GPU, and on which."""
    name = ctypes.create_string_buffer(256)
    use = _process.memprof_device_used(name, ctypes.c_size_t(len(name))) if _ACTIVE else 0
    return Device(_USES[use], name.value.decode(errors="replace"))
