"""Running programs under the shim and reading the tools' answers."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("MEMPROF_BUILD", ROOT / "build"))
SHIM = Path(os.environ.get("MEMPROF_TEST_SHIM", BUILD / "libmemprof.so"))
PROGRAMS = Path(os.environ.get("MEMPROF_TEST_PROGRAMS", BUILD / "programs"))
EMULATOR = os.environ.get("MEMPROF_TEST_EMULATOR", "").split()
MEMPROF = BUILD / "memprof"
SANITIZED = Path(os.environ.get("MEMPROF_TEST_READER", BUILD / "sanitized" / "memprof"))
DATA = ROOT / "tests" / "data"
SCRIPTS = ROOT / "tests/programs/python"
PYTHON = "/usr/bin/python3"
COLUMNS = ("host_temp_bytes", "host_persistent_bytes", "accelerator_temp_bytes", "accelerator_persistent_bytes")
MIB = 1 << 20

ENVIRONMENT = {
    **{k: v for k, v in os.environ.items() if not k.startswith(("MEMPROF_", "COLUMNS", "DEBUGINFOD", "MAKE"))},
    "OCL_ICD_VENDORS": "pocl.icd",
    "VK_ICD_FILENAMES": ":".join(str(p) for p in Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json")),
}


def ffmpeg(device, video_filter, size="320x240", seconds=1):
    return (
        f"ffmpeg -nostdin -v error -init_hw_device {device} -filter_hw_device d -f lavfi "
        f"-i testsrc=s={size}:r=10:d={seconds} "
        f"-vf format=yuv420p,hwupload,{video_filter},hwdownload,format=yuv420p -f framemd5 -"
    ).split()


def command(words):
    """The first word may name one of the test programs."""
    first = PROGRAMS / str(words[0])
    return [str(first if first.is_file() else words[0]), *map(str, words[1:])]


class Folder:
    """A working folder. Keywords in capitals are environment variables."""

    def __init__(self, path, debug=False):
        self.path = path
        self.shim = BUILD / "debug/libmemprof.so" if debug else SHIM
        self.launcher = BUILD / "debug/memprof" if debug else MEMPROF

    def options(self, keywords):
        variables = {k: str(keywords.pop(k)) for k in list(keywords) if k.isupper()}
        return {"cwd": self.path, "env": {**ENVIRONMENT, **variables}, "text": True, "errors": "replace", **keywords}

    def native(self, *words, status=0, **keywords):
        done = subprocess.run(command(words), capture_output=True, **self.options({"timeout": 200, **keywords}))
        shell_status = 128 - done.returncode if done.returncode < 0 else done.returncode
        assert not re.search(r"^memprof: .*assertion failed", done.stderr, re.M), done.stderr[-3000:]
        assert status is None or shell_status == status, (
            f"status {shell_status}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
        )
        return done

    def preloaded(self, *words, behind="", **keywords):
        if EMULATOR:
            if behind or "exec" in words:
                raise unittest.SkipTest("this needs another library or program of the emulated kind")
            return self.native(*EMULATOR, "-E", f"LD_PRELOAD={SHIM}", *command(words), **keywords)
        return self.native(*words, LD_PRELOAD=f"{self.shim} {behind}".strip(), **keywords)

    def start(self, *words, **keywords):
        return subprocess.Popen(
            command(words), stdout=subprocess.PIPE, **self.options({"LD_PRELOAD": self.shim, **keywords})
        )

    def tool(self, *words, **keywords):
        """Reading is done by the build under ASan and UBSan; only the plain one can run programs."""
        if "--" in words:
            at = words.index("--") + 1
            return self.native(self.launcher, *words[:at], *command(words[at:]), **keywords)
        return self.native(SANITIZED if SANITIZED.exists() and words[0] != "devices" else MEMPROF, *words, **keywords)

    def view(self, *words):
        return json.loads(self.tool("view", "--json", *words).stdout)

    def profile(self, *words, **keywords):
        self.preloaded(*words, **keywords)
        return self.view("--by", "site")

    def check(self, *words, **keywords):
        return json.loads(self.tool("check", "--json", *words, **keywords).stdout)


def op(view, path):
    (found,) = [row for row in view["ops"] if row["path"] == path]
    return found


def columns(row):
    return tuple(row[key] for key in COLUMNS)


def functions(row):
    return [frame["function"] for frame in row["stack"]]


def total(rows, key, **having):
    return sum(row[key] for row in rows if all(row[k] == v for k, v in having.items()))


def under(view, function, key="bytes"):
    return sum(site[key] for site in view["sites"] if function in functions(site))


def parts(row):
    """Scratch, output and persistent, on the host."""
    return row["host_temp_bytes"] - row["host_output_bytes"], row["host_output_bytes"], row["host_persistent_bytes"]


def python_frames(row):
    return [(f["function"], f["file"], f["line"]) for f in row["stack"] if f.get("language") == "python"]


def labelled_line(script, label):
    (number,) = [n for n, line in enumerate(script.read_text().splitlines(), 1) if line.endswith(f"  # {label}")]
    return number
