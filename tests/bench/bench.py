"""The speed and memory targets. Each figure is a ratio or a difference within this one run.

Usage: bench.py [WORD...] runs the groups whose names hold one of the words. Exits with 1 on a regression.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from browser import open_report  # noqa: E402
from device_kit import cl_gpu, cl_work, vk_gpu, vk_work  # noqa: E402
from environments import python_of  # noqa: E402
from gpu_kit import SOURCES, cuda_driver, with_libraries  # noqa: E402
from harness import BUILD, DATA, MEMPROF, MIB, PROGRAMS, PYTHON, ROOT, SCRIPTS, SHIM, command, ffmpeg  # noqa: E402
from instructions import CROSS, added_per_allocation  # noqa: E402
from kit import compiled  # noqa: E402
from timing import paired, ratios, ratios_on_request, run  # noqa: E402
from verdicts import conclude, report  # noqa: E402

WORKLOADS = ROOT / "tests/bench/workloads"
PAIRS = int(os.environ.get("BENCH_PAIRS", 9))
RIVALS = os.environ.get("BENCH_RIVALS", "heaptrack lsan")
WITH_PYTHON = {"LD_PRELOAD": str(SHIM)}
WATCHED = {**WITH_PYTHON, "MEMPROF_PYTHON": "off"}
CC1PLUS = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
REAL = {
    "Python": [PYTHON, WORKLOADS / "work.py"],
    "SQLite": ["sqlite3", ":memory:", f".read {WORKLOADS}/work.sql"],
    "cc1plus": [CC1PLUS, "-quiet", "-std=c++17", "-O1", WORKLOADS / "work.cc", "-o", "/dev/null"],
    "Perl": ["perl", WORKLOADS / "work.pl"],
}
LOOPS = {f"churn {mode}": ["churn", mode] for mode in ("1", "2", "live")}
# A preloaded LeakSanitizer starts at the first malloc, and crashes in a `signal` before that. libstdc++ makes one.
LSAN = {
    "LD_PRELOAD": "liblsan.so.0 libstdc++.so.6",
    "LSAN_OPTIONS": "fast_unwind_on_malloc=0:malloc_context_size=255:exitcode=0",
}
PYTHONS_OWN_ALLOCATOR = {"PYTHONMALLOC": "default"}
# Whether glibc gives a step's tensors back to the kernel depends on what happens to lie above them. That makes one
# process a quarter slower than the next, whatever watches it.
UNTRIMMED_HEAP = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30), "MALLOC_MMAP_THRESHOLD_": str(32 * MIB)}


def peak_rss(words, variables=None):
    run(
        [
            "/usr/bin/time",
            "-f",
            "%M",
            "-o",
            "rss",
            "env",
            *(f"{k}={v}" for k, v in (variables or {}).items()),
            *command(words),
        ]
    )
    return int(Path("rss").read_text()) * 1024


def against_native(name, words, target, pairs=PAIRS, beside=""):
    ratio, control = ratios(words, None, [WATCHED, None], pairs)
    return report(name, ratio, target, beside=f"control {control:.3f}x{beside}")


def exact(name, words, target):
    native = statistics.median(run(words)[0] for _ in range(3))
    beside = f", native {native:.2f} s"
    if "heaptrack" in RIVALS:
        beside += f", heaptrack {run(['heaptrack', '-o', 'heaptrack', *command(words)])[0] / native:.1f}x"
    if "lsan" in RIVALS:
        beside += f", LSan {run(words, LSAN)[0] / native:.1f}x"
    return against_native(name, words, target, beside=beside)


def exact_programs():
    figures = [exact(name, words, 1.45) for name, words in REAL.items()]
    report("geometric mean", statistics.geometric_mean(figures), 1.28)


def exact_others():
    exact("a shell script", ["bash", WORKLOADS / "work.sh"], 1.5)
    exact("clang -fsyntax-only", ["clang++", "-fsyntax-only", "-std=c++17", WORKLOADS / "work.cc"], 1.5)
    against_native("tree.c", [compiled(WORKLOADS / "tree.c", "-O2")], 4, pairs=3)
    against_native("100 GiB reserved, 10,000 mappings", ["residency", "large_space", 1000], 1.02, pairs=2 * PAIRS)


def aarch64():
    if not (CROSS / "libmemprof.so").exists():
        print("skipped: `make test-aarch64` builds what this needs")
        return
    theirs, ours = added_per_allocation(CROSS), added_per_allocation(BUILD)
    report("instructions on aarch64 over x86-64", theirs / ours, 1.5, beside=f"{theirs:.0f} and {ours:.0f}")


def exact_loops():
    one, two, _ = (exact(name, words, 2.5) for name, words in LOOPS.items())
    report("two threads over one", two / one, 1)


def python_frames():
    ratio, control = ratios(REAL["Python"], None, [WITH_PYTHON, None], PAIRS)
    words = [python_of("torch-new"), WORKLOADS / "work.py"]
    memray = [words[0], "-m", "memray", "run", "--native", "-qfo", "memray.bin", words[1]]
    rival = paired(lambda: run(memray)[0], lambda: run(words)[0], 3)
    report("Python, with its frames", ratio, 1.9, beside=f"control {control:.3f}x, memray {rival:.1f}x")


def framework_steps():
    native = {**PYTHONS_OWN_ALLOCATOR, **UNTRIMMED_HEAP}
    watched = {**WITH_PYTHON, **native}
    for name, python in ("torch", python_of("torch-new")), ("tensorflow", python_of("tensorflow")):
        words = [python, WORKLOADS / "steps.py", SCRIPTS, name]
        others = [(words, watched), (words, native), *[([*words, "profiled"], native)] * (name == "torch")]
        # Of two equal processes, one can be a few percent faster in every round.
        firsts, sets = zip(*(ratios_on_request((words, native), others, PAIRS) for _ in range(PAIRS)))
        ours, control, *rivals = map(statistics.mean, zip(*sets))
        report(f"20 steps of {name}", ours, 1.1, beside=f"control {control:.3f}x")
        for theirs in rivals:
            report("20 steps over torch.profiler's", ours / theirs, 1, beside=f"torch.profiler {theirs:.3f}x")
        if rivals:
            ours, control, theirs = map(statistics.median, zip(*firsts))
            report(
                "the first 20 steps of torch", ours, 1.1, beside=f"control {control:.3f}x, torch.profiler {theirs:.3f}x"
            )


def framework_run():
    words = [python_of("torch-new"), SCRIPTS / "torch_train.py"]
    native, watched = PYTHONS_OWN_ALLOCATOR, {**WITH_PYTHON, **PYTHONS_OWN_ALLOCATOR}
    ratio, control = ratios(words, native, [watched, native], PAIRS)
    report("the whole of torch_train.py", ratio, 1.4, beside=f"control {control:.3f}x")
    extra = paired(lambda: peak_rss(words, watched), lambda: peak_rss(words, native), 3, lambda a, b: a - b)
    report("extra RSS of torch_train.py", extra / 1e6, 150, " MB")
    report("profile of torch_train.py", os.path.getsize("run_meta.pb") / 1e6, 20, " MB")


def cheaper_modes():
    modes = {"sample": 1.05, "off": 1.02}
    sampled = []
    for name, words in REAL.items():
        *figures, control = ratios(words, None, [*({**WATCHED, "MEMPROF_HOST": m} for m in modes), None], 2 * PAIRS)
        for (mode, target), figure in zip(modes.items(), figures):
            report(f"{name}, MEMPROF_HOST={mode}", figure, target, beside=f"control {control:.3f}x")
        sampled.append(figures[0])
    report("geometric mean, sampled", statistics.geometric_mean(sampled), 1.02)


def device_calls():
    for name, words in (
        ("clpeak --kernel-latency", "clpeak -p 0 -d 0 --kernel-latency".split()),
        ("Vulkan small dispatches", ["vulkan_more", "small_dispatches", 20000]),
    ):
        run(words)
        against_native(name, words, 1.05, pairs=2 * PAIRS)


def cuda_launches():
    count, driver = 2_000_000, with_libraries(cuda_driver(), DOOR="12000 0")
    words = [compiled(SOURCES / "cuda.c"), "launch_loop", count]
    added = paired(
        lambda: float(run(words, {**driver, **WATCHED})[1]),
        lambda: float(run(words, driver)[1]),
        PAIRS,
        lambda a, b: a - b,
    )
    report("added to a CUDA launch on the mock", 1e9 * added / count, 150, " ns")


def device_timing():
    for words in (
        ffmpeg("opencl=d:0.0", "avgblur_opencl", seconds=4),
        ffmpeg("vulkan=d:0", "hflip_vulkan", seconds=10),
    ):
        run(words)
        (ratio,) = ratios(words, WATCHED, [{**WATCHED, "MEMPROF_TIMING": "1"}], PAIRS)
        report(f"timing over none, ffmpeg {words[5][:6]}", ratio, 1.1)


def scopes():
    cost = paired(
        lambda: float(run(["host", "timed_loop", 1], WATCHED)[1]), lambda: float(run(["host", "timed_loop", 0])[1]), 5
    )
    report("a scope over a native malloc and free", cost, 3)
    wall = run(["host", "all_scopes"], WATCHED)[0]
    scoped = json.loads(run([MEMPROF, "view", "--json"])[1])["totals"]["cpu_micros"] / 1e6
    report("wall time outside scopes, all scopes", 100 * abs(wall - scoped) / wall, 2, "%")


def footprint():
    extra = peak_rss(LOOPS["churn live"], WATCHED) - peak_rss(LOOPS["churn live"])
    report(
        "extra RSS per live block, past 16 MB",
        (extra - 16e6) / 4e6,
        18,
        " B",
        f"{extra / 4e6:.1f} B with nothing set aside",
    )
    added = paired(lambda: run(["/bin/true"], WATCHED)[0], lambda: run(["/bin/true"])[0], 200, lambda a, b: a - b)
    report("added to /bin/true", 1000 * added, 2, " ms")

    sizes = []
    for count in (4_000_000, 40_000_000):
        run(["churn", 1, count], WATCHED)
        sizes.append(os.path.getsize("run_meta.pb"))
    report("profile growth, ten times the loop", 100 * (sizes[1] / sizes[0] - 1), 10, "%")
    short, long = (
        statistics.median(peak_rss(["host", "steady", steps], WATCHED) for _ in range(5))
        for steps in (10_000, 1_000_000)
    )
    report("RSS with the ledger, 1M steps over 10k", long / short, 1.1, beside="100M allocations")


def leak_scan():
    def exit_seconds(count, variables):
        results = [run(["host", "hold_list", count], variables) for _ in range(3)]
        return statistics.median(end - float(output) for _, output, end in results)

    ours = exit_seconds(4_000_000, WATCHED)
    report(
        "scan of 4M blocks over LSan's",
        ours / exit_seconds(4_000_000, {"LD_PRELOAD": "liblsan.so.0"}),
        1,
        beside=f"{ours:.2f} s",
    )
    report("scan of 4M blocks over 1M", ours / exit_seconds(1_000_000, WATCHED), 6)


def scaling():
    """What memprof adds must not grow faster than the job."""
    scale = compiled(ROOT / "tests/faults/host/scale.c")
    for mode, count, *rest in ("mappings", 10_000), ("threads", 1000, 64):
        few, many = (
            paired(lambda w=words: run(w, WATCHED)[0], lambda w=words: run(w)[0], 5)
            for words in ([scale, mode, count, *rest], [scale, mode, 10 * count, *rest])
        )
        report(f"slowdown with ten times the {mode}", many / few, 3, beside=f"{few:.2f}x, then {many:.2f}x")
    for program, mode, driver in (vk_work, "many_bindings", vk_gpu()), (cl_work, "many_svm_blocks", cl_gpu()):
        variables = {**WATCHED, **{name: str(value) for name, value in driver.items()}}
        few, many = (min(float(run(program(mode, n), variables)[1]) for _ in range(3)) for n in (6000, 60_000))
        report(f"time for ten times as {mode.replace('_', ' ')}", many / few, 25)
    one, many = (int(run([compiled(WORKLOADS / "many_threads.c"), count], WATCHED)[1]) for count in (1, 64))
    report("the ledger of 64 threads over one's", many / one, 4)
    rounds = [map(float, line.split()) for line in run([scale, "large-unmap"], WATCHED)[1].splitlines()]
    report("a malloc over a munmap of 1 GiB beside it", min(wait / unmap for unmap, wait in rounds), 0.25)


def large_profiles():
    seconds = {}
    for sites in (10_000, 100_000, 1_000_000):
        run(["host", "many_sites", sites], {**WATCHED, "MEMPROF_OUT": f"{sites}.pb"})
        seconds[sites] = min(run([MEMPROF, "view", "--by", "site", f"{sites}.pb"])[0] for _ in range(3))
    report("view of 100,000 sites", seconds[100_000], 1, " s")
    report("view of 1,000,000 sites over that", seconds[1_000_000] / seconds[100_000], 15)


def large_reports():
    for name in "old.pb", "new.pb":
        run(["host", "many_sites", 1_000_000 - 1000 * (name == "old.pb")], {**WATCHED, "MEMPROF_OUT": name})
    report_on("a million stacks")
    for name in "old.pb", "new.pb":
        words = [python_of("torch-new"), SCRIPTS / "torch_train.py"]
        run(words, {**WITH_PYTHON, **PYTHONS_OWN_ALLOCATOR, "MEMPROF_OUT": name})
    report_on("PyTorch's stacks")


def report_on(what):
    view = [MEMPROF, "view", "new.pb"]
    for name, words in ("html", "export --format html -o report.html new.pb"), ("diff", "diff old.pb new.pb"):
        words = [MEMPROF, *words.split()]
        report(f"{name} of {what}, time over view's", paired(lambda w=words: run(w)[0], lambda: run(view)[0], PAIRS), 2)
        report(f"{name} of {what}, memory over view's", peak_rss(words) / peak_rss(view), 2)
    report(f"the page of {what}", os.path.getsize("report.html") / 1e6, 20, " MB")
    with open_report(Path("report.html")) as page:
        report(f"opening the page of {what}", page.execute_script("return performance.now()") / 1000, 3, " s")
        click = """const start = performance.now(); document.querySelector(arguments[0]).click();
            return document.body.offsetHeight && performance.now() - start"""
        targets = (
            '[data-focus="measure allocated"]',
            '[data-focus="frames"]',
            ".graph :last-child",
            ".top",
            "#ops td .link",
        )
        slowest = max(page.execute_script(click, target) for target in targets)
        report(f"the slowest click in {what}", slowest, 200, " ms")


def many_files():
    sample = (DATA / "tensorflow/while_cond.pb").read_bytes()
    Path("large.pb").write_bytes(sample * (100 * MIB // len(sample)))
    run(REAL["SQLite"], {**WATCHED, "MEMPROF_OUT": "one.pb"})
    os.mkdir("ranks")
    for rank in range(1000):
        shutil.copy("one.pb", f"ranks/run_meta.rank{rank}.pb")
    for name, path, seconds, megabytes in (
        ("100 MB of TensorFlow", "large.pb", 3, 1000),
        ("1,000 rank files", "ranks", 10, 500),
    ):
        report(name, run([MEMPROF, "view", path])[0], seconds, " s")
        report(f"{name}, RSS", peak_rss([MEMPROF, "view", path]) / 1e6, megabytes, " MB")


def main():
    groups = [
        exact_programs,
        exact_others,
        aarch64,
        exact_loops,
        python_frames,
        framework_steps,
        framework_run,
        cheaper_modes,
        device_calls,
        cuda_launches,
        device_timing,
        scopes,
        footprint,
        leak_scan,
        scaling,
        large_profiles,
        large_reports,
        many_files,
    ]
    with tempfile.TemporaryDirectory(dir=PROGRAMS.parent) as folder:
        os.chdir(folder)
        for group in groups:
            if not sys.argv[1:] or any(word in group.__name__ for word in sys.argv[1:]):
                print(f"\n{group.__name__}")
                group()
    return conclude()


if __name__ == "__main__":
    sys.exit(main())
