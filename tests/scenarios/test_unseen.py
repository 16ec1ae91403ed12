"""Runs in which a part that was seen must not stand in for one that was not."""

import pytest
from harness import PROGRAMS, PYTHON, ROOT

# Runs its last two words as a command, and then `true`, which it becomes if EXEC is set.
SHELL = """
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **words) {
    if (!fork()) execv(words[count - 2], words + count - 2);
    wait(NULL);
    if (getenv("EXEC") || !fork()) execlp("true", "true", NULL);
    return wait(NULL) < 0;
}
"""
KILLS_ITS_WORKER = """
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    if (fork()) return wait(NULL) < 0;
    for (int i = 0; i < 3; i++) memset(malloc(20 << 20), 1, 20 << 20), usleep(60000), free(malloc(4 << 20));
    memset(mmap(0, 200 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 200 << 20);
    raise(SIGKILL);
}
"""
STEPS_BESIDE_A_WORKER = """
#include <memprof.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
void *volatile kept[200];
void load_sample(int i) { kept[i] = malloc(1 << 20); }
int main(void) {
    if (!fork()) {
        for (int i = 0; i < 200; i++) load_sample(i), usleep(1000), KEEPS ? 0 : free(kept[i]);
        for (int i = 0; i < 100; i++) usleep(1000), load_sample(199), free(kept[199]);
        _exit(0);
    }
    for (int i = 0; i < 20; i++) memprof_step();
    return wait(NULL) < 0;
}
"""


def build(here, name, source, *flags):
    (here.path / f"{name}.c").write_text(source)
    here.native("cc", "-w", f"{name}.c", "-o", name, *flags)
    return f"./{name}"


def reasons(here, *words, **variables):
    notes = here.check(*words, status=3, **variables)["notes"]
    return " ".join(note["message"] for note in notes if note["kind"] == "no_verdict")


@pytest.mark.parametrize("wrapper", [["timeout", "60"], ["bash", "-c", 'ls; "$0"; ls']])
def test_a_helpers_scan_is_no_verdict_on_the_program(here, wrapper):
    source = "#include <stdlib.h>\n#include <unistd.h>\nint main(void) { free(malloc(9)); END(0); }"
    here.check("--", *wrapper, build(here, "clean", source, "-DEND=exit"))
    assert "exit handlers" in reasons(here, "--", *wrapper, build(here, "abrupt", source, "-DEND=_exit"))


@pytest.mark.parametrize("ending", [{}, {"EXEC": 1}])
def test_a_static_interpreters_last_child_does_not_pass_for_all(here, ending):
    build(here, "shell", SHELL, "-static")
    (here.path / "script").write_text(f"#! {here.path}/shell\n")
    (here.path / "script").chmod(0o755)
    assert "statically" in reasons(here, "--", "./script", PROGRAMS / "leaks", "list", **ending)


def test_an_interpreter_that_is_a_script_hides_no_static_one(here):
    build(here, "shell", SHELL, "-static")
    for script, interpreter in ("inner", "./shell"), ("outer", "./inner"):
        (here.path / script).write_text(f"#!{interpreter}\n")
        (here.path / script).chmod(0o755)
    assert "statically" in reasons(here, "--", "./outer", PROGRAMS / "leaks", "list")


def test_an_earlier_runs_file_does_not_stand_for_the_started_process(here):
    """The program replaces its own profile as it ends, and leaves a clean child's."""
    here.preloaded("/bin/true")
    (here.path / "run_meta.pb").rename(here.path / "earlier")
    script = "(while [ -e run_meta.pb.live ]; do :; done; cp earlier run_meta.pb) & /bin/true"
    assert "started process" in reasons(here, "--max-host-peak", "1G", "--", "bash", "-c", script)


def test_a_child_is_remembered_across_an_exec_with_the_host_off(here):
    static = build(here, "static", "int main(void) { return 0; }", "-static")
    rules = "--host", "off", "--leaks", "device", "--", "sh", "-c"
    here.check(*rules, f"/bin/true; exec {PROGRAMS}/host queries")
    assert "static" in reasons(here, *rules, f"{static}; exec {PROGRAMS}/host queries")


def test_a_baseline_without_the_host_says_nothing_of_a_host_program(here):
    here.preloaded(PYTHON, "-c", "", MEMPROF_HOST="off", MEMPROF_OUT="old.pb")
    assert "baseline" in reasons(here, "--baseline", "old.pb", "--", PYTHON, "-c", "bytes(10**8)")


@pytest.mark.parametrize("rule", ["--max-rss=", "--max-host-peak=", "--max-op-host-peak=main="])
def test_a_killed_worker_may_have_touched_all_that_it_asked_for(here, rule):
    """It has 260 MiB when it dies, and was last read with 60."""
    app = build(here, "app", KILLS_ITS_WORKER)
    assert here.tool("check", f"{rule}150M", "--", app, status=None).returncode in (3, 23)
    here.check(f"{rule}290M", "--", app)


def test_a_worker_with_no_steps_does_not_grow_unseen(here):
    level, rising = (
        build(here, f"app{n}", STEPS_BESIDE_A_WORKER, f"-I{ROOT}/shim/include", f"-DKEEPS={n}") for n in (0, 1)
    )
    assert "1 process had no steps" in str(here.check("--growth", "--", level)["notes"])
    assert "most in load_sample" in reasons(here, "--growth", "--", rising)
    here.check("--growth", "--growth-floor", "300M", "--", rising)
    (here.path / "rules").write_text("leak:load_sample\n")
    here.check("--growth", "--suppressions", "rules", "--", rising)


def test_a_rise_that_ends_within_the_warmup_is_a_note(here):
    source = STEPS_BESIDE_A_WORKER.replace(
        "    for (int i = 0; i < 20;", "    wait(NULL);\n    for (int i = 0; i < 20;"
    )
    app = build(here, "app", source.replace("wait(NULL) < 0", "0"), f"-I{ROOT}/shim/include", "-DKEEPS=1")
    assert "kept rising" in str(here.check("--growth", "--", app)["notes"])


def test_a_killed_worker_does_not_stand_for_how_the_run_ended(here):
    printed = here.tool("run", "--", build(here, "app", KILLS_ITS_WORKER)).stderr
    assert "ended unseen" in printed and "exited with status 0" in printed
