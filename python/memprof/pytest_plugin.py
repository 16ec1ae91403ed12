"""The marker `no_device_leaks`, which fails a test that leaves device memory behind."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Generator
from typing import Any

import pytest

import memprof

_LEFT = pytest.StashKey[str]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "no_device_leaks: fail if the test leaves accelerator memory behind")


def _held() -> memprof.Usage | None:
    gc.collect()
    return memprof.live("accelerator")


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Measure around the test's own body, so that what its fixtures hold does not count."""
    marked = item.get_closest_marker("no_device_leaks") is not None
    before = _held() if marked else None
    yield
    after = _held() if marked else None

    if before and after and (after.bytes > before.bytes or after.objects > before.objects):
        item.stash[_LEFT] = (
            f"memprof: the test left {after.bytes - before.bytes:,} bytes of device memory behind,"
            f" in {after.objects - before.objects} allocation(s)"
        )
    elif marked and not (before and after):
        warnings.warn("memprof could not check for device leaks: run pytest under `memprof run --`", stacklevel=1)


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.when == "call" and report.passed and _LEFT in item.stash:
        report.outcome = "failed"
        report.longrepr = item.stash[_LEFT]
