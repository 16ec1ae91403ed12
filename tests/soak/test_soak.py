"""Real software gives the same results under the preload as natively."""

import re
import shutil

import pytest
from harness import MEMPROF, PYTHON, ROOT

CPYTHON = (
    "threading thread threading_local fork1 wait4 subprocess signal ctypes os posix mmap faulthandler json gc select "
).split()


def assert_readable(here):
    here.native(MEMPROF, "view", ".")


@pytest.mark.parametrize("name", CPYTHON)
def test_cpython(here, name):
    def outcome(run):
        output = run(PYTHON, "-m", "test", "-v", f"test_{name}", status=None, timeout=1500, MEMPROF_QUIET=1).stdout
        return re.findall(r"^Ran (\d+) test", output, re.M), sorted(re.findall(r"^(?:FAIL|ERROR): .*", output, re.M))

    native = outcome(here.native)
    assert native[0] and outcome(here.preloaded) == native
    assert_readable(here)


def test_make_builds_this_project(here):
    here.preloaded("make", "-s", "-j4", "-C", ROOT, f"BUILD={here.path}/out/build", "shim", timeout=900)
    assert (
        "wrote" in here.native("true", LD_PRELOAD=here.path / "out/build/libmemprof.so", MEMPROF_OUT="true.pb").stderr
    )
    assert_readable(here)


def test_git(here):
    shutil.copytree(ROOT / "shim", here.path / "repository")
    script = (
        "cd repository && rm -rf .git && git init -q && git add ."
        " && git -c user.name=a -c user.email=a@example.org commit -qm a"
        " && git gc -q && git fsck && git grep -c static | sort && git rev-parse HEAD^{tree}"
    )
    assert here.preloaded("sh", "-c", script).stdout == here.native("sh", "-c", script).stdout
    assert_readable(here)


def test_node(here):
    script = """
        const { Worker } = require("worker_threads");
        let sum = 0;
        for (let i = 0; i < 300000; i++) sum += Buffer.alloc(i % 9000).length + JSON.stringify({ i }).length;
        console.log(sum, require("child_process").execSync("echo child").toString());
        new Worker("console.log(require('zlib').gzipSync('a'.repeat(1e6)).length)", { eval: true });
    """
    assert here.preloaded("node", "-e", script).stdout == here.native("node", "-e", script).stdout
    assert_readable(here)


def test_java(here):
    (here.path / "Main.java").write_text("""
        public class Main { public static void main(String[] a) throws Exception {
            System.out.println(java.util.stream.IntStream.range(0, 200000).parallel()
                .mapToLong(i -> java.nio.ByteBuffer.allocateDirect(i % 999).capacity()).sum());
            System.out.println(new ProcessBuilder("true").start().waitFor());
        } }
    """)
    assert here.preloaded("java", "Main.java").stdout == here.native("java", "Main.java").stdout
    assert_readable(here)
