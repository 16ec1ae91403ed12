"""Real software gives the same results under the preload as natively."""

import hashlib
import re
import shutil
from pathlib import Path

import pytest
from harness import MEMPROF, PYTHON, ROOT, under
from servers import mpv, redis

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


def test_mpv(here, display):
    def played(run):
        words = mpv("--frames=30", "av://lavfi:testsrc=s=320x240:r=30")
        return run(*words, DISPLAY=display).stdout

    assert played(here.preloaded) == played(here.native)
    assert here.view()["verdict"]["kind"] == "software"


def test_hashcat(here):
    digest = hashlib.md5(b"4711").hexdigest()
    words = f"hashcat --quiet --force --potfile-disable --hwmon-disable -m 0 -a 3 {digest} ?d?d?d?d".split()
    assert here.preloaded(*words, HOME=here.path, timeout=900).stdout.strip() == f"{digest}:4711"
    assert here.view()["verdict"]["kind"] == "software"


def test_go_with_cgo(here):
    here.native("go", "build", "-o", "cgo", Path(__file__).parent / "programs/cgo.go", GOCACHE=here.path / "cache")
    assert here.tool("run", "--", "./cgo").stdout == here.native("./cgo").stdout
    view = here.view("--by", "site")
    assert under(view, "churn") == 64 * sum(range(2001))
    assert not any("crash" in note or "killed" in note for note in view["notes"]), view["notes"]


def test_redis(here):
    def answers(**variables):
        commands = "".join(f"RPUSH list{n % 50} {n}\n" for n in range(5000)) + "BGSAVE\nSORT list7 DESC\n"
        (here.path / "dump.rdb").unlink(missing_ok=True)
        with redis(here, **variables) as socket:
            return here.native("redis-cli", "-s", socket, input=commands).stdout.split()

    assert answers() == answers(LD_PRELOAD="")
    assert_readable(here)


def test_chromium(here):
    (here.path / "page.html").write_text("<p id=a></p><script>a.textContent = new Array(1e6).fill(2).length</script>")
    words = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={here.path}/data", "--dump-dom"]
    words += ["--host-resolver-rules=MAP * ~NOTFOUND", f"file://{here.path}/page.html"]
    page = here.native(*words).stdout
    assert "1000000" in page and here.preloaded(*words).stdout == page
    assert_readable(here)
