"""memprof says what a process's resident memory is made of, and judges a mapping by the pages that are resident.

`view --json` has `resident`, as has each of `processes[]`: `peak_bytes`, the kernel's high-water mark, and `at_exit`
and `at_peak`, each with `rss_bytes`, the PARTS that sum to it, and `private_bytes`. With `--by site`, a mapping's
site has `resident_bytes`. Each case first runs its program with no profiler, to see that the kernel agrees with it.
"""

import json
import shutil
import sys
from pathlib import Path

from harness import MIB, functions
from kit import KIB, POCL, Missing, check, compiled, holds, profiled, run, same, scratch, view

HERE = Path(__file__).parent / "resident"
PARTS = ("heap_live", "heap_free", "mapped", "shared", "file", "stack", "driver", "profiler", "unexplained")


def near(got, want, slack):
    return abs(got - want) <= max(want / 10, slack)


def about(got, want, what, slack=2 * MIB):
    holds(near(got, want, slack), f"{what}: {got / MIB:.1f} MiB, not about {want / MIB:.1f}")


def figures(done):
    """What each process read of itself in /proc; the started one is last."""
    same(done.returncode, 0, f"the program says {done.stderr[-120:]!r}, with status")
    return [json.loads(line) for line in done.stdout.splitlines()]


def program(mode, *arguments, **mib):
    """The command for a mode, once a run with no profiler has shown these figures of the kernel's."""
    argv = [compiled(HERE / "resident.c"), mode, *arguments]
    native = figures(run(argv))[-1]
    for key, want in mib.items():
        if not near(native[key], want * MIB, 3 * MIB):
            raise Missing(f"with no profiler, {key} is {native[key] / MIB:.1f} MiB, not about {want}")
    return argv


def sound(parts):
    """The parts sum to the whole, none is far below zero, and under a tenth is unexplained."""
    same(sum(parts[f"{part}_bytes"] for part in PARTS), parts["rss_bytes"], "the sum of the parts")
    holds(all(parts[f"{part}_bytes"] >= 0 for part in PARTS[:-1]), f"a part is negative: {parts}")
    holds(abs(parts["unexplained_bytes"]) < parts["rss_bytes"] / 10, f"a tenth or more is unexplained: {parts}")
    holds(0 <= parts["private_bytes"] <= parts["rss_bytes"] * 1.02, f"more is private than resident: {parts}")
    return parts


def has(parts, **mib):
    for part, want in mib.items():
        about(parts[f"{part}_bytes"], want * MIB, f"{part}_bytes")


def explained(argv, **mib):
    """Profiles argv, and compares the parts at its exit with these; returns the view by site."""
    done, profile = profiled(argv)
    own = figures(done)[-1]
    report = view(profile, "--by", "site", "--top", "0")
    resident = report["resident"]
    about(resident["peak_bytes"], own["peak"], "peak_bytes", 4 * MIB)
    about(sound(resident["at_peak"])["rss_bytes"], own["peak"], "rss_bytes at the peak", 4 * MIB)
    about(sound(resident["at_exit"])["rss_bytes"], own["rss"], "rss_bytes at exit", 4 * MIB)
    has(resident["at_exit"], **mib)
    return report


def site_sum(report, function, key):
    return sum(site[key] for site in report["sites"] if function in functions(site))


def passes(argv, *rules):
    same(check(argv, *rules)[0], 0, f"status of {' '.join(rules)}")


def fails(argv, *rules, kind, at=None):
    status, report = check(argv, *rules)
    same(status, 23, f"status of {' '.join(rules)}")
    same([finding["kind"] for finding in report["findings"]], [kind], "findings")
    finding = report["findings"][0]
    holds(not at or at in functions(finding), f"the finding is at {functions(finding)[:3]}, not {at}")
    return finding


def native_peak(argv, env=None):
    """The kernel's high-water mark for a run with no profiler."""
    figure = scratch() / "peak"
    # A child of ours would start from this process's own mark.
    if run(["/usr/bin/time", "-f", "%M", "-o", figure, *argv], env).returncode:
        raise Missing(f"{Path(argv[0]).name} fails with no profiler")
    return int(figure.read_text()) * KIB


def real(*argv, env=None):
    """Under a tenth is unexplained, and the peak less the profiler's share is the one with no profiler."""
    if not shutil.which(argv[0]):
        raise Missing(f"no {argv[0]}")
    native = native_peak(argv, env)
    done, profile = profiled(argv, env)
    same(done.returncode, 0, "status")
    resident = view(profile)["resident"]
    sound(resident["at_exit"])
    own_peak = resident["peak_bytes"] - sound(resident["at_peak"])["profiler_bytes"]
    about(own_peak, native, "the peak less the profiler's", 16 * MIB)
    return resident


def test_fragmented_heap():
    """Of 100,000 blocks of 1000 B, 99 in 100 are freed: 1 MiB is live, and the allocator keeps 95 MiB."""
    report = explained(program("fragmented", anonymous=97), heap_free=95, mapped=0)
    about(report["resident"]["at_exit"]["heap_live_bytes"], 1_000_000, "heap_live_bytes", 0)


def test_untouched_heap():
    """32 MiB of a 512 MiB block is written, so 32 MiB of live heap is resident."""
    explained(program("untouched_heap", anonymous=32), heap_live=32, heap_free=0)


def test_memfd_is_shared():
    """40 memfds of 2 MiB, each mapped and filled, are 80 MiB of shared_bytes, and resident at map_frame."""
    report = explained(program("memfd_frames", shared=80), shared=80, mapped=0)
    about(site_sum(report, "map_frame", "resident_bytes"), 80 * MIB, "map_frame's resident_bytes")


def test_memfd_grows():
    """One more of them in each step is growth of 2 MiB a step at map_frame."""
    finding = fails(program("memfd_frames", shared=80), "--growth", kind="growth", at="map_frame")
    about(finding["bytes_per_step"], 2 * MIB, "bytes_per_step", 0)


def test_other_shared_memory():
    """A SysV segment of 24 MiB and a shared anonymous mapping of 40 MiB are 64 MiB of shared_bytes."""
    explained(program("shared_kinds", shared=64), shared=64, mapped=0)


def reading_a_file():
    path = scratch() / "table"
    with path.open("wb") as file:
        file.writelines(b"x" * MIB for _ in range(128))
    return program("read_file", path, rss=130, anonymous=1)


def test_mapped_file():
    """A 128 MiB file that is read through a mapping is file_bytes. The host peak is the 1 MiB that was allocated."""
    report = explained(reading_a_file(), file=129, heap_live=1, mapped=0, shared=0)
    about(report["peak"]["host_bytes"], MIB, "the host peak", 0)


def test_mapped_file_budgets():
    """That run passes a host budget of 2 MiB, and fails an RSS budget of 64 MiB."""
    argv = reading_a_file()
    passes(argv, "--max-host-peak", "2M")
    fails(argv, "--max-rss", "64M", kind="budget")


def test_commit_grows():
    """2 MiB a step of a PROT_NONE reservation is opened and filled: growth at commit_pages."""
    fails(program("reserve_and_commit", anonymous=80), "--growth", kind="growth", at="commit_pages")


def test_commit_budget():
    """Those 80 MiB fail a host budget of 16 MiB at commit_pages. The 1 GiB reserved does not fail one of 128 MiB."""
    argv = program("reserve_and_commit", anonymous=80)
    about(fails(argv, "--max-host-peak", "16M", kind="budget", at="commit_pages")["bytes"], 80 * MIB, "the peak")
    passes(argv, "--max-host-peak", "128M")


def test_commit_is_mapped():
    """They are mapped_bytes, and resident at commit_pages."""
    report = explained(program("reserve_and_commit", anonymous=80), mapped=80)
    about(site_sum(report, "commit_pages", "resident_bytes"), 80 * MIB, "commit_pages's resident_bytes")


def test_given_back_does_not_grow():
    """8 MiB a step that is mapped, filled and given back with MADV_DONTNEED is no growth."""
    passes(program("given_back", peak=9, anonymous=0), "--growth")


def test_given_back_budget():
    """It passes a host budget of 16 MiB. It fails one of 4 MiB, since 8 MiB was resident within each step."""
    argv = program("given_back", peak=9, anonymous=0)
    passes(argv, "--max-host-peak", "16M")
    fails(argv, "--max-host-peak", "4M", kind="budget", at="map_region")


def test_sparse_budget():
    """A 1 GiB mapping of which 4 MiB is touched passes a host budget of 64 MiB."""
    passes(program("sparse", anonymous=4), "--max-host-peak", "64M")


def test_sparse_site():
    """Its site has 1 GiB of live_bytes and 4 MiB of resident_bytes."""
    report = explained(program("sparse", anonymous=4), mapped=4)
    same(site_sum(report, "map_region", "live_bytes"), 1024 * MIB, "live_bytes")
    about(site_sum(report, "map_region", "resident_bytes"), 4 * MIB, "resident_bytes", 0)


def test_touching_grows():
    """One mapping of which 2 MiB more is written in each step, with no call at all, is growth where it was mapped."""
    fails(program("touched_by_steps", anonymous=80), "--growth", kind="growth", at="map_region")


def test_peak_before_exit():
    """96 MiB is mapped, filled and unmapped, then 16 MiB is allocated: the peak has the one, the exit the other."""
    report = explained(program("passing_peak", peak=97, anonymous=16), heap_live=16, mapped=0)
    has(report["resident"]["at_peak"], mapped=96, heap_live=0)


def test_peak_before_exit_budget():
    """That mapping fails a host budget of 64 MiB, though it is gone by the exit and the run has no steps."""
    fails(program("passing_peak", peak=97, anonymous=16), "--max-host-peak", "64M", kind="budget", at="map_region")


def test_stacks():
    """Eight threads that are each 4 MiB deep at the exit are 32 MiB of stack_bytes."""
    explained(program("deep_stacks", anonymous=32), stack=32, mapped=0)


def test_unjoined_threads():
    """40 threads that finished, and were neither joined nor detached, are a leak of 40 threads at start_worker."""
    finding = fails(program("unjoined"), "--leaks", "all", kind="leak", at="start_worker")
    same((finding["object"], finding["count"]), ("thread", 40), "object and count")


def test_tidy_threads():
    """Threads that were joined, detached, started detached, or are still running at the exit are no leak."""
    passes(program("tidy_threads"), "--leaks", "all")


def test_forked_workers():
    """Three workers inherit 96 MiB, which is not free heap. One writes to 48 MiB of it, and has that much private."""
    argv = program("workers", anonymous=96)
    private = {"reader": 0, "writer": 48 * MIB}
    if not all(near(worker["private"], private[worker["role"]], MIB) for worker in figures(run(argv))[:-1]):
        raise Missing("with no profiler, the workers' private memory is not as stated")
    done, profile = profiled(argv)
    processes = {process["pid"]: process for process in view(profile.parent)["processes"]}
    for worker in figures(done)[:-1]:
        parts = sound(processes[worker["pid"]]["resident"]["at_exit"])
        about(parts["private_bytes"], private[worker["role"]], f"a {worker['role']}'s private_bytes", 5 * MIB)
        about(parts["rss_bytes"], worker["rss"], f"a {worker['role']}'s rss_bytes")
        has(parts, heap_free=0)


def test_software_device():
    """A filled buffer of 192 MiB on a software device is driver_bytes, and none of the program's heap."""
    parts = real(compiled(HERE / "buffer.c", "-lOpenCL"), env=POCL)["at_peak"]
    holds(parts["driver_bytes"] >= 0.9 * 192 * MIB, f"driver_bytes is under 192 MiB: {parts}")
    has(parts, heap_live=0, mapped=0)


def test_max_rss_fails():
    """The fragmented heap's 98 MiB fails an RSS budget of 64 MiB, and so does a peak of 97 MiB that has passed."""
    fails(program("fragmented", rss=98), "--max-rss", "64M", kind="budget")
    fails(program("passing_peak", peak=97), "--max-rss", "64M", kind="budget")


def test_max_rss_passes():
    """The fragmented heap passes an RSS budget of 128 MiB, and a 512 MiB block with 32 MiB written one of 48 MiB."""
    passes(program("fragmented", rss=98), "--max-rss", "128M")
    passes(program("untouched_heap", rss=33), "--max-rss", "48M")


def test_real_python():
    """Under a tenth of Python's RSS is unexplained, when it builds a table of 300,000 rows."""
    real(sys.executable, "-c", "table = {i: [str(i) * 4, float(i)] for i in range(300_000)}")


def test_real_node():
    """The same for Node, which reserves its heap and commits it piece by piece."""
    real("node", "-e", "globalThis.rows = Array.from({length: 1e6}, (_, i) => ({id: i, name: 'row ' + i}))")


def test_real_sqlite():
    """The same for SQLite, with 60 MB of rows in memory."""
    real("sqlite3", ":memory:", "create table t as select value, randomblob(300) from generate_series(1, 200000)")


def test_real_ffmpeg():
    """The same for FFmpeg, which has many libraries and several threads."""
    real("ffmpeg", "-f", "lavfi", "-i", "testsrc=s=1280x720:d=1", "-c:v", "mpeg4", "-threads", "2", "-f", "null", "-")
