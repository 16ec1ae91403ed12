"""Identity, verdicts and queues, on mock drivers behind the real loaders."""

import json

import pytest
from harness import MIB, PROGRAMS, PYTHON, columns, op, total

pytestmark = pytest.mark.both_builds


@pytest.fixture
def laptop(here):
    (here.path / "mock.icd").write_text(f"{PROGRAMS}/opencl_driver.so\n")
    manifest = {
        "file_format_version": "1.0.0",
        "ICD": {"library_path": f"{PROGRAMS}/vulkan_driver.so", "api_version": "1.1.0"},
    }
    (here.path / "mock.json").write_text(json.dumps(manifest))
    return {
        "OCL_ICD_VENDORS": here.path / "mock.icd",
        "VK_ICD_FILENAMES": here.path / "mock.json",
        "NODEVICE_SELECT": 1,
    }


def test_devices_are_matched_across_apis(here, laptop):
    listing = json.loads(here.tool("devices", "--json", **laptop).stdout)
    rows = {d["name"]: (d["type"], {a["api"]: a["index"] for a in d["apis"]}) for d in listing["devices"]}
    assert rows == {
        "Mock Integrated": ("integrated", {"opencl": 0, "vulkan": 1}),
        "Mock Discrete": ("discrete", {"opencl": 1, "vulkan": 0}),
    }
    assert [(h["size_bytes"], h["budget_bytes"]) for h in listing["devices"][1]["heaps"]] == [
        (8 << 30, 4 << 30),
        (16 << 30, 8 << 30),
    ]
    assert "VK_ICD_FILENAMES" in here.tool("devices", **laptop).stdout


def test_no_driver_says_what_to_install(here):
    text = here.tool("devices", OCL_ICD_VENDORS=here.path, VK_ICD_FILENAMES="/none.json").stdout
    assert "pocl-opencl-icd" in text and "mesa-vulkan-drivers" in text


@pytest.mark.parametrize(
    "program, device, kind, gpu_status",
    [
        (["opencl_more", "work"], 1, "gpu", 0),
        (["opencl_more", "work"], 0, "integrated", 0),
        (["opencl_more", "work", "fail"], 1, "stopped", 23),
        (["vulkan_more", "labels"], 0, "gpu", 0),
        (["vulkan_more", "labels"], 1, "integrated", 0),
        (["opencl_more", "usm_and_pipes"], 1, "idle", 23),
        (["host", "peak"], 0, "none", 23),
    ],
)
def test_verdicts(here, laptop, program, device, kind, gpu_status):
    verdict = here.profile(*program, TEST_DEVICE=device, **laptop)["verdict"]
    assert verdict["kind"] == kind and here.tool("view").stdout.startswith(verdict["text"])
    assert kind != "stopped" or "clCreateBuffer failed for 1.00 TiB (error -4), with 1.00 MiB live" in verdict["text"]
    here.check("--require-gpu", status=gpu_status)


def test_a_software_device_is_no_gpu(here):
    assert here.preloaded("opencl_more", "work").stdout.startswith("3 ")
    assert [f["kind"] for f in here.check("--require-gpu", status=23)["findings"]] == ["device"]


def test_an_unwatched_api_is_never_taken_for_no_gpu(here):
    (here.path / "libOSMesa.so.8").write_bytes((PROGRAMS / "process_first.so").read_bytes())
    verdict = here.profile(PYTHON, "-c", "import ctypes; ctypes.CDLL('./libOSMesa.so.8')")["verdict"]
    assert verdict["kind"] == "unknown" and "OpenGL" in verdict["text"]
    here.check("--require-gpu", status=3)


def test_requiring_one_device(here, laptop):
    assert here.preloaded("opencl_more", "work", TEST_DEVICE=1, **laptop).stdout == "4 Mock Discrete\n"
    for pattern in ("mock disc", "discrete", "0000:01:00.0", "dd010203-0405-0607-0809-0a0b0c0d0e0f"):
        here.check("--require-device", pattern)
    for pattern in ("integrated", "Radeon", "0000:00:00.0"):
        here.check("--require-device", pattern, status=23)


def test_usm_and_pipes(here, laptop):
    spaces = here.profile("opencl_more", "usm_and_pipes", **laptop)["spaces"]
    assert [total(spaces, "bytes", api="opencl", placement=p) for p in ("host", "accelerator")] == [
        100,
        2000 + 30000 + 400_000,
    ]
    assert [(f["object"], f["bytes"]) for f in here.check(status=23)["findings"]] == [("memory", 30000)]


@pytest.mark.parametrize("graphics", [0, 2])
def test_memory_types_and_every_queue(here, laptop, graphics):
    view = here.profile("vulkan_more", "queues", graphics, 5, MEMPROF_TIMING=1, **laptop)
    assert {s["bytes"]: s["placement"] for s in view["spaces"] if s["api"] == "vulkan"} == {
        1000: "accelerator",
        200: "host",
        30: "accelerator",
    }
    (device,) = [d for d in view["devices"] if d["used"]]
    assert [(q["kind"], q["launches"], q["busy_micros"]) for q in device["queues"]] == [
        ("graphics", graphics, 1000 * graphics),
        ("compute", 5, 5000),
        ("transfer", 0, 250),
    ]
    assert (device["busy_micros"], device["transfers"]["to_device"]["bytes"]) == (5000, 200)
    (failure,) = view["failures"]
    assert (failure["bytes"], failure["heap_bytes"], failure["budget_bytes"], total(failure["holders"], "bytes")) == (
        9 << 30,
        8 << 30,
        4 << 30,
        1030,
    )
    assert "budget was 4.00 GiB" in here.tool("view", "--peak").stdout


def test_nested_labels_roll_up_their_time(here, laptop):
    view = here.profile("vulkan_more", "labels", MEMPROF_TIMING=1, **laptop)
    frame = op(view, "frame")
    assert (
        frame["accelerator_micros"],
        op(view, "frame/blur")["accelerator_micros"],
        frame["inclusive"]["accelerator_micros"],
    ) == (2000, 6000, 8000)
    assert columns(frame["inclusive"])[3] == MIB // 16
