"""CUDA's driver API, on a mock that keeps its own log."""

import json

import pytest
from gpu_kit import SOURCES, account_equals_log, cuda_driver, with_libraries
from harness import BUILD, MEMPROF, MIB, PYTHON, columns, op
from kit import FAIL, NO_VERDICT, PASS, check, compiled, profiled, run, scratch, view

DOORS = {"linked": None, "dlsym": "dlsym", "lookup": "12000 0", "newest lookup": "13020 1", "per thread": "12000 2"}


def program(*words, door="dlsym", **variables):
    linking = ["-DLINKED", cuda_driver()] if door == "linked" else []
    environment = with_libraries(cuda_driver(), DOOR=DOORS.get(door, door), **variables)
    return [compiled(SOURCES / "cuda.c", *linking), *words], environment


def account(*words, **settings):
    return account_equals_log(*program(*words, **settings), "cuda")[0]


def findings(*words, rules=(), **settings):
    argv, environment = program(*words, **settings)
    status, report = check(argv, *rules, env=environment)
    assert status == (FAIL if report["findings"] else PASS)
    return [(finding["object"], finding["count"], finding["bytes"]) for finding in report["findings"]]


def space(report, name):
    (found,) = [row for row in report["spaces"] if row["name"] == name]
    return found


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize(
    "mode", "steps kinds pools mappings captured built_by_hand other_launches never_used out_of_memory".split()
)
def test_the_account_is_the_drivers_through_each_door(mode, door):
    account(mode, door=door)
    assert findings(mode, door=door) == []


@pytest.mark.parametrize("mode", "steps kinds pools mappings captured resets threads".split())
def test_the_shims_assertions_hold(mode):
    argv, environment = program(mode, MEMPROF_TIMING=1, LD_PRELOAD=BUILD / "debug/libmemprof.so")
    done = run(argv, environment)
    assert done.returncode == 0 and "wrote" in done.stderr, done.stderr


def test_kernels_name_the_memory_that_they_are_given_and_waits_end_steps():
    report = account("steps")
    assert columns(op(report, "blur")) == (0, 0, 0, 4 * MIB)
    assert columns(op(report, "scale")) == (0, 0, 20 * MIB, 0)
    assert (report["steps"]["count"], report["verdict"]["kind"]) == (20, "gpu")


def test_each_kind_of_launch_names_its_memory():
    report = account("other_launches")
    assert [sum(columns(op(report, name))) for name in ("scale", "blur", "listed")] == [MIB, 2 * MIB, 3 * MIB]


def test_with_an_old_driver_the_op_is_the_allocating_function():
    assert sum(columns(op(account("steps", GPU_MOCK_VERSION=11080), "new_block"))) == 24 * MIB


def test_each_kind_of_memory_has_its_space():
    report = account("kinds")
    sizes = {row["name"]: (row["bytes"], row["alias"], row["estimated"]) for row in report["spaces"]}
    assert sizes["CUDA managed memory"] == (3000, False, False)
    assert sizes["CUDA arrays and images"] == (64 * 32 * 4, False, True)
    assert sizes["CUDA registered host memory"] == (MIB, True, False)


def test_a_pool_has_reserved_and_used_bytes():
    pool = space(account("pools"), "CUDA pool memory")
    assert (pool["peak_bytes"], pool["reserved_bytes"]) == (40 * MIB, 64 * MIB)


def test_the_drivers_figure_stands_beside_ours():
    used = account("steps")["devices"][0]
    assert (used["driver_used_bytes"], used["unaccounted_bytes"]) == (105 * MIB, 100 * MIB)


def test_a_mapping_alone_is_a_leak():
    assert sum(columns(op(account("mappings", "leak"), "scale"))) == 2 * MIB
    assert findings("mappings", "leak") == [("memory", 1, 2 * MIB)]


@pytest.mark.parametrize("hidden", [{}, {"GPU_MOCK_HIDES_NODES": 1}])
def test_a_graph_counts_at_each_launch(hidden):
    assert sum(columns(op(account("captured", **hidden), "scale"))) == 5 * 3 * MIB
    account("captured", "leak", **hidden)
    account("captured_on_thread", door="per thread", **hidden)
    assert findings("captured", "leak", **hidden) == [("memory", 1, 3 * MIB)]


def test_a_graph_that_cannot_be_read_leaves_no_verdict():
    argv, environment = program("built_by_hand", GPU_MOCK_HIDES_NODES=1)
    assert check(argv, env=environment)[0] == NO_VERDICT


@pytest.mark.parametrize("kept", [{}, {"KEEP_CONTEXT": 1}])
@pytest.mark.parametrize("kind, size", [("memory", 123456), ("stream", 0), ("event", 0), ("module", 0), ("block", 77)])
def test_leaks_whether_or_not_the_context_ends(kind, size, kept):
    assert findings("lose", kind, **kept) == [(kind, 1, size)]


@pytest.mark.parametrize("kind", ["memory", "stream"])
def test_what_a_framework_keeps_is_a_note(kind):
    framework = compiled(SOURCES / "cuda.c", "-shared", "-fPIC", name="libtorch_cuda.so")
    argv, environment = [compiled(SOURCES / "empty.c", framework), "lose", kind], program()[1]
    status, report = check(argv, env=environment)
    assert (status, [note["object"] for note in report["notes"] if note["kind"] == "runtime_leak"]) == (PASS, [kind])
    assert check(argv, "--strict", env=environment)[0] == FAIL


@pytest.mark.parametrize("opening", ["dlopen(path, 2 | os.RTLD_DEEPBIND)", "dlmopen(ctypes.c_long(-1), path, 2)"])
def test_a_library_that_bypasses_the_preload_has_no_device_verdict(opening):
    plugin = compiled(SOURCES / "cuda.c", "-shared", "-fPIC", "-DLINKED", cuda_driver(), name="plugin.so")
    script = (
        f"import ctypes, os; libc, path = ctypes.CDLL(None), b'{plugin}'\n"
        "libc.dlopen.restype = libc.dlmopen.restype = ctypes.c_void_p\n"
        f"assert ctypes.CDLL('', handle=libc.{opening}).main(3, (ctypes.c_char_p * 4)(path, b'lose', b'memory')) == 0"
    )
    status, report = check([PYTHON, "-c", script], "--leaks", "device", env=program()[1])
    assert status == NO_VERDICT and "device calls" in str(report["notes"])
    assert check([PYTHON, "-c", script], "--require-gpu", env=program()[1])[0] == NO_VERDICT

    in_killed_child = f"import os\nif os.fork(): os.wait(); raise SystemExit\n{script}\nos.kill(os.getpid(), 9)"
    assert check([PYTHON, "-c", in_killed_child], "--leaks", "device", env=program()[1])[0] == NO_VERDICT


def test_what_a_reset_frees_is_a_leak_that_ends_there():
    assert account("resets")["peak"]["accelerator_bytes"] == 9 * MIB
    assert findings("resets") == [("memory", 10, 80 * MIB)]


def test_growth_and_budgets():
    assert findings("steps", rules=["--growth", "--require-gpu", "--max-accelerator-peak=5M"]) == []
    assert len(findings("steps", "grow", rules=["--growth"])) == 1
    assert len(findings("steps", rules=["--max-op-peak=blur=3M"])) == 1
    assert len(findings("steps", rules=["--require-device=GPU 1"])) == 1


def test_a_failed_allocation_names_who_held_the_memory():
    report = account_equals_log(*program("out_of_memory"), "cuda", "--peak")[0]
    (failure,) = report["failures"]
    assert (failure["bytes"], failure["live_bytes"], report["verdict"]["kind"]) == (3500 * MIB, 900 * MIB, "stopped")
    assert "CUDA_ERROR_OUT_OF_MEMORY" in report["verdict"]["text"] and failure["holders"][0]["op"] == "scale"


@pytest.mark.parametrize("version, kind", [(13020, "never_used"), (11080, "unknown")])
def test_waste_is_advised_only_where_arguments_are_seen(version, kind):
    report = account_equals_log(*program("never_used", GPU_MOCK_VERSION=version), "cuda", "--waste")[0]
    assert [row["kind"] for row in report["waste"] if row["bytes"] >= 24 * MIB] == [kind]


def test_threads_on_two_devices():
    argv, environment = program("threads", MEMPROF_TIMING=1)
    report = view(profiled(argv, environment)[1])
    assert [device["launches"] for device in report["devices"]] == [1000, 1000]
    assert op(report, "scale")["allocs"] == 2000 and findings("threads") == []


def test_device_time():
    report = account("steps", MEMPROF_TIMING=1)
    assert [op(report, name)["accelerator_micros"] for name in ("blur", "scale")] == [20_000, 20_000]
    assert report["devices"][0]["busy_micros"] == 40_000


@pytest.mark.parametrize("door", ["linked", "per thread"])
def test_timing_leaves_a_capture_alone_and_times_a_graph_as_one(door):
    report = account("captured", door=door, MEMPROF_TIMING=1)
    assert [op(report, name)["accelerator_micros"] for name in ("blur", "scale")] == [1000, 10_000]
    assert any("timed" in note for note in report["notes"])


def test_a_form_from_the_future_is_left_alone_and_leaves_no_verdict():
    argv, environment = program("future_form", door="14000 0")
    assert check(argv, env=environment)[0] == NO_VERDICT


def test_no_lookup_finds_what_the_driver_lacks():
    script = """if True:
        import ctypes
        names = "cuMemAlloc_v2", "cuMemPoolImportPointer", "cuCtxSynchronize_v2", "hipMalloc", "zeMemFree"
        names += ("roctxRangePop",)
        print([hasattr(ctypes.CDLL(None), name) for name in names])
        print([hasattr(ctypes.CDLL("libcuda.so.1"), name) for name in names])
        ctypes.CDLL("libcuda.so.1", ctypes.RTLD_GLOBAL)
        print([hasattr(ctypes.CDLL(None), name) for name in names])
    """
    argv, environment = [PYTHON, "-c", script], with_libraries(cuda_driver("-DWITHOUT_VERSION_13"))
    expected = run(argv, environment).stdout
    assert expected.count("True") == 2 and profiled(argv, environment)[0].stdout == expected


@pytest.mark.parametrize("words", ["op", "site", "space", "device", "step", "thread", "process", "line"])
def test_every_view(words):
    profile = profiled(*program("steps", MEMPROF_TIMING=1))[1]
    done = run([MEMPROF, "view", "--by", words, profile])
    assert done.returncode == 0 and "Mock CUDA GPU 0" in done.stdout


@pytest.mark.parametrize("form", ["html", "pprof", "chrome", "folded", "csv", "pb"])
def test_every_export(form):
    output = scratch() / "output"
    profile = profiled(*program("steps", MEMPROF_TIMING=1))[1]
    assert run([MEMPROF, "export", "--format", form, "-o", output, profile]).returncode == 0
    assert form in ("html", "pprof") or (b"new_block" if form == "folded" else b"scale") in output.read_bytes()


def test_ffmpeg():
    filters = "format=yuv420p,hwupload_cuda,scale_cuda=160:120,hwdownload,format=yuv420p"
    argv = f"ffmpeg -nostdin -v error -f lavfi -i testsrc=s=320x240:r=25:d=1 -vf {filters} -f null -".split()
    report, log, _ = account_equals_log(argv, with_libraries(cuda_driver()), "cuda")
    assert (log.bytes["accelerator"], sum(log.launches.values())) == (1_015_808, 50)
    assert check(argv, "--leaks=device", "--require-gpu", env=with_libraries(cuda_driver()))[0] == PASS


def test_devices_lists_them():
    listed = json.loads(run([MEMPROF, "devices", "--json"], with_libraries(cuda_driver())).stdout)["devices"]
    found = [(row["pci"], row["apis"]) for row in listed if "CUDA" in row["name"]]
    assert found == [(pci, [{"api": "cuda", "index": n}]) for n, pci in enumerate(["0000:01:00.0", "0000:0b:00.0"])]
