"""Real clients of CUDA, HIP, Level Zero and NVTX, on the mock drivers."""

import pytest
from environments import environment, python_of
from gpu_kit import (
    SOURCES,
    account_equals_log,
    cuda_driver,
    hip_runtime,
    with_level_zero,
    with_libraries,
)
from harness import MIB, columns, op
from kit import FAIL, PASS, check, compiled, profiled, run, scratch, view

CLIENTS = SOURCES / "clients"


def built(*words, env=None):
    output = scratch() / "program"
    done = run([*words, "-o", output], env, timeout=600)
    assert done.returncode == 0, done.stderr
    return output


def test_cuda_core():
    argv, variables = [python_of("cuda"), CLIENTS / "with_cuda_core.py"], with_libraries(cuda_driver())
    report, log, _ = account_equals_log(argv, variables, "cuda")
    assert (log.bytes["accelerator"], sum(log.launches.values()), sum(columns(op(report, "inc")))) == (MIB, 3, MIB)
    assert check(argv, "--leaks=device", "--require-gpu", env=variables)[0] == PASS


def test_numba_cuda():
    driver = cuda_driver("-DWITHOUT_VERSION_13")
    variables = with_libraries(driver, GPU_MOCK_VERSION=11080, NUMBA_CUDA_DRIVER=driver, CUDA_HOME=environment("cuda"))
    _, log, _ = account_equals_log([python_of("cuda"), CLIENTS / "with_numba.py"], variables, "cuda")
    assert (log.bytes["accelerator"], sum(log.launches.values())) == (4000, 3)


def test_hashcat():
    options = "--quiet --backend-ignore-opencl --backend-ignore-hip -d 1 --self-test-disable --potfile-disable"
    attack = f"--hwmon-disable --force -n 1 -u 1 -T 32 -m 0 -a 3 {'0' * 32} '?d?d'"
    # Its status is 1 when it has found nothing.
    argv = ["sh", "-c", f"hashcat {options} {attack} > /dev/null; [ $? = 1 ]"]
    variables = with_libraries(cuda_driver(), environment("cuda") / "lib/libnvrtc.so", HOME=scratch())
    _, log, _ = account_equals_log(argv, variables, "cuda", timeout=600, whole_run=True)
    assert log.allocs["accelerator"] > 20 and len(log.launches) > 2


def test_a_hipcc_program():
    argv = [built("hipcc", "--offload-arch=gfx900", CLIENTS / "with_hip.hip")]
    report, log, _ = account_equals_log(argv, with_libraries(hip_runtime()), "hip")
    assert (log.bytes["accelerator"], op(report, "inc")["launches"]) == (MIB, 3)
    assert check(argv, env=with_libraries(hip_runtime()))[0] == PASS


def test_rocrand():
    argv = [compiled(CLIENTS / "with_rocrand.cc", "-D__HIP_PLATFORM_AMD__", "-lrocrand", "-lamdhip64")]
    _, log, _ = account_equals_log(argv, with_libraries(hip_runtime()), "hip")
    assert (log.bytes["accelerator"], sum(log.launches.values())) == (7 * MIB, 2)


def test_a_sycl_program():
    prefix = environment("sycl")
    compiler = ["micromamba", "run", "-p", prefix, "icpx", "-fsycl", f"-Wl,-rpath,{prefix}/lib"]
    argv = [built(*compiler, CLIENTS / "with_sycl.cc")]
    variables = with_level_zero(ONEAPI_DEVICE_SELECTOR="level_zero:gpu", LD_LIBRARY_PATH=prefix / "lib")
    report, log, _ = account_equals_log(argv, variables, "level_zero")
    assert (op(report, "main::inc")["launches"], sum(columns(op(report, "main::inc")))) == (3, 8 * MIB)
    assert check(argv, "--leaks=device", env=variables)[0] == PASS
    assert check([*argv, "leak"], "--leaks=device", env=variables)[0] == FAIL


def test_nvtx_itself():
    include = environment("cuda") / "targets/x86_64-linux/include"
    report = view(profiled([compiled(CLIENTS / "with_nvtx.cc", f"-I{include}")])[1])
    sizes = {"outer": 1000, "outer/wide": 2000, "outer/registered": 3000}
    assert {path: sum(columns(op(report, path))) for path in sizes} == sizes


@pytest.mark.parametrize("name", ["torch-old", "torch-new"])
def test_pytorchs_own_library_takes_the_reports_of_a_device_allocator(name):
    prefix = environment(name)
    linking = [
        cuda_driver(),
        f"-L{prefix}/lib",
        f"-Wl,-rpath,{prefix}/lib",
        "-Wl,--no-as-needed",
        "-ltorch_cpu",
        "-lc10",
    ]
    allocator = compiled(SOURCES / "caching.c", "-shared", "-fPIC", "-Dmain=allocate", *linking)
    script = f"import ctypes, torch; ctypes.CDLL('{allocator}').allocate()"
    report = view(profiled([python_of(name), "-c", script], with_libraries(cuda_driver()))[1])
    assert (columns(op(report, "weights"))[3], op(report, "(cached)")["live_bytes"]) == (3 * MIB, 17 * MIB)
