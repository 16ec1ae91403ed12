"""HIP on a mock, and Level Zero on a mock behind the real loader."""

import pytest
from gpu_kit import SOURCES, account_equals_log, hip_runtime, with_level_zero, with_libraries
from harness import BUILD, MIB, columns, op
from kit import FAIL, PASS, check, compiled, run

TIMING = pytest.mark.parametrize("timing", [0, 1])


def hip(*words, **variables):
    return [compiled(SOURCES / "hip.c", hip_runtime()), *words], with_libraries(hip_runtime(), **variables)


def level_zero(*words, linked=True, **variables):
    linking = ["-DLINKED", "-lze_loader"] if linked else []
    return [compiled(SOURCES / "level_zero.c", *linking), *words], with_level_zero(**variables)


def leaks(argv, environment):
    status, report = check(argv, env=environment)
    assert status == (FAIL if report["findings"] else PASS)
    return [(finding["api"], finding["count"], finding["bytes"]) for finding in report["findings"]]


def assertions_hold(argv, environment):
    done = run(argv, {**environment, "LD_PRELOAD": BUILD / "debug/libmemprof.so"})
    return done.returncode == 0 and "wrote" in done.stderr


@TIMING
@pytest.mark.parametrize("mode", ["steps", "kinds", "graphs", "packed"])
def test_hips_account_is_the_runtimes(mode, timing):
    program = hip(mode, MEMPROF_TIMING=timing)
    account_equals_log(*program, "hip")
    assert leaks(*program) == [] and assertions_hold(*program)


def test_hips_ops_steps_and_time():
    report = account_equals_log(*hip("steps", MEMPROF_TIMING=1), "hip")[0]
    assert columns(op(report, "new_block")) == (0, 0, 20 * MIB, 4 * MIB)
    assert (op(report, "inc")["accelerator_micros"], report["verdict"]["kind"]) == (20_000, "gpu")


def test_a_packed_buffer_names_memory_on_the_threads_device():
    report = account_equals_log(*hip("packed"), "hip")[0]
    assert sum(columns(op(report, "blur"))) == 2 * MIB
    assert [(device["peak_bytes"], device["launches"]) for device in report["devices"]] == [(0, 0), (2 * MIB, 1)]


def test_what_hips_reset_frees_is_a_leak():
    account_equals_log(*hip("resets"), "hip")
    assert leaks(*hip("resets")) == [("hip", 3, 24 * MIB)]


@TIMING
@pytest.mark.parametrize("linked", [True, False])
@pytest.mark.parametrize("mode", ["steps", "lists", "kinds"])
def test_level_zeros_account_is_the_drivers(mode, linked, timing):
    program = level_zero(mode, linked=linked, MEMPROF_TIMING=timing)
    account_equals_log(*program, "level_zero")
    assert leaks(*program) == [] and assertions_hold(*program)


@pytest.mark.parametrize("mode, launches, size, steps", [("steps", 40, 20 * MIB, 20), ("lists", 5, 2 * MIB, 5)])
def test_level_zeros_ops_steps_and_timestamps_that_wrap(mode, launches, size, steps):
    report = account_equals_log(*level_zero(mode, MEMPROF_TIMING=1), "level_zero")[0]
    kernel = op(report, "main::inc")
    assert (sum(columns(kernel)), report["steps"]["count"]) == (size, steps)
    assert kernel["accelerator_micros"] == report["devices"][0]["busy_micros"] == 1000 * launches


def test_level_zeros_failures_and_leaks():
    (failure,) = account_equals_log(*level_zero("kinds"), "level_zero")[0]["failures"]
    assert failure["bytes"] == 5000 * MIB
    assert leaks(*level_zero("lose")) == [("level_zero", 1, 123456)]
