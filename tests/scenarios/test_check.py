"""memprof check."""

import os
import random
import re
import shutil
import signal
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import DATA, MEMPROF, MIB, PROGRAMS, PYTHON, ROOT, functions, total


def preload_source(here, source):
    (here.path / "app.c").write_text(f"#include <memprof.h>\n#include <stdlib.h>\n{source}\n")
    here.native("cc", "-g", f"-I{ROOT}/shim/include", "app.c", "-o", "app")
    here.preloaded("./app")


@pytest.mark.parametrize(
    "mode",
    ["list", "cycle", "interior", "last_block", "last_split", "own_mapping", "running_threads", "exit_with_locals"],
)
def test_lost_blocks_equal_valgrinds(here, mode):
    # Where valgrind puts the heap by default, the linker's cycle counts can pass for pointers into it.
    valgrind = ["valgrind", "--leak-check=summary", "--fair-sched=yes", "--aspace-minaddr=0x200000000"]
    summary = here.native(*valgrind, PROGRAMS / "leaks", mode).stderr.replace(",", "")
    findings = here.check("--", "leaks", mode, status=23)["findings"]
    for word, indirect in (("definitely", False), ("indirectly", True)):
        expected = tuple(map(int, re.search(rf"{word} lost: (\d+) bytes in (\d+)", summary).groups()))
        assert (total(findings, "bytes", indirect=indirect), total(findings, "count", indirect=indirect)) == expected


def test_a_scan_that_filters_its_pointers_still_finds_exactly_what_is_lost(here):
    *followers, leader = 8, 24, 255, 256, 1000, 4095, 4096, 70000, 100000
    here.preloaded("leaks", "many_repeats")
    findings = here.check(status=23)["findings"]
    assert sorted((f["indirect"], f["count"], f["bytes"]) for f in findings) == [
        (False, 200, 200 * leader),
        (True, 200 * len(followers), 200 * sum(followers)),
    ]


def test_late_frees_and_busy_threads_are_no_leak(here):
    for _ in range(20):
        here.check("--", "leaks", "clean")


def test_the_helper_that_holds_the_threads_does_not_disturb_the_scans_system_calls(here):
    here.preloaded("leaks", "clean", behind=PROGRAMS / "failing_syscalls.so", LINGER=1)
    assert here.check()["findings"] == []


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def test_a_job_stopped_during_the_leak_scan_is_reported_stopped_and_goes_on(here):
    process = here.start("leaks", "long_scan")
    tasks = Path(f"/proc/{process.pid}/task")
    try:
        wait_until(lambda: sum(") t " in (task / "stat").read_text() for task in tasks.iterdir()) == 2)
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOHANG))
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) == 0
    finally:
        process.kill()
    findings = here.check(status=23)["findings"]
    assert [f["bytes"] for f in findings if "long_scan" in functions(f)] == [13]


@pytest.mark.parametrize("seed", range(6))
def test_random_reference_counting_matches_a_model(here, seed):
    rng = random.Random(seed)
    references, sizes, parents, script = {}, {}, {}, []
    for slot in range(400):
        held = [s for s, count in references.items() if count]
        buffers = [s for s in held if s in sizes]
        action = (
            rng.choice(["create", "event", "view", "retain", "release", "release", "release", "release"])
            if buffers
            else "create"
        )
        if action in ("retain", "release"):
            target = rng.choice(held)
            references[target] += 1 if action == "retain" else -1
            script.append(f"{action} {target} 0")
            continue
        references[slot] = 1
        if action == "create":
            sizes[slot] = rng.randrange(64, 100000)
        elif action == "view":
            parents[slot] = rng.choice(buffers)
        script.append(f"{action} {slot} {sizes.get(slot, parents.get(slot, 0))}")

    left = {s for s, count in references.items() if count}
    memory = left & (sizes.keys() | parents.keys())
    findings = here.check("--", "opencl_more", "script", input="\n".join(script) + "\n", status=23)["findings"]
    assert (total(findings, "count", object="memory"), total(findings, "count", object="event")) == (
        len(memory),
        len(left - memory),
    )
    assert total(findings, "bytes") == sum(sizes[s] for s in {parents.get(s, s) for s in memory})


def test_a_context_that_is_pointed_to_is_a_note_and_a_lost_one_a_leak(here):
    result = here.check("--", "opencl_more", "contexts", status=23)
    assert [(f["object"], f["op"]) for f in result["findings"]] == [("context", "contexts")]
    assert [n["op"] for n in result["notes"] if n["kind"] == "kept"] == ["open_opencl"]
    assert total(here.check("--strict", status=23)["findings"], "count") == 2


@pytest.mark.parametrize("steps", [12, 60, 5000])
def test_only_what_keeps_rising_grows(here, steps):
    floor = ["--growth-floor", "0"] if steps == 12 else []
    (finding,) = here.check("--growth", *floor, "--", "host", "growth", steps, 1, status=23)["findings"]
    assert (finding["op"], finding["bytes"]) == ("unbounded", 100 * steps) and finding[
        "bytes_per_step"
    ] == pytest.approx(100, rel=0.06)
    here.check("--growth", "--", "host", "growth", steps, 0)


@pytest.mark.parametrize(
    "program, expected",
    [
        (["opencl", "grow"], ("create_history_entry", 65536)),
        (["vulkan", "grow"], ("allocate_history_entry", 131_072)),
        (["vulkan", "suballoc"], ("bind_pool_slice", 65536)),
        (["opencl_more", "hoard_events"], ("hoard_events", 0)),
        (["opencl", "clean"], None),
        (["vulkan", "clean"], None),
    ],
)
def test_device_growth(here, program, expected):
    findings = here.check("--growth", "--", *program, status=23 if expected else 0)["findings"]
    assert [(expected[0] in functions(f), f["bytes_per_step"], f["objects_per_step"]) for f in findings] == (
        [(True, expected[1], 1)] if expected else []
    )


def test_too_few_steps_is_no_verdict_and_warmup_moves_the_start(here):
    assert "memprof_step()" in here.tool("check", "--growth", "--", "host", "growth", "11", "1", status=3).stdout
    here.preloaded("host", "growth", 60, 0)
    here.check("--warmup", "55", status=3)
    here.check("--warmup", "30")


@pytest.mark.parametrize(
    "size, status",
    [("9M", 0), ("9 MiB", 0), ("9437183", 23), ("0.008 gb", 23), ("1.5 GiB", 0), ("9 cats", 2), ("-1", 2), ("1,5G", 2)],
)
def test_budgets_in_sizes_as_people_type_them(here, size, status):
    here.preloaded("host", "peak")
    here.tool("check", f"--max-host-peak={size}", status=status)


def test_accelerator_and_op_budgets(here):
    here.preloaded("ops")
    here.check(
        "--max-accelerator-peak", "1280K", "--max-op-accelerator-peak", "If=256K", "--max-op-host-peak", "MatMul=7100"
    )
    (finding,) = here.check("--max-op-host-peak", "If/then=7099", status=23)["findings"]
    assert (finding["kind"], finding["bytes"], functions(finding)[1]) == ("budget", 7100, "matmul")
    here.check("--max-accelerator-peak", "1279K", status=23)
    here.check("--max-op-peak", "Misspelt=1G", status=3)


@pytest.mark.parametrize(
    "wrapper",
    [
        ["sh", "-c", '"$0" "$@"; true'],
        ["bash", "-c", 'x=$(ls | sort); "$0" "$@"; true'],
        ["xvfb-run", "-a"],
        ["env", "-i"],
        [PYTHON, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], env={})"],
    ],
)
def test_a_wrapper_hides_nothing_and_fails_nothing(here, wrapper):
    assert total(here.check("--", *wrapper, PROGRAMS / "leaks", "last_block", status=23)["findings"], "bytes") == 24
    here.check("--", *wrapper, PROGRAMS / "host", "peak")


def test_choosing_processes(here):
    here.preloaded("sh", "-c", f"{PROGRAMS}/leaks last_block; {PROGRAMS}/host peak; true")
    here.check("--skip", "leaks", ".")
    here.check("--only", "host", ".")
    here.check("--only", "leaks", ".", status=23)
    here.check("--only", "nothing", ".", status=3)


def test_what_cannot_be_judged_never_passes(here):
    here.check(status=3)
    here.check("--", "process", "_exit", status=3)
    here.check("--", "process", "sigkill", status=137)
    for rule in ([], ["--max-host-peak", "1G"], ["--growth"], ["--require-gpu"]):
        here.check(*rule, status=3)
    here.check("--", "sh", "-c", "exit 7", status=7)
    here.tool("check", "--", "./absent", status=127)
    assert (
        "own malloc" in str(here.check("--", "own_malloc", status=3)["notes"])
        and "own malloc" in here.tool("view").stdout
    )


@pytest.mark.parametrize(
    "flag, word", [("-static", "statically"), ("-fsanitize=address", "sanitizer"), ("setuid", "setuid")]
)
def test_programs_that_cannot_be_watched_are_recognised(here, flag, word):
    (here.path / "app.c").write_text("int main(void) { return 0; }\n")
    here.native("cc", "app.c", "-o", "app", *([flag] if flag.startswith("-") else []))
    if flag == "setuid":
        try:
            shutil.chown(here.path / "app", "nobody")
        except PermissionError:
            pytest.skip("only root can give a file away")
        (here.path / "app").chmod(0o4755)
    assert (
        word in here.tool("check", "--", "./app", status=3).stdout
        and word in here.tool("run", "--", "./app", status=2).stderr
    )


@pytest.mark.parametrize(
    "text, status",
    [
        ("leak:chain\n", 0),
        ("\ufeff# ours\r\n\r\n  leak: ^chain$  # known\r\nleak:unused", 0),
        ("leak:programs/leaks.c", 0),
        ("leak:object:block", 0),
        ("leak:op:ch*n", 0),
        ("leak:object:block:op:^chain$", 0),
        ("leak: object: b* : op: chain  # known", 0),
        ("leak:object:event:op:chain\nleak:object:block:op:main", 23),
        ("leak:lock\nleak:^hain", 23),
        ("leak:chain\n\nrace:chain\n", 2),
    ],
)
def test_suppressions(here, text, status):
    (here.path / "rules").write_bytes(text.encode())
    here.preloaded("leaks", "list")
    done = here.tool("check", "--suppressions", "rules", status=status)
    assert status != 2 or "rules:3" in done.stderr
    assert "unused" not in text or re.search(r"chain.*used for 5 objects.*\n.*leak:unused.*: unused", done.stdout)


def test_printed_suppressions_hide_todays_leaks_and_no_new_one(here):
    numpy = ["env", "PYTHONMALLOC=malloc", PYTHON, "-c", "import numpy"]
    (here.path / "rules").write_text(
        here.tool("check", "--strict", "--print-suppressions", "--", *numpy, status=23).stdout
    )
    here.check("--strict", "--suppressions", "rules", "--", *numpy)
    here.check("--suppressions", "rules", "--", "leaks", "list", status=23)


def test_a_printed_suppression_for_main_hides_no_leak_in_what_main_calls(here):
    preload_source(
        here,
        "void parse(void) { malloc(5000); }\nint main(int argc, char **argv) { malloc(10); if (argc > 1) parse(); }",
    )
    (here.path / "rules").write_text(here.tool("check", "--print-suppressions", "--", "./app", status=23).stdout)
    here.check("--suppressions", "rules", "--", "./app")
    assert total(here.check("--suppressions", "rules", "--", "./app", "new", status=23)["findings"], "bytes") == 5000


@pytest.mark.parametrize("name, expected", [('"work"', 30 * 1000), ("own_name", (10 << 20) + 30 * 1000)])
def test_growth_on_a_stack_that_ops_share_is_the_growing_ops(here, name, expected):
    preload_source(
        here,
        f"""void *held[31];
        int main(void) {{
            for (int i = 0; i < 31; i++) {{
                char own_name[] = {{(char)('A' + i), 0}};
                memprof_op_begin(i ? {name} : "load");
                held[i] = malloc(i ? 1000 : 10 << 20);
                memprof_op_end();
                memprof_step();
            }}
        }}""",
    )
    (finding,) = here.check("--growth", "--", "./app", status=23)["findings"]
    assert finding["bytes"] == expected
    assert "1. load and other ops" in here.tool("view", "--by", "site").stdout


def test_an_op_that_grows_hides_no_sum_of_others_at_its_stack(here):
    preload_source(
        here,
        """void *held[60];
        int main(void) {
            for (int i = 0; i < 60; i++) {
                char own_name[] = {(char)('A' + i / 2), 0};
                memprof_op_begin(i % 2 ? own_name : "log");
                held[i] = malloc(i % 2 ? 1 << 20 : 200);
                memprof_op_end();
                if (i % 2) memprof_step();
            }
        }""",
    )
    assert [finding["bytes"] for finding in here.check("--growth", status=23)["findings"]] == [30 * MIB, 30 * 200]


@pytest.mark.parametrize("function", ["take", "map"])
def test_a_higher_peak_is_blamed_on_what_was_held_then(here, function):
    """`early` rises by more, but is freed before the peak."""
    source = """#include <string.h>
        #include <sys/mman.h>
        void *take(size_t size) { return malloc(size); }
        void *map(size_t size) { return memset(mmap(0, size, PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0), 1, size); }
        void early(size_t size) { free(malloc(size)); }
        int main(void) { early((1 + 30 * MORE) << 20); FUNCTION((40 + 10 * MORE) << 20); }"""
    for more in "0", "1":
        preload_source(here, source.replace("MORE", more).replace("FUNCTION", function))
        (here.path / "run_meta.pb").rename(here.path / f"{more}.pb")
    findings = here.check("--baseline", "0.pb", "1.pb", status=23)["findings"]
    (peak,) = [finding for finding in findings if "host peak" in finding["message"]]
    assert f"by 10.0 MiB, is in {function}." in peak["message"]


def test_a_sampled_budget_that_passes_within_the_error_says_so(here):
    preload_source(here, "void *held; int main(void) { held = malloc(8 << 20); }")
    notes = here.check("--host", "sample", "--max-host-peak", "7M", "--", "./app")["notes"]
    assert "is about 8.00 MiB, over its budget of 7.00 MiB" in str(notes)
    assert "over its budget" not in str(here.check("--max-host-peak", "9M")["notes"])


def test_junit_names_a_finding_alike_whatever_else_is_found(here):
    names = []
    for ops in (["first"], ["first", "second"]):
        here.preloaded("host", "named", *ops)
        here.tool("check", "--junit", "out.xml", status=23)
        names.append({case.get("name") for case in ElementTree.parse(here.path / "out.xml").iter("testcase")})
    assert names == [{"first: block"}, {"first: block", "second: block"}]


def test_junit_parses_whatever_the_names_hold(here):
    here.preloaded("host", "named", 'a<b>&"c"]]>\x01\x1b\udcff\ufffe')
    here.tool("check", "--junit", "out.xml", status=23)
    (failure,) = ElementTree.parse(here.path / "out.xml").iter("failure")
    assert 'a<b>&"c"]]>' in failure.get("message")


def test_a_baseline_allows_noise_and_catches_a_rise(here):
    here.preloaded("opencl", "clean", MEMPROF_OUT="old.pb")
    here.check("--baseline", "old.pb", "--", "opencl", "clean")
    findings = here.check("--baseline", "old.pb", "--tolerance", "5%", "--", "opencl", "grow", status=23)["findings"]
    assert {(f["kind"], f["bytes"]) for f in findings} == {("regression", 1_310_720)}
    here.check("--baseline", "old.pb", "--floor", str(2 * MIB))
    assert "different devices" in str(
        here.check("--baseline", "old.pb", "--floor", "1G", "--", "vulkan", "clean")["notes"]
    )


def test_suppressing_one_op_keeps_anothers_leak_from_the_same_stack(here):
    here.preloaded("host", "named", "first", "second")
    (here.path / "known.supp").write_text("leak:op:first\n")
    report = here.native(MEMPROF, "check", "--suppressions", "known.supp", "run_meta.pb", status=23)
    assert "(2,000 bytes) from second" in report.stdout + report.stderr


def test_a_suppressed_leak_does_not_make_a_renamed_op_a_regression(here):
    here.preloaded("host", "named", "before", MEMPROF_OUT="old.pb")
    here.preloaded("host", "named", "after")
    (here.path / "known.supp").write_text("leak:op:after\n")
    here.check("--baseline", "old.pb", "--floor", "100", "--leaks", "host", "--suppressions", "known.supp")


def test_a_budget_names_its_site_however_many_leaks_there_are(here):
    here.preloaded("host", "named", *range(150))
    findings = here.check("--leaks", "host", "--max-host-peak", "1", status=23)["findings"]
    (budget,) = [finding for finding in findings if finding["kind"] == "budget"]
    assert (budget["bytes"], functions(budget)[:1]) == (1000 * sum(range(151)), ["named"])


def test_an_op_budget_does_not_blame_an_op_with_a_longer_name(here):
    preload_source(
        here,
        """void *load(void) { return malloc(1000); }
        void *loader(void) { return malloc(50000); }
        int main(void) { free(load()); free(loader()); }""",
    )
    (finding,) = here.check("--max-op-host-peak", "load=999", status=23)["findings"]
    assert (finding["bytes"], functions(finding)[0]) == (1000, "load")


def test_a_tensorflow_file_beside_ours_changes_none_of_our_budgets(here):
    """The program allocates 11 MiB in all and peaks at 9; the TensorFlow file has less than either."""
    files = ("run_meta.pb", DATA / "tensorflow/table_queue.pb")
    here.preloaded("host", "peak")
    here.check("--max-host-peak", "9M", *files)
    here.check("--max-op-peak", "spike=1M", *files, status=23)


def test_a_tensorflow_file_is_no_part_of_a_run_that_we_start(here):
    (here.path / "run_meta.d").mkdir()
    shutil.copy(DATA / "tensorflow/table_queue.pb", here.path / "run_meta.d")
    assert "Skipped 1 profile" in str(here.check("--", "host", "peak")["notes"])
    here.tool("run", "--skip", "host", "--", "host", "peak")


def test_fast_growth_is_written_without_an_exponent(here):
    preload_source(
        here,
        """int main(void) {
            for (int step = 0; step < 12; step++, memprof_step())
                for (int i = 0; i < 1234; i++) *(char *)malloc(1) = 0;
        }""",
    )
    (finding,) = here.check("--growth", status=23)["findings"]
    assert "1,234 objects a step" in finding["message"]
