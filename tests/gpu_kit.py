"""The mock drivers of CUDA, HIP and Level Zero, and how an account is held against a mock's own log."""

import collections
import functools
import re
from pathlib import Path

from harness import ROOT, total
from kit import compiled, holds, profiled, run, same, scratch, view

MOCKS = ROOT / "tests/mocks"
SOURCES = ROOT / "tests/gpu/programs"
LIBRARY = ("-shared", "-fPIC", "-D_GNU_SOURCE")


def cuda_driver(*flags):
    soname = "libcuda.so.1"
    return compiled(MOCKS / "cuda_driver.c", *LIBRARY, "-Wl,-Bsymbolic", f"-Wl,-soname,{soname}", *flags, name=soname)


@functools.cache
def hip_runtime(*flags):
    versions = scratch() / "versions"
    versions.write_text("hip_4.2 { global: *; }; hip_4.3 {}; hip_4.4 {}; hip_4.5 {}; hip_5.0 {}; hip_5.1 {};")
    linking = f"-Wl,--version-script,{versions}", "-Wl,-soname,libamdhip64.so.5"
    return compiled(MOCKS / "hip_runtime.c", *LIBRARY, *linking, *flags, name="libamdhip64.so.5")


@functools.cache
def level_zero_driver():
    implemented = re.findall(r"^API\((\w+)", (MOCKS / "level_zero_driver.def").read_text(), re.M)
    code = []
    for header in sorted(Path("/usr/include/level_zero").glob("ze*_ddi.h")):
        text = header.read_text()
        for getter, table in re.findall(r"^(ze\w?Get\w+ProcAddrTable)\([^;]*?(\w+_dditable_t)\*", text, re.M):
            fields = re.search(rf"struct _{table}\s*\{{(.*?)\}}", text, re.S)[1]
            code.append(f"ze_result_t {getter}(ze_api_version_t version, {table} *table) {{")
            for prefix, name, field in re.findall(r"(\w+)_pfn(\w+)_t\s+(\w+);", fields):
                function = f"mock_{prefix}{name}" if prefix + name in implemented else "no_effect"
                code.append(f"table->{field} = (void *){function};")
            code.append("return 0; }")
    folder = scratch()
    (folder / "level_zero_tables.inc").write_text("\n".join(code))
    return compiled(MOCKS / "level_zero_driver.c", *LIBRARY, f"-I{folder}", name="libze_mock.so")


def with_libraries(*libraries, **variables):
    return {"LD_LIBRARY_PATH": ":".join(str(Path(library).parent) for library in libraries), **variables}


def with_level_zero(**variables):
    return {"ZE_ENABLE_ALT_DRIVERS": level_zero_driver(), **variables}


class Log:
    """What a mock says that it did."""

    def __init__(self, path):
        self.lines = path.read_text().splitlines() if path.exists() else []
        self.allocs, self.bytes, self.live, self.peak, self.launches = (collections.Counter() for _ in range(5))
        self.transfers = {way: {"count": 0, "bytes": 0} for way in ("to_device", "from_device", "within_device")}
        blocks = {}
        for what, *words in map(str.split, self.lines):
            if what == "alloc":
                placement, size = blocks[words[0]] = words[1], int(words[2])
                self.allocs[placement] += 1
                self.bytes[placement] += size
                self.live[placement] += size
                self.peak[placement] = max(self.peak[placement], self.live[placement])
            elif what == "free":
                placement, size = blocks.pop(words[0])
                self.live[placement] -= size
            elif what == "launch":
                self.launches[words[0]] += 1
            elif what == "copy":
                self.transfers[words[0]]["count"] += 1
                self.transfers[words[0]]["bytes"] += int(words[1])


def short_names(names):
    """As binutils demangles them."""
    readable = run(["c++filt", "-p", *names]).stdout.splitlines() if names else []
    return dict(zip(names, (name.removeprefix("typeinfo name for ") for name in readable)))


def account_equals_log(argv, env, api, *options, timeout=120, whole_run=False):
    """The program must do what it does natively, and the account be the mock's. Gives the view, log and profile."""
    logs = scratch()
    native = run(argv, {**env, "GPU_MOCK_LOG": logs / "native"}, timeout=timeout)
    holds(native.returncode == 0, f"without memprof it fails: {native.stderr[-2000:]}")
    done, profile = profiled(argv, {**env, "GPU_MOCK_LOG": logs / "watched"}, timeout)
    same((done.returncode, done.stdout), (0, native.stdout), f"{done.stderr[-2000:]}status and output")
    log, report = Log(logs / "watched"), view(profile.parent if whole_run else profile, "--top", "0", *options)
    same([line for line in log.lines if line.startswith("misuse")], [], "misuses")
    same(log.lines.count("waited"), Log(logs / "native").lines.count("waited"), "waits")

    spaces = [space for space in report["spaces"] if space["api"] == api and not space["alias"]]
    for placement in "host", "accelerator":
        for key, logged in ("allocs", log.allocs), ("bytes", log.bytes), ("live_bytes", log.live):
            same(total(spaces, key, placement=placement), logged[placement], f"{placement} {key}")
    same(report["peak"]["accelerator_bytes"], log.peak["accelerator"], "the peak")
    launches = collections.Counter()
    for name, short in short_names(list(log.launches)).items():
        launches[short] += log.launches[name]
    same({row["name"]: row["launches"] for row in report["kernels"] if row["launches"]}, launches, "launches")
    for way, logged in log.transfers.items():
        counted = {key: sum(device["transfers"][way][key] for device in report["devices"]) for key in logged}
        same(counted, logged, way)
    return report, log, profile
