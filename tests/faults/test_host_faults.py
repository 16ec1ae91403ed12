"""Faults on the host side: false passes, false leaks, harm to the program, scale, and reports."""

import json
import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import MEMPROF, PROGRAMS, ROOT, SHIM, functions
from kit import FAIL, KIB, NO_VERDICT, PASS, Missing, check, compiled, holds, profiled, run, same, scratch, view

HERE = Path(__file__).parent / "host"
UNAVAILABLE = 77
LOST, HELD = 1234, 200  # LOST_BYTES in common.h, HELD_BYTES in roots.c


def program(name, *flags):
    return compiled(HERE / f"{name}.c", "-Wl,-z,now", *flags)


def plugin(*flags):
    return compiled(HERE / "plugin.c", "-shared", "-fPIC", *flags, name="plugin.so")


def natively(argv):
    """Returns the output of a run without memprof, which has to succeed."""
    done = run(argv)
    if done.returncode:
        raise Missing(f"by itself it ends with status {done.returncode}: {done.stderr.strip()[-120:]}")
    return done.stdout


def leaks(report):
    return sorted(finding["bytes"] for finding in report["findings"] if finding["kind"] == "leak")


def finds(argv, size, or_no_verdict=False, env=None):
    """The one leak of the run has that size."""
    status, report = check(argv, env=env)
    if status == UNAVAILABLE:
        raise Missing("the system refuses what the program asks for")
    if not (or_no_verdict and status == NO_VERDICT):
        same((status, leaks(report)), (FAIL, [size]), "status and leaks")


def is_clean(argv):
    """A correct program passes, and the same program with one real leak fails for just that."""
    natively(argv)
    status, report = check(argv)
    same((status, leaks(report)), (PASS, []), "status and leaks")
    finds(argv, LOST, env={"ALSO_LOSE": 1})


def is_unharmed(argv):
    output = natively(argv)
    done, _ = profiled(argv)
    same((done.returncode, done.stdout), (0, output), "status and output")


# False passes


def child_leak_is_not_passed(mode, *child_flags):
    parent = program("children")
    same(check([parent, "clean-child"])[0], PASS, "status with an ordinary clean child")
    finds([parent, mode, program("children", *child_flags)], LOST, or_no_verdict=True)


def test_child_as_other_user():
    """A child changes user and loses 1,234 bytes: that leak, or no verdict. Needs root."""
    child_leak_is_not_passed("other-user")


def test_child_with_own_preload():
    """A child that is given another LD_PRELOAD loses 1,234 bytes: that leak, or no verdict."""
    child_leak_is_not_passed("own-preload")


def test_child_after_clearenv():
    """A child started by system() after clearenv() loses 1,234 bytes: that leak, or no verdict."""
    child_leak_is_not_passed("cleared-environment")


def test_child_folder_blocked():
    """A plain file has the name run_meta.d, and a child loses 1,234 bytes: that leak, or no verdict."""
    child_leak_is_not_passed("folder-blocked")


def test_child_folder_removed():
    """A child loses 1,234 bytes, and the parent then removes run_meta.d: that leak, or no verdict."""
    child_leak_is_not_passed("folder-removed")


def test_child_static():
    """A statically linked child loses 1,234 bytes. It cannot be watched, so there is no verdict."""
    child_leak_is_not_passed("plain", "-static")


def test_child_outlives_parent():
    """A child loses 1,234 bytes, and exits two seconds after its parent: that leak, or no verdict."""
    child_leak_is_not_passed("outlives")


def test_child_under_file_size_limit():
    """A child that may write no file loses 1,234 bytes: that leak, or no verdict."""
    child_leak_is_not_passed("file-size-limit")


def test_peak_of_many_threads():
    """1,000 threads hold 60,000 bytes each at once, which is 57 MiB. A budget of 32 MiB fails or has no
    verdict, and one of 128 MiB passes."""
    argv = [program("scale"), "threads", 1000, 60000]
    status, _ = check(argv, "--max-host-peak", "32M")
    holds(status in (FAIL, NO_VERDICT), f"status {status} on a budget of 32 MiB")
    same(check(argv, "--max-host-peak", "128M")[0], PASS, "status on a budget of 128 MiB")


def test_joined_thread_stack():
    """200 bytes are lost. Their only pointer was a joined thread's local, on a stack that another thread now has."""
    finds([program("roots"), "reused-stack"], HELD)


def test_joined_thread_local():
    """1,234 bytes are lost. Their only pointer was a plugin's thread-local, in a thread that has been joined."""
    finds([program("loader"), "joined-thread-local", plugin()], LOST)


def test_deepbind_leak():
    """A plugin opened with RTLD_DEEPBIND loses 1,234 bytes: that leak, or no verdict."""
    argv = [program("loader"), "deepbind-leak", plugin()]
    finds(argv, LOST, or_no_verdict=True)
    same(check(argv, "--leaks", "device")[0], PASS, "status with no device library")


def test_dlmopen_leak():
    """A plugin in a namespace of its own loses 1,234 bytes: that leak, or no verdict."""
    finds([program("loader"), "namespace-leak", plugin()], LOST, or_no_verdict=True)


# False leaks, and no verdict on correct programs


def test_held_in_vector_register():
    """A running thread has the only pointer to a block in a vector register. That is no leak."""
    is_clean([program("roots"), "vector-register"])


def test_held_in_memfd():
    """The only pointer to a block is in a shared mapping of a memfd. That is no leak."""
    is_clean([program("roots"), "memfd"])


def test_held_in_sysv_segment():
    """The only pointer to a block is in an attached System V segment. That is no leak."""
    is_clean([program("roots"), "sysv-segment"])


def test_held_in_sbrk_area():
    """The only pointer to a block is in memory that the program took with sbrk. That is no leak."""
    is_clean([program("roots"), "break-area"])


def test_held_in_usable_slack():
    """The only pointer to a block is past another's requested size, within malloc_usable_size. That is no leak."""
    is_clean([program("roots"), "usable-slack"])


def test_held_by_tagged_pointer():
    """The only pointer to a block has a tag in its top 16 bits. That is no leak."""
    is_clean([program("roots"), "tagged"])


def test_exit_from_coroutine():
    """A coroutine calls exit while the suspended frame that started it holds a block. That is no leak."""
    is_clean([program("roots"), "coroutine-exit"])


def test_tcmalloc():
    """A program that frees all it allocates has no leak when it is linked with tcmalloc (libtcmalloc-minimal4)."""
    is_clean([program("roots", "-Wl,--no-as-needed", "-l:libtcmalloc_minimal.so.4"), "nothing"])


def test_deepbind_free():
    """A plugin opened with RTLD_DEEPBIND frees the program's block: a pass or no verdict, and no leak."""
    status, report = check([program("loader"), "deepbind-free", plugin()])
    holds(status in (PASS, NO_VERDICT), f"status {status}, with leaks of {leaks(report)}")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_parallel_checks():
    """In one folder, as under ctest -j, a check is held up after its clean program ends, while another checks a
    leaking one. The first passes and the second fails. So it is for 120 more, eight at a time."""
    argv, folder = [MEMPROF, "check", "--", program("reports"), "until-input-ends"], scratch()

    def is_right(loses):
        return run(argv, {"ALSO_LOSE": 1} if loses else {}, folder).returncode == (FAIL if loses else PASS)

    with subprocess.Popen(
        argv, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as first:
        pid, deadline = int(first.stdout.readline()), time.monotonic() + 5
        first.send_signal(signal.SIGSTOP)
        try:
            first.stdin.close()
            while is_running(pid) and time.monotonic() < deadline:
                time.sleep(0.01)
            holds(is_right(loses=True), "the second check does not fail")
        finally:
            first.send_signal(signal.SIGCONT)
            first.stdout.read()
    same(first.returncode, PASS, "status of the check that was held up")
    with ThreadPoolExecutor(8) as pool:
        same(sum(pool.map(is_right, [False, True] * 60)), 120, "right statuses")


def test_raw_exit_group():
    """A program holds 8 MiB and ends by a raw exit_group(0), as Go's do. It did not crash, a budget of 16 MiB
    passes, and one of 4 MiB fails."""
    for budget, want in ("16M", PASS), ("4M", FAIL):
        status, report = check([program("reports"), "raw-exit"], "--max-host-peak", budget)
        said = " ".join(note["message"] for note in report["notes"])
        holds("crashed" not in said and "killed" not in said, f"status {status}, and it says {said[:90]!r}")
        same(status, want, f"status on a budget of {budget}")


# Harm to the program


def test_fiber_stack_unmapped():
    """A thread allocates on two fibers, unmaps one's stack, and allocates on the other. It ends with status 0."""
    is_unharmed([program("harm"), "fibers"])


def test_guard_region():
    """A mapping has a guard region (Linux 6.13), and after it the only pointer to a block. The program passes."""
    is_clean([program("roots"), "guard-region"])


def test_userfaultfd_range():
    """A mapping that a thread fills on demand has the only pointer to a block. The program ends, and passes."""
    is_clean([program("roots"), "userfault-range"])


def test_seccomp_filter():
    """A program confines itself to the system calls that it makes. It prints its line and ends with status 0."""
    is_unharmed([program("harm"), "seccomp"])


def test_small_signal_stack():
    """A handler that allocates runs on a signal stack with 2 KiB more than it needs by itself. Status 0."""
    argv = [program("harm"), "signal-stack"]
    argv.append(int(natively([*argv, 64 * KIB])) + 2 * KIB)
    natively(argv)
    same(profiled(argv)[0].returncode, 0, f"status with a stack of {argv[-1]} bytes")


def test_device_used_during_dlclose():
    """One thread calls memprof_device_used() for four seconds while another opens and closes a plugin. Status 0."""
    done, _ = profiled([program("loader"), "query-during-dlclose", plugin()])
    same(done.returncode, 0, "status")


def test_largest_static_tls_plugin():
    """The plugin with the most initial-exec TLS that the program can load by itself still loads."""

    def argv(size):
        return [program("loader"), "load", plugin(f"-DTLS_BYTES={size}")]

    fits, too_large = 16, 16 * KIB
    while too_large - fits > 16:
        middle = (fits + too_large) // 32 * 16
        fits, too_large = (middle, too_large) if run(argv(middle)).returncode == 0 else (fits, middle)
    natively(argv(fits))
    same(profiled(argv(fits))[0].returncode, 0, f"status with {fits} bytes of TLS")


# Scale


def test_many_threads_with_many_stacks():
    """72 threads allocate once from each of the same 32,768 stacks, and free it all. The program passes, and
    every allocation is counted."""
    folder = scratch()
    done = run([MEMPROF, "check", "--", program("scale"), "stacks", 72, 15], cwd=folder)
    same(done.returncode, PASS, "status")
    counted = sum(space["allocs"] for space in view(folder / "run_meta.pb")["spaces"])
    holds(0 <= counted - 72 * 2**15 < 200, f"{counted} allocations, not {72 * 2**15} and a few of libc's")


# Reports


def test_unrolled_loop():
    """One source line, unrolled four times, loses 1,234 bytes each time: one finding, of 4 blocks and 4,936 bytes."""
    _, report = check([program("reports"), "unrolled"])
    same([(finding["count"], finding["bytes"]) for finding in report["findings"]], [(4, 4 * LOST)], "findings")


def test_check_json_has_format():
    """The JSON of check has a `format` key with a version number, as that of view has."""
    _, report = check([program("roots"), "nothing"])
    holds(isinstance(report.get("format"), int), f"the keys are {list(report)}")


def test_perf_map_names():
    """A leak's stack passes through generated code that the process's perf map calls compiled_query. So does
    the report."""
    done = run([MEMPROF, "check", "--json", "--", program("reports"), "generated-code"])
    for word in done.stderr.split():
        if word.startswith("/tmp/perf-"):
            Path(word).unlink(missing_ok=True)
    [finding] = json.loads(done.stdout)["findings"]
    holds("compiled_query" in functions(finding), f"the stack is {functions(finding)}")


# More of the same kinds


@pytest.mark.parametrize("door", ["vfork", "spawn", "popen", "clone"])
def test_a_child_by_any_door_is_seen_or_missed_aloud(door):
    finds([program("children"), door, program("children")], LOST)
    static = program("children", "-static")
    status, report = check([program("children"), door, static])
    same(status, NO_VERDICT, "status with a static child")
    holds(any(str(static) in note["message"] for note in report["notes"]), "no note names the child")


def test_children_with_nothing_to_report_leave_a_pass():
    same(check([program("children"), "idle-children"])[0], PASS, "status")


def test_a_saved_run_knows_that_a_childs_profile_is_gone():
    _, profile = profiled([program("children"), "spawn", program("children")])
    same(run([MEMPROF, "check", profile.parent]).returncode, FAIL, "status with the child")
    for child in profile.parent.glob("run_meta.d/*"):
        child.unlink()
    same(run([MEMPROF, "check", profile.parent]).returncode, NO_VERDICT, "status without it")
    same(run([MEMPROF, "check", profile]).returncode, PASS, "status of the file alone")


def test_a_process_that_stays_is_named():
    done = run([MEMPROF, "check", "--wait", "1", "--", program("children"), "stays"])
    pid = int(done.stderr.split()[0])
    os.kill(pid, signal.SIGKILL)
    same(done.returncode, NO_VERDICT, "status")
    holds(f"(pid {pid}) is still running" in done.stdout, done.stdout)


def test_skip_leaves_out_a_child_that_cannot_be_seen():
    static = compiled(HERE / "children.c", "-static", name="helper")
    for door in ("plain", "spawn"):
        same(check([program("children"), door, static], "--skip", "helper")[0], PASS, f"status by {door}")


def test_a_child_of_a_fork_without_handlers_keeps_out_of_its_parents_ledger():
    """Also where the kernel will not wipe a page for it, which the first madvise asks for."""
    argv = [program("children"), "clone", program("children")]
    for nth in range(1, 6):
        done, profile = profiled(argv, {"LD_PRELOAD": f"{SHIM} {PROGRAMS}/failing_syscalls.so", "FAIL_NTH": nth})
        same((done.returncode, view(profile)["complete"]), (0, True), "status, and whether the parent's is whole")


@pytest.mark.parametrize(
    "place", ["epoll-data", "timer-value", "signal-stack", "thread-arguments", "guard-in-block", "shared-file"]
)
def test_held_elsewhere(place):
    is_clean([program("roots"), place])


def test_held_in_a_plugins_thread_local():
    is_clean([program("loader"), "live-thread-local", plugin()])


def test_the_allocators_own_thread_locals_hide_no_leak():
    """jemalloc keeps the start of each GiB that it has used there, which lies in a lost block in one run of eight."""
    for _ in range(30):
        _, profile = profiled([PROGRAMS / "leaks", "many_repeats"], {"LD_PRELOAD": f"{SHIM} libjemalloc.so.2"})
        findings = json.loads(run([MEMPROF, "check", "--json", profile]).stdout)["findings"]
        same(sum(finding["count"] for finding in findings), 200 * 9, "lost blocks")


def test_exit_during_dlclose():
    words = [program("loader"), "exit-during-dlclose", plugin()]
    for _ in range(30):
        done = profiled(words)[0]
        same(done.returncode, 0, f"it says {done.stderr!r}, with status")


def test_a_filter_may_kill_for_any_one_system_call():
    """The program is unharmed, and its leak is found or there is no verdict."""
    header = run(["sh", "-c", "echo '#include <sys/syscall.h>' | cc -E -dM -"]).stdout
    numbers = dict(re.findall(r"#define __NR_(\w+) (\d+)", header))
    sources = "".join(path.read_text() for path in (ROOT / "shim").rglob("*.[ch]"))
    ours = set(re.findall(r"SYS(?:_ID\(|\(|_)(\w+)", sources)) & numbers.keys()
    tried = 0
    for name in sorted(ours):
        argv = [program("harm"), "seccomp-one", numbers[name]]
        if run(argv).returncode == 0:
            tried += 1
            done = run([MEMPROF, "check", "--", *argv], {"ALSO_LOSE": 1})
            holds(done.stdout.startswith("done") and done.returncode in (FAIL, NO_VERDICT), f"{name}: {done}")
    holds(tried > 20, f"only {tried} calls were tried")


def test_a_filter_against_tracing_leaves_the_verdict():
    header = run(["sh", "-c", "printf '#include <sys/syscall.h>\\nSYS_ptrace' | cc -E -P -"]).stdout
    is_clean([program("harm"), "seccomp-one", header.split()[-1]])


def test_seccomp_strict_mode():
    is_unharmed([program("harm"), "seccomp-strict"])
    same(check([program("harm"), "seccomp-strict"], "--max-host-peak", "1G")[0], NO_VERDICT, "status")


def test_small_fiber_stack():
    is_unharmed([program("harm"), "small-fiber", 2 * KIB])


def test_the_shims_tls_leaves_the_linkers_padding_as_it_is():
    (size,) = re.findall(r"^ *TLS +(?:\S+ +){4}(\S+)", run(["readelf", "-lW", SHIM]).stdout, re.M)
    same(int(size, 16) % 64, 0, "bytes of TLS past a multiple of 64")


@pytest.mark.parametrize("variable", ["PALS_RANKID", "FLUX_TASK_RANK", "MV2_COMM_WORLD_RANK"])
def test_rank_variables(variable):
    _, profile = profiled([program("roots"), "nothing"], {variable: 5})
    same(view(profile.with_name("run_meta.rank5.pb"))["process"]["rank"], 5, "rank")


def test_a_budget_within_the_error_of_a_threaded_peak_has_no_pass():
    """20 threads hold 60,000 bytes each at once."""
    status, _ = check([program("scale"), "threads", 20, 60000], "--max-host-peak", 20 * 60000 - 1)
    holds(status in (FAIL, NO_VERDICT), f"status {status}")
    same(check([program("scale"), "threads", 20, 60000], "--max-host-peak", "1400K")[0], PASS, "status")
