"""Ranges, frameworks' allocators, APIs on one another or side by side, and `devices --verify`."""

import json
import os

import pytest
from device_kit import cl_driver, cl_vendors
from gpu_kit import LIBRARY, SOURCES, cuda_driver, hip_runtime, with_level_zero, with_libraries
from harness import MEMPROF, MIB, columns, op
from kit import FAIL, PASS, check, compiled, profiled, run, scratch, view

RANGES = {"outer": 1000, "outer/größe €": 2000, "outer/registered/described": 3000, "outer/roctx": 4000}


def ranges_program():
    roctx = compiled(SOURCES / "ranges.c", *LIBRARY, "-DAS_ROCTX", name="libroctx64.so.4")
    return [compiled(SOURCES / "ranges.c", roctx)]


@pytest.mark.parametrize("with_tool", [False, True])
def test_ranges_are_ops_and_a_users_tool_still_sees_them(with_tool):
    tool = {"NVTX_INJECTION64_PATH": compiled(SOURCES / "ranges.c", *LIBRARY, "-DAS_TOOL")} if with_tool else {}
    done, profile = profiled(ranges_program(), tool)
    assert done.stdout == run(ranges_program(), tool).stdout and ("the tool saw outer" in done.stdout) == with_tool
    report = view(profile)
    assert {path: sum(columns(op(report, path))) for path in RANGES} == RANGES
    assert op(report, "outer")["inclusive"]["host_temp_bytes"] == sum(RANGES.values())


def test_ranges_go_with_frameworks():
    report = view(profiled(ranges_program(), {"MEMPROF_FRAMEWORKS": "off"})[1])
    assert not any(row["path"].startswith("outer") for row in report["ops"])


def test_a_caching_allocator_is_a_pool():
    c10 = compiled(SOURCES / "caching.c", *LIBRARY, "-DAS_C10", name="libc10.so")
    argv, environment = [compiled(SOURCES / "caching.c", c10, cuda_driver())], with_libraries(cuda_driver())
    done, profile = profiled(argv, environment)
    assert done.stdout == run(argv, environment).stdout
    report = view(profile)
    assert (columns(op(report, "weights"))[3], columns(op(report, "forward"))[2]) == (3 * MIB, 5 * MIB)
    assert (report["peak"]["accelerator_bytes"], op(report, "(cached)")["live_bytes"]) == (20 * MIB, 17 * MIB)
    assert sum(columns(report["totals"])[2:]) == 8 * MIB
    assert check(argv, env=environment)[0] == PASS


def test_a_pool_that_stays_large_is_waste():
    c10 = compiled(SOURCES / "caching.c", *LIBRARY, "-DAS_C10", name="libc10.so")
    profile = profiled([compiled(SOURCES / "caching.c", c10, cuda_driver()), "idle"], with_libraries(cuda_driver()))[1]
    report = view(profile, "--waste")
    assert [row["bytes"] for row in report["waste"] if row["kind"] == "idle_pool"] == [17 * MIB]
    (pool,) = report["timeline"]["pools"]
    assert {(20 * MIB, 19 * MIB), (20 * MIB, 3 * MIB)} <= set(zip(pool["allocated_bytes"], pool["used_bytes"]))
    late = view(profile, "--at", f"{report['process']['wall_micros'] - 200_000}us")
    assert (op(late, "(cached)")["held_bytes"], late["moments"][0]["pools"][0]["used_bytes"]) == (17 * MIB, 3 * MIB)


def test_hip_on_cuda_counts_once():
    runtime = hip_runtime("-DON_CUDA", cuda_driver())
    argv = [compiled(SOURCES / "hip.c", runtime, f"-Wl,-rpath-link,{cuda_driver().parent}"), "one_block"]
    report = view(profiled(argv, with_libraries(runtime, cuda_driver()))[1])
    assert [(row["api"], row["bytes"]) for row in report["spaces"] if row["api"] != "host"] == [("hip", MIB)]


@pytest.mark.parametrize("stacked", [False, True])
def test_two_apis_on_one_device_have_one_row_and_one_peak(stacked):
    driver = cl_driver("-DBUS=1", *["-DON_CUDA", cuda_driver()] * stacked)
    argv = [compiled(SOURCES / "two_apis.c", "-lOpenCL", cuda_driver())]
    environment = with_libraries(cuda_driver(), **cl_vendors(driver), GPU_MOCK_LOG=scratch() / "log")
    report = view(profiled(argv, environment)[1], "--peak")
    assert environment["GPU_MOCK_LOG"].read_text().count("alloc") == 1 + stacked
    (device,) = [row for row in report["devices"] if row["opened"]]
    assert sorted(entry["api"] for entry in device["apis"]) == ["cuda", "opencl"]
    assert device["peak_bytes"] == report["peak"]["accelerator_bytes"] == 8 * MIB
    (peak,) = [row for row in report["peaks"] if row["placement"] == "accelerator"]
    assert peak["bytes"] == sum(holder["bytes"] for holder in peak["holders"]) == 8 * MIB


def verified(**variables):
    done = run([MEMPROF, "devices", "--verify", "--json"], variables)
    return done.returncode, json.loads(done.stdout)["trials"]


def test_verify_agrees_in_every_api():
    status, trials = verified(**with_libraries(cuda_driver(), hip_runtime()), **with_level_zero())
    assert (status, {trial["result"] for trial in trials}) == (PASS, {"agrees"}), trials
    assert sorted(trial["api"] for trial in trials) == "cuda cuda hip hip level_zero opencl vulkan".split()
    assert all("driver_bytes" in trial["figures"] for trial in trials if trial["api"] in ("cuda", "hip"))


def test_verify_fails_where_the_account_is_short():
    status, trials = verified(MEMPROF_NO_VULKAN=1)
    assert (status, [trial["result"] for trial in trials]) == (FAIL, ["agrees", "differs"])
    done = run([MEMPROF, "devices", "--verify"], {"MEMPROF_NO_VULKAN": 1, "TMPDIR": (folder := scratch())})
    assert "DIFFERS" in done.stdout and os.listdir(folder) == []
