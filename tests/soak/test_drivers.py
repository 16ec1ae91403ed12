"""Two further real drivers that need no GPU: Intel's CPU runtime for OpenCL, and a lavapipe with Vulkan 1.4."""

from pathlib import Path

import pytest
from device_kit import cl_work, viewed, vk_work, waste_bytes
from environments import environment
from harness import MIB, PROGRAMS
from kit import FAIL, PASS, check, compiled

SOURCES = Path(__file__).parent / "programs"


def linked_with(name, *libraries):
    prefix = environment(name)
    return f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", *libraries


@pytest.fixture
def intel():
    return {"OCL_ICD_VENDORS": environment("intel-opencl") / "etc/OpenCL/vendors"}


@pytest.fixture
def lavapipe():
    prefix = environment("lavapipe")
    (manifest,) = prefix.glob("share/vulkan/icd.d/lvp_icd*.json")
    return {"VK_ICD_FILENAMES": manifest, "LD_LIBRARY_PATH": prefix / "lib"}


def test_a_clean_program_passes_on_intels_runtime(intel):
    assert check([PROGRAMS / "opencl", "clean"], env=intel)[0] == PASS
    assert viewed(cl_work("one_launch"), intel)["verdict"]["kind"] == "software"


def test_leaked_kernels_fail_on_intels_runtime(intel):
    assert check(cl_work("leaked_kernels"), env=intel)[0] == FAIL


def test_workers_that_serve_both_the_driver_and_the_program(intel):
    program = compiled(SOURCES / "shared_workers.cc", *linked_with("intel-opencl", "-ltbb", "-lOpenCL"))
    status, report = check([program], env=intel)
    assert (status, report["findings"]) == (PASS, [])
    findings = check([program, "lose"], env=intel)[1]["findings"]
    assert sum(finding["bytes"] for finding in findings) == 200 * 1234


def test_waste_on_vulkan_1_4(lavapipe):
    assert waste_bytes(vk_work("unused_buffer"), lavapipe) == {"never_used": 24 * MIB}


def test_the_commands_of_vulkan_1_4(lavapipe):
    program = [compiled(SOURCES / "vulkan_1_4.c", *linked_with("lavapipe", "-lvulkan"))]
    (device,) = viewed(program, lavapipe)["devices"]
    assert (device["transfers"]["to_device"]["bytes"], device["transfers"]["from_device"]["bytes"]) == (
        4 * MIB,
        4 * MIB,
    )
    assert waste_bytes(program, lavapipe) == {"never_used": 32 * MIB}
    assert check(program, env=lavapipe)[0] == PASS
