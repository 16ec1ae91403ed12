"""Faults in what memprof does to OpenCL and Vulkan programs, and in what it says of them."""

import json
import re
from pathlib import Path

import pytest
from device_kit import (
    HERE,
    LIBRARY,
    accelerator_bytes,
    accelerator_peak,
    cl_driver,
    cl_gpu,
    cl_vendors,
    cl_work,
    lavapipe,
    native,
    recorded,
    unchanged,
    viewed,
    vk_features,
    vk_gpu,
    vk_work,
    waste_bytes,
)
from harness import BUILD, MEMPROF, MIB, PROGRAMS, SHIM
from kit import FAIL, NO_VERDICT, PASS, POCL, Missing, check, compiled, holds, profiled, run, same, scratch, view

# Harm to the program


def test_object_name_without_debug_utils():
    """vkGetDeviceProcAddr gives vkSetDebugUtilsObjectNameEXT though the extension is off; calling it is harmless.
    mpv does this. Loader 1.3.239 takes it from a layer's instance lookup; the device lookup below has none."""
    unchanged(vk_work("debug_utils_not_enabled", "name"), lavapipe())


def test_command_label_without_debug_utils():
    """The same holds for vkCmdBeginDebugUtilsLabelEXT and its end: the program ends with status 0."""
    unchanged(vk_work("debug_utils_not_enabled", "command_label"), lavapipe())


def test_queue_label_without_debug_utils():
    """The same holds for vkQueueBeginDebugUtilsLabelEXT and its end: the program ends with status 0."""
    unchanged(vk_work("debug_utils_not_enabled", "queue_label"), lavapipe())


def bundled_loader():
    """The system's loader under another soname, as a Python wheel ships it."""
    system = Path(run(["cc", "-print-file-name=libOpenCL.so.1"]).stdout.strip())
    if not system.is_file():
        raise Missing("no OpenCL loader is installed")
    copy = scratch() / "libOpenCL-9.so"
    copy.write_bytes(system.read_bytes().replace(b"libOpenCL.so.1\0", b"libOpenCL-9.so\0"))
    return copy


def test_bundled_loader():
    """A plugin with a private loader sees the devices of both drivers, as it does natively.
    Its two buffers of 3 MiB are recorded."""
    loader = bundled_loader()
    plugin = compiled(HERE / "cl_loaders.c", *LIBRARY, loader, f"-Wl,-rpath,{loader.parent}", name="plugin.so")
    env = cl_vendors(cl_driver('-DNAME="Red GPU"', name="libred.so"), cl_driver('-DNAME="Blue GPU"', name="libblue.so"))
    profile = unchanged([compiled(HERE / "cl_loaders.c", "-DHOST"), plugin], env)
    same(accelerator_bytes(view(profile)["totals"]), 6 * MIB, "accelerator bytes")


def probe(mode):
    loader = cl_driver(name="libOpenCL.so.1")
    return [compiled(HERE / "cl_loaders.c", "-DPROBE", "-D_GNU_SOURCE", loader, f"-Wl,-rpath,{loader.parent}"), mode]


def test_lookup_of_function_that_loader_lacks():
    """With a loader that has no clCreateProgramWithIL, dlsym(RTLD_DEFAULT) finds none."""
    unchanged(probe("by_lookup"), {})


def test_call_of_function_that_loader_lacks():
    """A weak reference to that function is null, or else the call gives a null handle and sets the error."""
    same(native(probe("by_weak_symbol"), {}), "absent\n", "native output")
    done, _ = profiled(probe("by_weak_symbol"))
    holds(done.stdout in ("absent\n", "handle 0, an error\n"), f"the program got: {done.stdout}")


# Figures and verdicts


def test_released_buffers_that_commands_keep():
    """50 released buffers of 2 MiB live until their queued fills have run: the peak is 100 MiB, over a 16 MiB budget.
    If each fill is waited for, the budget holds."""
    if native(cl_work("queued_fills"), POCL) != "50 alive\n":
        raise Missing("the driver does not keep the buffers")
    same(accelerator_peak(view(recorded(cl_work("queued_fills"), POCL))), 100 * MIB, "peak")
    same(check(cl_work("queued_fills"), "--max-accelerator-peak", "16M", env=POCL)[0], 23, "status")
    same(check(cl_work("queued_fills"), "--leaks", "device", env=POCL)[0], 0, "status of the leak rule")
    same(check(cl_work("queued_fills", "waits"), "--max-accelerator-peak", "16M", env=POCL)[0], 0, "status with waits")


def gate_on_mapped_frames(*rules):
    if native(cl_work("mapped_frames"), POCL) != "40 alive\n":
        raise Missing("the driver frees a buffer that is still mapped")
    same(check(cl_work("mapped_frames", "unmaps"), *rules, env=POCL)[0], 0, "status with unmaps")
    status, report = check(cl_work("mapped_frames"), *rules, env=POCL)
    same(status, 23, "status")
    return report["findings"]


def test_released_while_mapped_leaks():
    """The driver never frees 40 buffers of 1 MiB that are released with no unmap: that is a leak of 40 MiB."""
    same(sum(finding["bytes"] for finding in gate_on_mapped_frames("--leaks", "device")), 40 * MIB, "leaked bytes")


def test_released_while_mapped_grows():
    """One such buffer in each of 40 steps is growth."""
    same({finding["kind"] for finding in gate_on_mapped_frames("--growth")}, {"growth"}, "kinds")


def test_leaked_kernels_of_two_names():
    """One stack leaks 3 kernels named blur and 5 named sharpen, and the findings say so."""
    _, report = check(cl_work("leaked_kernels"), "--leaks", "device", env=cl_gpu())
    counts = {
        name: sum(finding["count"] for finding in report["findings"] if name in finding["message"])
        for name in ("blur", "sharpen")
    }
    same(counts, {"blur": 3, "sharpen": 5}, "leaked kernels")


def test_invalid_argument_is_not_out_of_memory():
    """CL_INVALID_CONTEXT from clCreateBuffer, after the last launch, is no lack of memory: the work ran on the GPU."""
    same(viewed(cl_work("null_context"), cl_gpu())["verdict"]["kind"], "gpu", "verdict")
    same(check(cl_work("null_context"), "--require-gpu", env=cl_gpu())[0], 0, "status")


def test_out_of_memory_code_is_named():
    """When clCreateBuffer fails with -4, -5 or -6 the work has stopped, and the verdict names the code and device."""
    for code, name in (
        (-4, "CL_MEM_OBJECT_ALLOCATION_FAILURE"),
        (-5, "CL_OUT_OF_RESOURCES"),
        (-6, "CL_OUT_OF_HOST_MEMORY"),
    ):
        verdict = viewed(cl_work("full_at_create"), {**cl_gpu(), "FULL_CODE": code})["verdict"]
        same(verdict["kind"], "stopped", f"verdict for {code}")
        holds(name in verdict["text"] and "Paper GPU" in verdict["text"], verdict["text"])


def test_out_of_memory_at_first_use():
    """A driver that allocates at a buffer's first use may fail that command with -4, -5 or -6: the work has stopped."""
    kinds = {
        code: viewed(cl_work("full_at_write"), {**cl_gpu(), "FULL_CODE": code})["verdict"]["kind"]
        for code in (-4, -5, -6)
    }
    same(kinds, dict.fromkeys(kinds, "stopped"), "verdicts")


def idle_gpu_is_known(argv, env):
    same(viewed(argv, env)["verdict"]["kind"], "idle", "verdict")
    same(check(argv, "--require-gpu", env=env)[0], 23, "status")


def test_vulkan_driver_named_like_opengl():
    """NVIDIA's Vulkan driver is libGLX_nvidia.so.0. Loading it is no use of OpenGL: an idle GPU fails --require-gpu."""
    idle_gpu_is_known(vk_work("idle"), vk_gpu("-Wl,-z,nodelete", name="libGLX_nvidia.so.0"))


def test_opencl_driver_that_loads_cuda():
    """A libcuda.so.1 that only the OpenCL driver needs is no use of CUDA: an idle GPU fails --require-gpu."""
    cuda = cl_driver("-fvisibility=hidden", name="libcuda.so.1")
    driver = cl_driver("-Wl,--no-as-needed", cuda, f"-Wl,-rpath,{cuda.parent}", name="libnvidia-opencl.so.1")
    idle_gpu_is_known(cl_work("idle"), cl_vendors(driver))


def pipeline_names():
    """The name of each pipeline, by its number of dispatches."""
    return {kernel["launches"]: kernel["name"] for kernel in viewed(vk_work("pipelines"), lavapipe())["kernels"]}


def test_pipeline_named_by_its_shader():
    """With no debug name, a pipeline is named by its entry point (blur, 3 dispatches) or OpSource (sharpen.comp, 5)."""
    names = pipeline_names()
    holds("blur" in names.get(3, "") and "sharpen" in names.get(5, ""), f"kernels by launches: {names}")


def test_nameless_pipelines_are_told_apart():
    """Two shaders that are both only `main` are two kernels, of 7 and 11 launches, with the same names in every run."""
    names = pipeline_names()
    holds(7 in names and 11 in names, f"kernels by launches: {names}")
    same(pipeline_names(), names, "a second run's kernels")


def test_waste_on_vulkan_1_4():
    """A buffer of 24 MiB that no command names is never used, whatever newer commands the driver has besides."""
    same(waste_bytes(vk_work("unused_buffer"), vk_gpu("-DVERSION_1_4")), {"never_used": 24 * MIB}, "waste")


def test_waste_with_maintenance5():
    """The same buffer is never used in a program that merely enables VK_KHR_maintenance5."""
    same(waste_bytes(vk_work("unused_buffer", "VK_KHR_maintenance5"), vk_gpu()), {"never_used": 24 * MIB}, "waste")


def test_waste_of_buffer_filled_through_a_mapping():
    """The same buffer is never used if the host maps, fills and unmaps it, and no command names it."""
    same(waste_bytes(vk_work("unused_buffer", "mapped"), lavapipe()), {"never_used": 24 * MIB}, "waste")


def test_waste_with_commands_recorded_once():
    """A buffer must exist from the recording that names it, so it is not allocated early for a later submission.
    The only waste is the 32 MiB that nothing uses."""
    same(waste_bytes(vk_work("recorded_once"), lavapipe()), {"never_used": 32 * MIB}, "waste")


def ran_on_gpu(mode):
    same(viewed(vk_features(mode), vk_gpu())["verdict"]["kind"], "gpu", f"verdict for {mode}")
    same(check(vk_features(mode), "--require-gpu", env=vk_gpu())[0], 0, f"status for {mode}")


def test_video_decoding_is_work():
    """A submitted vkCmdDecodeVideoKHR ran on the GPU."""
    ran_on_gpu("decodes_video")


def test_ray_tracing_is_work():
    """A submitted vkCmdBuildAccelerationStructuresKHR ran on the GPU, and so did a vkCmdTraceRaysNV."""
    ran_on_gpu("builds_acceleration_structure")
    ran_on_gpu("traces_rays_nv")


def test_generated_commands_are_work():
    """A submitted vkCmdExecuteGeneratedCommandsNV ran on the GPU."""
    ran_on_gpu("executes_generated_commands")


def test_swapchain_images_have_bytes():
    """Three swapchain images of 1024 x 1024 x 4 bytes are 12 MiB of accelerator memory."""
    same(accelerator_peak(viewed(vk_features("swapchain"), vk_gpu())), 12 * MIB, "peak")


def test_bound_bytes_at_the_peak():
    """64 MiB were once bound, but only 4 MiB were at the peak of 128 MiB. `--peak` or `--by space` says so."""
    profile = recorded(vk_work("emptied_block"), lavapipe())
    same([row["at_peak_bytes"] for row in view(profile)["bindings"]], [4 * MIB], "bound at the peak, in JSON")
    text = "".join(run([MEMPROF, "view", *options, profile]).stdout for options in (["--peak"], ["--by", "space"]))
    holds(re.search(r"(?<![\d.])4\.00 MiB", text), "neither view has the 4.00 MiB")


def test_sparse_binds_have_bytes():
    """Two ranges of 3 MiB of a sparse 1 GiB buffer are 6 MiB of bound bytes."""
    rows = viewed(vk_features("sparse_buffer"), vk_gpu())["bindings"]
    same(sum(row["peak_bytes"] for row in rows), 6 * MIB, "bound bytes")


def test_lazy_memory_counts_as_committed():
    """Beside 8 MiB of plain memory, 256 MiB of lazily allocated memory with none committed leave the peak at 8 MiB."""
    same(accelerator_peak(viewed(vk_features("lazy_memory"), vk_gpu())), 8 * MIB, "peak")


def test_clearing_kernel_does_not_own_buffers():
    """gpu_memset clears two buffers once. The 8 MiB belong to blur and the 2 MiB to sharpen, which use them often."""
    ops = viewed(cl_work("cleared_first"), POCL)["ops"]
    same(
        {op["name"]: accelerator_bytes(op) for op in ops if accelerator_bytes(op)},
        {"blur": 8 * MIB, "sharpen": 2 * MIB},
        "bytes by op",
    )


# Limits and scale


def test_many_queues():
    """1,500 live queues with a launch each are 1,500 launches on the device."""
    same([device["launches"] for device in viewed(cl_work("many_queues"), cl_gpu())["devices"]], [1500], "launches")


# Words


def test_no_escaped_newline_by_device():
    """`view --by device` of a run with no device has no literal \\x0a."""
    text = run([MEMPROF, "view", "--by", "device", recorded(["sleep", "0"], {})]).stdout
    holds("device" in text and "\\x0a" not in text, [line for line in text.splitlines() if "\\x" in line])


def test_plural_of_render_pass():
    """Neither a view nor a finding spells render passes with three s."""
    argv = vk_work("leaked_render_passes")
    text = json.dumps([viewed(argv, lavapipe())["objects"], check(argv, env=lavapipe())[1]["findings"]])
    holds("render" in text and "passs" not in text, re.findall(r"\w*passs", text))


def test_copies_are_not_idle():
    """A device that ran a submitted copy was not idle."""
    verdict = viewed(vk_work("only_copies"), lavapipe())["verdict"]
    holds(verdict["kind"] not in ("idle", "none", "unknown"), verdict["text"])


# Every hook


def hooked(api, prefix):
    """The functions that a back end wraps or calls, from the strings in its objects."""
    objects = sorted((BUILD / "debug/shim.o/shim/apis" / api).glob("*.c.o"))
    strings = "\n".join(run(["readelf", "-p", ".rodata.str1.1", "-p", ".rodata.str1.8", o]).stdout for o in objects)
    return sorted(set(re.findall(rf"\]  ({prefix}[A-Z]\w+)$", strings, re.M)))


def test_a_driver_may_lack_any_vulkan_function():
    """The program finds the same functions, and does the same, with timing on too."""
    names = hooked("vulkan", "vk")
    holds(len(names) > 200, f"only {len(names)} functions")
    env = {**vk_gpu("-DVERSION_1_4"), "NAMES": " ".join(names), "MEMPROF_TIMING": 1, "NODEVICE_SELECT": 1}
    harmed = []
    for name in names:
        want = run(vk_features("lookups"), {**env, "LACKS": name})
        got, _ = profiled(vk_features("lookups"), {**env, "LACKS": name})
        if want.returncode == 0 and (got.returncode, got.stdout) != (0, want.stdout):
            harmed.append(name)
    same(harmed, [], "functions that cannot be done without")


def test_a_loader_may_lack_any_opencl_function():
    exported = re.findall(r" T (cl\w+)", run(["nm", "-D", SHIM]).stdout)
    names = [name for name in exported if "Layer" not in name]
    holds(len(names) > 90, f"only {len(names)} functions")
    system = bundled_loader().read_bytes()
    probe_all = compiled(HERE / "lookups.c", "-D_GNU_SOURCE")
    for name in names:
        loader = scratch() / "libOpenCL-9.so"
        loader.write_bytes(system.replace(b"\0" + name.encode() + b"\0", b"\0xx" + name[2:].encode() + b"\0"))
        argv = [probe_all, loader, *names]
        want = run(argv, {"LD_BIND_NOT": 1}).stdout
        done, _ = profiled(argv)
        same((done.returncode, done.stdout), (0, want), f"status and output without {name}")
        holds(f"{name} absent" in want, f"{name} is still there")
        answer = re.search(rf"^{name} (\S+) (\S+)$", done.stderr, re.M)
        no_error_code = name.startswith(("clSVM", "clGetExtension"))
        holds(no_error_code or answer.groups() in (("-59", "0"), ("0", "-59")), f"{name} answers {answer}")


@pytest.mark.parametrize("kind", ["arena", "system call"])
@pytest.mark.parametrize("api", ["opencl", "vulkan"])
def test_any_one_failure_inside_the_shim_harms_nothing_and_hides_no_leak(api, kind):
    argv, env = (
        (cl_work("leaked_kernels"), cl_gpu()) if api == "opencl" else (vk_work("leaked_render_passes"), vk_gpu())
    )
    debug = BUILD / "debug/libmemprof.so"
    for nth in range(1, 5000):
        failure = (
            {"LD_PRELOAD": debug, "MEMPROF_DEBUG_FAIL_NTH": nth}
            if kind == "arena"
            else {"LD_PRELOAD": f"{debug} {PROGRAMS}/failing_syscalls.so", "FAIL_NTH": nth}
        )
        done, profile = profiled(argv, {**env, **failure, "NODEVICE_SELECT": 1})
        same(done.returncode, 0, f"{done.stderr}\nstatus when number {nth} fails")
        if "injected" not in done.stderr:
            break
        status = run([MEMPROF, "check", "--leaks", "device", profile]).returncode
        holds(status in (FAIL, NO_VERDICT), f"check ends with {status} when number {nth} fails")
    holds(20 < nth < 4999, f"{nth} failures were tried")


# What the specifications allow


@pytest.mark.parametrize("argument", [[], ["in secondaries"]])
def test_no_query_comes_between_the_parts_of_a_suspended_pass(argument):
    report = viewed(vk_features("suspended_pass", *argument), {**vk_gpu(), "MEMPROF_TIMING": 1})
    same(report["devices"][0]["launches"], 3, "launches")


def test_timestamps_that_wrap():
    report = viewed(vk_features("many_dispatches"), {**vk_gpu(), "MEMPROF_TIMING": 1})
    same(report["devices"][0]["busy_micros"], 1500 * 1000, "busy time")


def test_a_discrete_gpus_copy_of_a_host_pointer_is_an_estimate():
    report = viewed(cl_work("host_pointer"), cl_gpu())
    same([space["peak_bytes"] for space in report["spaces"] if space["estimated"]], [5 * MIB], "estimated spaces")
    same(accelerator_peak(report), 5 * MIB, "peak")
    same(accelerator_peak(viewed(cl_work("host_pointer"), POCL)), 0, "peak on a CPU")
    _, report = check(cl_work("host_pointer", "lost"), "--leaks", "device", env=cl_gpu())
    same([finding["bytes"] for finding in report["findings"]], [5 * MIB], "leaks")


def test_nvidias_buffers_can_leak():
    _, report = check(cl_work("vendors_allocator", "clCreateBufferNV"), env={**cl_gpu(), "CALL": 1})
    same([(finding["object"], finding["bytes"]) for finding in report["findings"]], [("memory", 7 * MIB)], "leaks")


def test_an_unknown_allocator_is_a_note_and_once_called_leaves_no_verdict():
    argv = cl_work("vendors_allocator", "clMemAllocPAPER")
    for env, want in ({}, PASS), ({"CALL": 1}, NO_VERDICT):
        status, report = check(argv, "--leaks", "device", env={**cl_gpu(), **env})
        same(
            (status, "clMemAllocPAPER" in json.dumps(report["notes"])), (want, True), "status, and whether it is named"
        )


def listed_devices(env):
    listing = json.loads(run([MEMPROF, "devices", "--json"], env).stdout)
    return [[api["api"] for api in device["apis"]] for device in listing["devices"]]


def test_rocms_device_is_vulkans_and_has_its_boards_name():
    env = {**cl_vendors(cl_driver("-DAMD", '-DNAME="gfx1030"')), **vk_gpu()}
    same(listed_devices(env), [["opencl", "vulkan"]], "devices")
    same(
        check(cl_work("one_launch"), "--require-device", "Radeon", "--require-device", "gfx1030", env=env)[0],
        PASS,
        "status",
    )


def test_the_tiles_of_a_card_are_rows_of_their_own():
    tiles = cl_vendors(*(cl_driver(f"-DTILE={tile}", name=f"libtile{tile}.so") for tile in (1, 2)))
    same(listed_devices({**tiles, "VK_ICD_FILENAMES": "/none.json"}), [["opencl"], ["opencl"]], "devices")


def test_an_exception_that_leaves_a_driver():
    _, report = check([compiled(HERE / "cl_throws.cc", "-rdynamic", "-lOpenCL")], env=cl_gpu())
    same([finding["bytes"] for finding in report["findings"]], [1234], "leaks")


def test_a_wait_for_an_event_ends_the_hold_of_its_command():
    same(accelerator_peak(viewed(cl_work("waits_by_event"), POCL)), 2 * MIB, "peak")


def test_a_run_that_only_copies_does_not_meet_require_gpu():
    same(viewed(vk_work("only_copies"), vk_gpu())["verdict"]["kind"], "copies", "verdict")
    same(check(vk_work("only_copies"), "--require-gpu", env=vk_gpu())[0], FAIL, "status")


# Earlier names, and other readings


def test_a_fill_kernels_name_still_suppresses_and_limits():
    rules = scratch() / "known.supp"
    rules.write_text("leak:op:^gpu_memset$\n")
    same(check(cl_work("cleared_and_lost"), "--leaks", "device", env=cl_gpu())[1]["findings"][0]["op"], "blur", "op")
    same(
        check(cl_work("cleared_and_lost"), "--leaks", "device", "--suppressions", rules, env=cl_gpu())[0],
        PASS,
        "status",
    )
    for limit, want in ("9M", FAIL), ("10M", PASS):
        same(check(cl_work("cleared_first"), "--max-op-peak", f"gpu_memset={limit}", env=cl_gpu())[0], want, "status")


def test_a_budget_still_finds_the_op_dispatch():
    same(check(vk_work("pipelines"), "--max-op-peak", "(dispatch)=1M", env=lavapipe())[0], PASS, "status")


def test_a_suppression_counts_a_leak_that_also_grows_once():
    rules = scratch() / "known.supp"
    rules.write_text("leak:watched_buffer\n")
    status, report = check(cl_work("mapped_frames"), "--leaks", "device", "--growth", "--suppressions", rules, env=POCL)
    same((status, report["suppressions"][0]["count"]), (PASS, 40), "status and count")


def test_software_devices_count_as_host_over_time_and_at_the_peak():
    report = viewed(cl_work("apart_and_together"), POCL, "--cpu-devices", "host", "--peak")
    rows, timeline, (peak,) = report["steps"]["rows"], report["timeline"], report["peaks"]
    same([row["host_live_bytes"] // MIB for row in rows], [2, 31, 2, 2, 40, 2, 2, 31, 2, 2], "live bytes by step")
    same({row["accelerator_bytes"] for row in rows} | set(timeline["accelerator_bytes"]), {0}, "the accelerator's")
    same((max(timeline["host_bytes"]), peak["bytes"] // MIB), (peak["bytes"], 40), "highest in the timeline, and peak")
    same([holder["bytes"] for holder in peak["holders"][:2]], [20 * MIB, 20 * MIB], "largest holders")


def test_stale_pointers_in_a_drivers_compiler_hide_no_leak():
    for length in (1, 40, 80):
        cache = scratch() / ("c" * length)
        _, report = check(cl_work("loses_after_compiling"), "--leaks", "host", env={**POCL, "POCL_CACHE_DIR": cache})
        same(sum(finding["count"] for finding in report["findings"]), 3000, "lost blocks")


def test_a_dangling_global_of_an_opencl_driver_hides_no_leak():
    driver = cl_driver("-DDANGLING=999", name="libintelocl.so")
    _, report = check(cl_work("loses_after_flush"), "--leaks", "host", env=cl_vendors(driver))
    same([finding["bytes"] for finding in report["findings"]], [999], "leaks")


def test_a_callbacks_data_is_held_by_the_driver():
    same(check(cl_work("gives_data_to_callback"), "--leaks", "host", env=POCL)[0], PASS, "status")


def test_a_message_for_dlerror_is_no_leak():
    same(check(cl_work("idle", "after a failed dlopen"), env=POCL)[0], PASS, "status")
