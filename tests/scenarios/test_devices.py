"""OpenCL and Vulkan on PoCL and lavapipe. The figures are those in the programs' headers."""

import re
import shutil
import time

import pytest
from driver_logs import POCL_LOG, VULKAN_CAPTURE, sizes_in_pocl_log, sizes_in_vulkan_capture
from harness import BUILD, MIB, PROGRAMS, PYTHON, ROOT, SHIM, columns, ffmpeg, functions, op, total

pytestmark = pytest.mark.both_builds

VALIDATION = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}
DOORS = {
    "linked": ("opencl", ""),
    "dlopen": ("opencl_dlopen", ""),
    "dlsym only": ("opencl_dlopen", PROGRAMS / "no_layers.so"),
}

OPENCL = {
    "clean": (22, 7_340_032, 2_359_296, 20, None),
    "leak-buffer": (23, 7_463_488, 2_482_752, 20, ("memory", 123_456, "create_lost_buffer")),
    "leak-event": (22, 7_340_032, 2_359_296, 20, ("event", 0, "enqueue_lost_event")),
    "leak-kernel": (22, 7_340_032, 2_359_296, 20, ("kernel", 0, "create_lost_kernel")),
    "leak-host": (22, 7_340_032, 2_359_296, 20, ("block", 1, "lose_host_byte")),
    "leak-in-callback": (22, 7_340_032, 2_359_296, 20, ("block", 777, "on_event_complete")),
    "retained": (23, 7_540_032, 2_559_296, 20, ("memory", 200_000, "create_shared_buffer")),
    "sub-buffer": (23, 7_864_320, 2_883_584, 20, ("memory", 524_288, "create_lost_sub_buffer")),
    "grow": (42, 8_650_752, 3_670_016, 20, None),
    "failed": (22, 7_340_032, 2_359_296, 20, None),
    "no-launch": (1, 40_960, 40_960, 0, None),
}
VULKAN = {
    "clean": (2, 5_242_880, 2, 0),
    "leak-memory": (3, 5_586_944, 2, 344_064),
    "leak-device": (2, 5_242_880, 2, 5_242_880),
    "grow": (22, 7_864_320, 2, 0),
    "suballoc": (3, 22_020_096, 22, 0),
}


def figures(view, api):
    return tuple(total(view["spaces"], key, api=api) for key in ("allocs", "bytes", "peak_bytes"))


@pytest.mark.parametrize("program", ["ops", "ops_fixed"])
def test_nested_scopes_to_the_byte(here, program):
    view = here.profile(program)
    assert {row["path"]: (row["calls"], *columns(row)) for row in view["ops"] if row["path"] != "main"} == {
        "load": (1, 3000, 50000, 0, 1_048_576),
        "If": (10, 0, 0, 0, 0),
        "If/then": (5, 0, 0, 0, 0),
        "If/then/MatMul": (5, 35000, 500, 1_310_720, 0),
        "If/else": (5, 4500, 0, 0, 0),
    }
    assert columns(op(view, "If")["inclusive"]) == (39500, 500, 1_310_720, 0)
    assert here.check()["findings"] == []


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("mode", OPENCL)
def test_opencl_modes(here, door, mode):
    *expected, launches, leak = OPENCL[mode]
    view = here.profile(DOORS[door][0], mode, behind=DOORS[door][1])
    assert figures(view, "opencl") == tuple(expected) and total(view["devices"], "launches") == launches
    findings = here.check(status=23 if leak else 0)["findings"]
    assert [(f["object"], f["bytes"], functions(f)[0], f["count"]) for f in findings] == ([(*leak, 1)] if leak else [])
    if mode == "retained":
        assert [stack[0]["function"] for stack in findings[0]["retains"]] == ["retain_shared_buffer"]
    if mode == "failed":
        assert [(f["bytes"], functions(f)[0]) for f in view["failures"]] == [(1 << 50, "create_oversized_buffer")]


@pytest.mark.parametrize("program", ["vulkan", "vulkan_dlopen"])
@pytest.mark.parametrize("mode", VULKAN)
def test_vulkan_modes(here, program, mode):
    allocs, size, buffers, leaked = VULKAN[mode]
    view = here.profile(program, mode)
    assert figures(view, "vulkan") == (allocs, size, size) and total(view["bindings"], "allocs") == buffers
    result = here.check(status=23 if leaked else 0)
    assert total(result["findings"], "bytes") == leaked
    if mode == "leak-memory":
        assert [(f["name"], functions(f)[0]) for f in result["findings"]] == [("lost", "allocate_lost_memory")]
    if mode == "leak-device":
        assert {f["object"] for f in result["findings"]} == {
            "memory",
            "buffer",
            "pipeline",
            "pipeline_layout",
            "descriptor_set_layout",
            "descriptor_pool",
            "command_pool",
        }
        assert here.check("--strict", status=23)["findings"][0]["object"] == "device"
        assert "Root cause: a device was never destroyed" in here.tool("check", status=23).stdout
    if mode == "suballoc":
        assert [(b["bound_bytes"], b["largest_free_bytes"]) for b in view["blocks"] if b["name"] == "pool"] == [
            (1_310_720, 16 * MIB - 1_310_720)
        ]


@pytest.mark.parametrize("program", ["opencl", "vulkan"])
def test_clean_runs_pass_twenty_times_from_a_cold_cache(here, program):
    for attempt in range(20):
        cache = here.path / f"cache{attempt // 10}"
        assert here.check("--", program, "clean", POCL_CACHE_DIR=cache, XDG_CACHE_HOME=cache)["profiles"] == 1


def test_the_linker_that_a_driver_starts_for_a_query_is_not_recorded(here):
    """pyopencl asks for a program's binaries, which makes PoCL link them."""
    cache = here.path / "cache"
    here.preloaded(PYTHON, ROOT / "tests/programs/pycl.py", POCL_CACHE_DIR=cache, XDG_CACHE_HOME=cache)
    assert list(cache.rglob("*.so"))
    assert [path.name for path in here.path.rglob("*.pb")] == ["run_meta.pb"]


def test_kernels_name_memory_and_software_devices_can_count_as_host(here):
    view = here.profile("opencl", "clean")
    assert (columns(op(view, "scale")), op(view, "scale")["calls"]) == ((0, 0, 20 * 262_144, 2 * MIB), 20)
    assert (
        op(view, "scale")["at_peak_bytes"] == 2_359_296
        and view["driver"]["peak_bytes"] > 10 * view["peak"]["host_bytes"]
    )
    assert columns(op(here.view("--cpu-devices", "host"), "scale")) == (20 * 262_144, 2 * MIB, 0, 0)


def test_images_views_svm_pinned_and_aliases(here):
    view = here.profile("opencl_more", "kinds")
    spaces = {
        (s["placement"], s["alias"]): (s["allocs"], s["bytes"], s["live_allocs"])
        for s in view["spaces"]
        if s["api"] == "opencl"
    }
    assert spaces == {
        ("accelerator", False): (3, 65536 + 8192 + 20000, 0),
        ("host", False): (1, 3000, 0),
        ("host", True): (1, 8192, 0),
    }
    assert sum(columns(op(view, "touch"))) == 65536 + 20000
    transfers = view["devices"][0]["transfers"]
    assert (transfers["to_device"], transfers["from_device"]) == ({"count": 1, "bytes": 700}, {"count": 1, "bytes": 50})


@pytest.mark.parametrize("markers, rule, steps, tags", [(0, "wait", 5, (0, MIB)), (2, "marker", 2, (MIB, 0))])
def test_a_higher_boundary_restarts_the_history(here, markers, rule, steps, tags):
    view = here.profile("opencl_more", "restart_steps", markers)
    assert (view["steps"]["rule"], view["steps"]["count"], columns(view["totals"])[2:]) == (rule, steps, tags)


def test_labels_name_memory_and_nest(here):
    view = here.profile("vulkan_more", "labels")
    assert [(op(view, path)["calls"], op(view, path)["launches"]) for path in ("frame", "frame/blur")] == [
        (2, 2),
        (2, 6),
    ]
    assert op(view, "frame/blur")["accelerator_persistent_bytes"] == 65536


@pytest.mark.parametrize("timing", [0, 1])
@pytest.mark.parametrize(
    "program", [["vulkan", "suballoc"], ["vulkan_more", "labels"], ["xvfb-run", "-a", "vkcube", "--c", "5"]]
)
def test_the_validation_layer_has_no_complaint(here, program, timing):
    watched = here.preloaded(*program, MEMPROF_TIMING=timing, MEMPROF_QUIET=1, **VALIDATION)
    assert "VUID" not in watched.stdout + watched.stderr
    assert (here.view(".")["totals"]["accelerator_micros"] > 0) == bool(timing)


def test_the_validation_layer_is_really_listening(here):
    assert "VUID" in here.preloaded("vulkan", "leak-memory", **VALIDATION).stdout


def test_a_library_copied_alone_still_sees_vulkan(here):
    here.native("vulkan", "clean", LD_PRELOAD=shutil.copy(SHIM, here.path), TMPDIR=here.path)
    assert figures(here.view(), "vulkan")[1] == 5_242_880


def test_a_layer_that_is_shut_out_gives_no_verdict(here):
    assert "did not load memprof's layer" in str(
        here.check("--", "vulkan", "leak-memory", MEMPROF_NO_VULKAN=1, status=3)["notes"]
    )


def test_device_only_recording(here):
    assert (
        total(
            here.check("--leaks", "device", "--host", "off", "--", "opencl", "leak-buffer", status=23)["findings"],
            "bytes",
        )
        == 123_456
    )
    here.check("--host", "off", "--", "opencl", "clean", status=3)


def test_control_flow_reports_the_programs_own_event_times(here):
    began = time.monotonic()
    printed = here.preloaded("opencl_more", "control_flow", MEMPROF_TIMING=1).stdout
    whole_run = (time.monotonic() - began) * 1e6
    branch, loop, inside_scopes, around_scopes, in_main = map(int, printed.split())
    view = here.view()
    assert [op(view, path)["inclusive"]["accelerator_micros"] for path in ("If", "Loop")] == [
        branch // 1000,
        loop // 1000,
    ]
    assert (op(view, "If")["accelerator_micros"], op(view, "unwaited")["launches"]) == (0, 1)
    # Scopes are timed in ticks, whose rate is measured, and so may be a little off.
    least, most = 0.99 * inside_scopes, 1.01 * around_scopes
    assert least <= view["time"]["scoped_micros"] <= most
    assert in_main - most <= view["time"]["remainder_micros"] <= whole_run - least


def test_the_program_cannot_tell_that_it_is_timed(here):
    assert here.preloaded("opencl_more", "snoop", MEMPROF_TIMING=1).stdout == here.native("opencl_more", "snoop").stdout
    assert here.view()["devices"][0]["busy_micros"] > 0


UMAT = [PYTHON, ROOT / "tests/programs/umat.py"]
REAL = {
    "clpeak": (["clpeak", "-p", "0", "-d", "0", "--kernel-latency"], 2, {"global_bandwidth_v1_local_offset": 20_002}),
    "ffmpeg opencl": (ffmpeg("opencl=d:0.0", "avgblur_opencl"), 9, {"avgblur_horiz": 30, "avgblur_vert": 30}),
    "pyopencl": ([PYTHON, ROOT / "tests/programs/pycl.py"], 22, {"axpbyz": 10, "multiply": 10}),
    "opencv": (["env", "OPENCV_OPENCL_DEVICE=:CPU:", *UMAT], 21, {"KF": 10, "arithm_flip_cols": 10}),
    "opencv on the host": (UMAT, 0, {}),
    "clblast": (["sdot"], 8, {"Xdot": 5, "XdotEpilogue": 5}),
    "vkcube": (["xvfb-run", "-a", "vkcube", "--c", "20"], 5, {"(draw)": 20}),
    "ffmpeg vulkan": (ffmpeg("vulkan=d:0", "hflip_vulkan"), 72, {"(dispatch HASH)": 10}),
}


@pytest.mark.parametrize("name", REAL)
def test_real_programs(here, name):
    """Libraries size their buffers for the device, so the bytes are those that the driver logs in this run."""
    program, allocs, launches = REAL[name]
    is_vulkan = name in ("vkcube", "ffmpeg vulkan")
    native, watched = here.native(*program), here.preloaded(*program, **(VULKAN_CAPTURE if is_vulkan else POCL_LOG))
    sizes = sizes_in_vulkan_capture(here) if is_vulkan else sizes_in_pocl_log(watched.stderr)
    assert name == "clpeak" or watched.stdout == native.stdout
    view = here.view(".")
    spaces = [s for s in view["spaces"] if s["api"] != "host" and not s["estimated"]]
    assert total(spaces, "allocs") == len(sizes) == allocs
    assert total(spaces, "bytes") == sum(sizes)
    assert {re.sub(r" [0-9a-f]{8}\)", " HASH)", k["name"]): k["launches"] for k in view["kernels"]} == launches
    assert view["verdict"]["kind"] in (["software", "unknown"] if launches else ["none", "unknown"])
    assert ("Ran on a software device" in view["verdict"]["text"]) == bool(launches)

    kept = [note for note in here.check("--leaks", "device", ".")["notes"] if note["kind"] == "kept"]
    if name == "opencv":
        assert [total(kept, "count", object=kind) for kind in ("context", "queue", "program")] == [1, 1, 2]
    if name == "vkcube":
        queue = view["devices"][0]["queues"][0]
        assert (queue["presents"], queue["submits"], view["steps"]["rule"]) == (20, 21, "present")


@pytest.mark.parametrize("program, expected", [("opencl_more", (400, 1_024_000)), ("vulkan_more", (100, 409_600))])
def test_threads_share_a_device_with_no_race(here, program, expected):
    runtime = here.native("cc", "-print-file-name=libtsan.so").stdout.strip()
    sanitized = f"LD_PRELOAD={runtime} {BUILD}/thread/libmemprof.so"
    settings = {"TSAN_OPTIONS": "ignore_noninstrumented_modules=1", "MEMPROF_HOST": "off", "MEMPROF_TIMING": 1}
    for run in (
        lambda: here.preloaded(program, "threads", MEMPROF_TIMING=1),
        lambda: here.native("setarch", "-R", "env", sanitized, PROGRAMS / program, "threads", **settings),
    ):
        assert "ThreadSanitizer" not in run().stderr
        view = here.view()
        assert figures(view, program.split("_")[0])[:2] == expected and total(view["devices"], "launches") == 200
        (here.path / "run_meta.pb").unlink()
