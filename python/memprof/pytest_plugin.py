"""The markers `no_device_leaks` and `max_peak`, which fail a test by what its own body does with memory."""

from __future__ import annotations

import gc
import re
import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pytest

import memprof

_FAILURES = pytest.StashKey[list[str]]()
_WATCHES = pytest.StashKey[dict[str, memprof.watch_peak]]()
_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?\s*", re.IGNORECASE)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "no_device_leaks: fail if the test leaves accelerator memory behind")
    config.addinivalue_line("markers", "max_peak(host=SIZE, accelerator=SIZE): fail if the test's memory rises by more")


def _bytes_in(size: object) -> int:
    match = _SIZE.fullmatch(str(size))
    if not match:
        raise ValueError(f"max_peak: {size!r} is not a size; write it like 4096, '512M' or '1.5 GiB'")
    return int(float(match[1]) * 1024 ** " kmgt".index((match[2] or " ").lower()))


def pytest_runtest_setup(item: pytest.Item) -> None:
    """A mistake in the marker is an error of this test alone. For each placement, the closest marker decides."""
    limits: dict[Any, object] = {}
    for marker in item.iter_markers("max_peak"):
        if marker.args or not marker.kwargs:
            raise TypeError("max_peak takes keywords, as in max_peak(host='512M', accelerator='2G')")
        limits = {**marker.kwargs, **limits}
    item.stash[_WATCHES] = {name: memprof.watch_peak(name, _bytes_in(size)) for name, size in limits.items()}


def _held() -> memprof.Usage | None:
    gc.collect()
    return memprof.live("accelerator")


@contextmanager
def _no_device_leaks(failures: list[str]) -> Iterator[None]:
    before = _held()
    yield
    after = _held()

    if not (before and after):
        warnings.warn("memprof could not check for device leaks: run pytest under `memprof run --`", stacklevel=1)
    elif after.bytes > before.bytes or after.objects > before.objects:
        failures.append(
            f"memprof: the test left {after.bytes - before.bytes:,} bytes of device memory behind,"
            f" in {after.objects - before.objects} allocation(s)"
        )


@contextmanager
def _within_limit(failures: list[str], placement: str, watch: memprof.watch_peak) -> Iterator[None]:
    # Earlier tests' garbage would hide a rise, if it were collected during this one.
    gc.collect()
    with watch:
        yield

    if watch.rise is None and watch.began:
        failures.append(f"memprof: the {placement} peak is unknown, since the test's own watch_peak ended max_peak's")
    elif watch.rise is None:
        warnings.warn(f"memprof could not check the {placement} peak: run pytest under `memprof run --`", stacklevel=1)
    elif watch.rise > watch.limit:
        summary = f"memprof: {placement} memory rose by {watch.rise:,} bytes, over the limit of {watch.limit:,}"
        failures.append("\n  ".join([summary, *watch.lines]))


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Measure around the test's own body, so that what its fixtures hold does not count."""
    failures: list[str] = []
    item.stash[_FAILURES] = failures
    with ExitStack() as checks:
        if item.get_closest_marker("no_device_leaks"):
            checks.enter_context(_no_device_leaks(failures))
        for placement, watch in item.stash.get(_WATCHES, {}).items():
            checks.enter_context(_within_limit(failures, placement, watch))
        yield


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    failures: list[str] = item.stash.get(_FAILURES, [])
    if report.when == "call" and report.passed and failures:
        report.outcome = "failed"
        report.longrepr = "\n".join(failures)
