"""Every way a process lives and ends."""

import json
import random
import resource
import stat
import time

import pytest
from harness import MEMPROF, MIB, PROGRAMS, SHIM, columns, op, total, under

pytestmark = pytest.mark.both_builds

STATUSES = {"abort": 134, "segv": 139, "sigterm": 143, "sigkill": 137}
MODES = (
    "exit _exit abort segv sigterm sigkill exec fork close-fds chdir dlclose preinit "
    "tls-destructor coroutine small-stack sigaltstack deep thread-storm cxx-unwind rtld-next "
    "runpath "
).split()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.portable
def test_ordinary_situations(here, mode):
    assert here.preloaded("process", mode, "mine", status=STATUSES.get(mode, 0)).stdout == "ok\n"
    view = here.view("--by", "site", ".")
    assert (under(view, "lose_blocks"), under(view, "lose_blocks", "live_bytes")) == (4_321_000, 4_321_000)
    assert view["complete"] == (mode not in STATUSES)
    assert mode != "deep" or under(view, "main") == 4_321_000
    assert mode != "close-fds" or (here.path / "mine").read_text() == "mine\n"


@pytest.mark.parametrize(
    "mode",
    [
        "daemonize",
        "clear_environment",
        "quick",
        "main_ends_first",
        "exit_in_handler",
        "generated_code",
        "untouched",
        "stop_the_world",
    ],
)
def test_more_situations(here, mode):
    assert here.preloaded("lives", mode).stdout == here.native("lives", mode).stdout == "ok\n"
    view = here.view("--by", "site", ".")
    assert view["complete"] and under(view, "lose") == 444


@pytest.mark.portable
def test_a_plugin_keeps_its_own_operator_new(here):
    assert here.preloaded("lives", "plugin_operators", PROGRAMS / "own_operators.so").stdout == "ok\n"


def test_forked_children_account_for_their_own(here):
    findings = here.check("--", "lives", "forks", status=23)["findings"]
    assert [(f["bytes"], f["op"]) for f in findings] == [(222, "parent")] * 2
    assert sorted(p["bytes"] for p in here.view(".")["processes"]) == [333, 333, 5064]
    assert "2 more profiles" in here.tool("view", "run_meta.pb").stdout


def test_vfork_spawn_and_failed_exec(here):
    assert sorted(f["bytes"] for f in here.check("--", "lives", "spawns", status=23)["findings"]) == [333, 333, 444]


def test_a_thousand_forks_under_eight_threads(here):
    assert here.preloaded("lives", "fork_storm", 1000).stdout == "ok\n"
    view = json.loads(here.native(MEMPROF, "view", "--json", "--by", "site", ".").stdout)
    assert view["complete"] and under(view, "lose") == 100 * 1000


def test_two_hundred_kills_leave_readable_profiles(here):
    rng = random.Random(1)
    for _ in range(200):
        with here.start("lives", "until_killed") as process:
            process.stdout.readline()
            time.sleep(rng.random() / 50)
            process.kill()
        view = json.loads(here.native(MEMPROF, "view", "--json", "--top", "1", "--by", "site", "--sort", "name").stdout)
        assert not view["complete"] and view["process"]["pid"] == process.pid and view["live"]["host_bytes"] >= 444


def test_a_killed_run_neither_passes_nor_replaces_a_good_profile(here):
    here.preloaded("sh", "-c", f"{PROGRAMS}/leaks list; exec {PROGRAMS}/host peak")
    good = (here.path / "run_meta.pb").read_bytes()
    assert "killed by SIGSEGV" in here.tool("run", "--", "process", "segv", status=139).stderr
    assert (here.path / "run_meta.pb").read_bytes() == good
    result = here.check(".", status=3)
    assert "another run left" in str(result["notes"]) and result["findings"] == []


def test_watching_a_running_process_and_a_second_run_beside_it(here):
    with here.start("host", "keep_growing") as process:
        try:
            process.stdout.readline()
            here.tool("export", "--format", "pb", "-o", "first.pb", "run_meta.pb")
            frames = here.tool("top", "-n", "2", "-d", "0.3").stdout
            assert "still running" in frames and any(
                line.startswith("unbounded") and line.endswith("/s") for line in frames.splitlines()
            )
            change = op(json.loads(here.tool("diff", "--json", "first.pb", "run_meta.pb").stdout), "unbounded")
            assert change["live_bytes"] == 100000 * change["allocs"] > 0

            assert "another process is writing" in here.preloaded("host", "peak").stderr
            assert len(list(here.path.glob("run_meta.*.pb"))) == 1 and here.view()["process"]["pid"] == process.pid
        finally:
            process.kill()


def test_one_line_private_files_and_name_patterns(here):
    done = here.preloaded("ls", MEMPROF_OUT="%e.%q{JOB}.%r.100%%.pb", JOB="night")
    assert len(done.stderr.splitlines()) == 1 and "wrote ls.night.0.100%.pb" in done.stderr
    assert [stat.S_IMODE(file.stat().st_mode) for file in here.path.iterdir()] == [0o600]
    assert here.preloaded("ls", MEMPROF_QUIET=1).stderr == ""


@pytest.mark.parametrize("name", ["MEMPROF_STEP", "MEMPROF_HOST", "MEMPROF_TIMING", "MEMPROF_OUT"])
def test_a_bad_setting_is_named_and_the_program_goes_on(here, name):
    assert f"{name}=%z" in here.preloaded("host", "peak", **{name: "%z"}).stderr
    assert "not understood" in str(here.view()["notes"])
    assert name in here.tool("run", "--", "true", status=2, **{name: "%z"}).stderr


def test_planted_links_are_not_followed(here):
    (here.path / "victim").write_text("mine")
    (here.path / "elsewhere").mkdir()
    for name, target in (("run_meta.pb", "victim"), ("run_meta.pb.live", "victim"), ("run_meta.d", "elsewhere")):
        (here.path / name).symlink_to(target)
    here.preloaded("lives", "forks")
    assert (here.path / "victim").read_text() == "mine" and not list((here.path / "elsewhere").iterdir())


@pytest.mark.parametrize("out", ["/proc/run_meta.pb", "absent/run_meta.pb", "."])
def test_nowhere_to_write_is_one_line(here, out):
    done = here.preloaded("lives", "forks", MEMPROF_OUT=out)
    assert done.stdout == "ok\n" and len(done.stderr.splitlines()) == 1 and "cannot write" in done.stderr


@pytest.mark.parametrize(
    "limit, value, recorded",
    [
        (resource.RLIMIT_FSIZE, 0, False),
        (resource.RLIMIT_FSIZE, 100_000, True),
        (resource.RLIMIT_AS, 40 << 20, True),
        (resource.RLIMIT_NOFILE, 5, True),
        (resource.RLIMIT_STACK, 128 << 10, True),
    ],
)
def test_resource_limits(here, limit, value, recorded):
    assert (
        here.preloaded("process", "exit", preexec_fn=lambda: resource.setrlimit(limit, (value, value))).stdout == "ok\n"
    )
    if recorded:
        assert under(here.view("--by", "site"), "lose_blocks") == 4_321_000
    else:
        here.check(status=3)


@pytest.mark.parametrize("rest", [{}, {"FAIL_REST": 1}])
@pytest.mark.parametrize("program", [["leaks", "running_threads"], ["lives", "forks"]])
def test_any_system_call_may_fail(here, program, rest):
    expected = here.native(*program).stdout
    for nth in range(1, 5000):
        done = here.native(
            *program, LD_PRELOAD=f"{SHIM} {PROGRAMS}/failing_syscalls.so", FAIL_NTH=nth, MEMPROF_OUT=f"{nth}.pb", **rest
        )
        assert done.stdout == expected
        if "injected" not in done.stderr:
            break
        if program[0] == "leaks":
            assert here.native(MEMPROF, "check", f"{nth}.pb", status=None).returncode in (3, 23)
    assert 40 < nth < 4999


def test_ranks_write_their_own_files_and_the_leaking_one_is_named(here):
    script = (
        f"if [ $OMPI_COMM_WORLD_RANK = 2 ]; then exec {PROGRAMS}/process exit; else exec {PROGRAMS}/host with_steps; fi"
    )
    here.native(
        "mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "4", "-x", f"LD_PRELOAD={SHIM}", "sh", "-c", script
    )
    assert sorted(file.name for file in here.path.glob("*.pb")) == [f"run_meta.rank{n}.pb" for n in range(4)]
    findings = here.check(".", status=23)["findings"]
    assert {f["rank"] for f in findings} == {2} and total(findings, "bytes") == 4_321_000
    view = here.view(*[f"run_meta.rank{n}.pb" for n in range(4)])
    assert view["peak"]["host_bytes"] == 4_321_000
    assert view["ranks"]["host_peak_bytes"].items() >= {"median": 1110, "highest_rank": 2, "stands_out": True}.items()


@pytest.mark.parametrize("mode", ["exact", "sample", "off"])
@pytest.mark.parametrize("linking", ["-Wl,-z,now", "-Wl,-z,lazy", "-no-pie -fno-pie", "-fno-plt", "-Wl,-z,norelro"])
def test_malloc_has_one_address_and_one_account_however_the_program_is_linked(here, linking, mode):
    """The program's calls are sent past the export. A library that comes earlier still gets its `calloc`."""
    (here.path / "first.c").write_text(
        "#include <stdlib.h>\n#include <string.h>\nint calls; void *address(void) { return malloc; }\n"
        "void *calloc(size_t n, size_t size) { calls += n == 77; return memset(malloc(n * size), 0, n * size); }"
    )
    (here.path / "app.c").write_text(
        "#include <stdlib.h>\nextern int calls; void *address(void);\n"
        "void work(void) { free(realloc(malloc(3 << 20), 5 << 20)); }\n"
        "int main(void) { work(); free(calloc(77, 1)); return address() != malloc || calls != FIRST; }"
    )
    here.native("cc", "-w", "-shared", "-fPIC", "first.c", "-o", "first.so")
    (here.path / "rest.c").write_text((here.path / "first.c").read_text().rpartition("\n")[0])
    here.native("cc", "-w", "-shared", "-fPIC", "rest.c", "-o", "rest.so")
    for first, preload in (0, here.shim), (1, f"./first.so {here.shim}"):
        here.native("cc", "-w", *linking.split(), f"-DFIRST={first}", "app.c", "./rest.so", "-o", "app")
        here.native("./app", LD_PRELOAD=preload, MEMPROF_HOST=mode)
        recorded = sum(sum(columns(row)) for row in here.view()["ops"] if row["path"] == "work")
        assert recorded == (0 if mode == "off" else 8 * MIB)
