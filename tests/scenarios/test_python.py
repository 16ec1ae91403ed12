"""Python frames, on Debian's interpreter."""

import re

import pytest
from harness import MIB, PYTHON, ROOT, SCRIPTS, labelled_line, op, python_frames
from python_cases import FrameCases

PYTEST = [PYTHON, "-m", "pytest", "-p", "no:cacheprovider", "-p", "memprof.pytest_plugin", "-rfE"]
LINES = SCRIPTS / "py_lines.py"
LEAKS = "import ctypes\nlibc = ctypes.CDLL(None)\ndef lose():\n    libc.malloc(3000000)\nlose()\n"
# A block that stale copies of its address cannot keep alive, since there are many.
LEAKS_OFTEN = LEAKS.replace("\nlose()", "\nfor _ in range(20): lose()")


@pytest.mark.both_builds
class TestDebian(FrameCases):
    @pytest.fixture
    def python(self):
        return PYTHON


def test_known_bytes_at_known_lines(here):
    here.preloaded(PYTHON, LINES)
    by_line, by_op = here.view("--by", "line"), here.view()
    for label, function, size in (
        ("table", "load_table", 8_000_001),
        ("matrix", "load_matrix", 4_194_304),
        ("scratch", "churn", 50 * 100_001),
        ("unlocked", "raw", 3_000_000),
        ("thread", "worker", 2_000_001),
        ("generator", "chunks", 10 * 300_001),
        ("key", "weigh", 4 * 250_001),
    ):
        line = op(by_line, f"{LINES}:{labelled_line(LINES, label)}")
        assert line["function"] == function
        for row in line, op(by_op, function):
            assert 0 <= row["host_temp_bytes"] + row["host_persistent_bytes"] - size < 4096


def test_the_op_is_the_users_function_else_the_innermost(here):
    (here.path / "mine.py").write_text(
        "import base64, threading\n"
        "def helper(data): return base64.b64encode(data)\n"
        "def mine(): helper(bytes(3000000))\n"
        "mine()\n"
        "threading.Thread(target=bytearray, args=(9000000,)).start()\n"
    )
    here.preloaded(PYTHON, "mine.py")

    def megabytes(*flags):
        rows = here.view(*flags)["ops"]
        return {row["path"]: (row["host_temp_bytes"] + row["host_persistent_bytes"]) // 10**6 for row in rows}

    plain = megabytes()
    assert (plain["mine"], plain["run"]) == (3, 9) and plain["helper"] >= 4 and "b64encode" not in plain
    assert megabytes("--skip-frames", "^helper$")["mine"] == 3 + plain["helper"]


def test_the_first_screen_folds_imports_and_the_interpreter(here):
    text = here.tool("run", "--", PYTHON, LINES).stderr
    assert all(re.search(f"^{re.escape(row)} ", text, re.M) for row in ("(imports)", "(interpreter)", "load_table"))
    assert "(imports)" not in here.tool("view", "--by", "op").stdout
    assert "(imports)" in here.tool("top", "--count", 1).stdout


def test_text_has_the_interpreters_frames_only_on_request(here):
    here.preloaded(PYTHON, LINES)
    folded, whole = (here.tool("view", "--by", "site", "--top", 1, *f).stdout for f in ([], ["--native-frames"]))
    assert f"load_table  py_lines.py:{labelled_line(LINES, 'table')}" in folded
    assert "_PyEval_EvalFrameDefault" in whole and "_PyEval_EvalFrameDefault" not in folded


def test_exports_have_python_frames(here):
    here.preloaded(PYTHON, LINES)
    folded = here.tool("export", "--format", "folded", "-o", "-").stdout
    assert f";load_table (py_lines.py:{labelled_line(LINES, 'table')});" in folded
    assert '"load_table"' in here.tool("export", "--format", "html", "-o", "-").stdout
    here.tool("export", "--format", "pprof", "-o", "heap.gz")
    assert "py_lines.py" in here.native("gzip", "-dc", "heap.gz").stdout


def test_step_stats_name_the_python_function(here, schema):
    here.preloaded(PYTHON, LINES)
    records = schema.RunMetadata.FromString((here.path / "run_meta.pb").read_bytes()).step_stats.dev_stats[0].node_stats
    (stats,) = [record.memory_stats for record in records if record.node_name == "load_table"]
    assert stats.temp_memory_size + stats.persistent_memory_size == 8_000_001


def test_a_leak_points_at_its_line(here):
    (here.path / "app.py").write_text(LEAKS_OFTEN)
    (finding,) = here.check("--", PYTHON, "app.py", status=23)["findings"]
    assert (finding["op"], finding["line"]) == ("lose", 4) and "lose at app.py:4" in finding["message"]
    for rule, status in (("leak:app.py:4$", 0), ("leak:^lose$", 0), ("leak:op:^lose$", 0), ("leak:app.py:3$", 23)):
        (here.path / "rules").write_text(rule)
        here.check("--suppressions", "rules", status=status)


def test_growth_points_at_its_line(here):
    (here.path / "app.py").write_text(
        "import memprof\nkept = []\nfor _ in range(16):\n"
        "    kept.append(bytes(100000))\n    bytes(200000)\n    memprof.step()\n"
    )
    findings = here.check("--growth", "--", PYTHON, "app.py", PYTHONPATH=ROOT / "python", status=23)["findings"]
    assert [(f["line"], f["bytes_per_step"] // 1000) for f in findings] == [(4, 100)]


def test_a_line_that_fails_has_no_note_on_its_small_blocks(here):
    (here.path / "app.py").write_text(
        "import memprof\nkept = None\nfor _ in range(16):\n"
        "    kept = kept, bytearray(100000)\n    kept = kept, None\n    memprof.step()\n"
    )
    run = ["--growth", "--", PYTHON, "app.py"]
    result = here.check(*run, PYTHONPATH=ROOT / "python", PYTHONMALLOC="malloc", status=23)
    assert {finding["line"] for finding in result["findings"]} == {4}
    assert {note["line"] for note in result["notes"] if note["kind"] == "small_growth"} == {5}
    notes = here.check("--growth", "--growth-floor", "1G")["notes"]
    assert sum(note["kind"] == "small_growth" and note["line"] == 4 for note in notes) >= 2


def test_growth_that_its_line_dwarfs_is_printed_without_a_stack(here):
    (here.path / "app.py").write_text(
        "import memprof\nkept, size = [], 1000\nfor _ in range(16):\n"
        "    kept += bytearray(size * 500), bytes(size * 100), 'x' * size\n"
        "    kept.append('x' * size)\n    memprof.step()\n"
    )
    findings = here.check("--growth", "--", PYTHON, "app.py", PYTHONPATH=ROOT / "python", status=23)["findings"]
    sizes = [(f["line"], f["bytes_per_step"] // 1000) for f in findings if f["stack"]]
    assert sorted(sizes) == [(4, 1), (4, 100), (4, 500), (5, 1)]
    printed = here.tool("check", "--growth", status=23).stdout.split("growth: ")[1:]
    (folded,) = [text for text in printed if "made at:" not in text]
    assert len(printed) == 4 and "app.py:4 grows by 1.0" in folded and "larger growth first" in folded


def test_a_line_with_many_growing_sites_is_summed_and_leaves_room_for_others(here):
    (here.path / "app.py").write_text(
        "import memprof\nkept = []\ndef keep(): kept.append(b'x' * size)\nsize = 10 * 1024 - 33\nfor _ in range(16):\n"
        + "    keep()\n" * 120
        + "    kept.append(b'x' * (size // 5))\n    memprof.step()\n"
    )
    printed = here.tool("check", "--growth", "--", PYTHON, "app.py", PYTHONPATH=ROOT / "python", status=23).stdout
    sums = re.search(r"app.py:3 keep: ([\d.]+) MiB a step in (\d+) sites", printed)
    assert (float(sums[1]), int(sums[2])) == pytest.approx((120 * 10 / 1024, 120), rel=0.01)
    assert printed.count("at app.py:3 grows") == 5 and "at app.py:126 grows" in printed


def test_an_import_that_grows_by_the_clock_is_said_to_be_one(here):
    (here.path / "site-packages").mkdir()
    (here.path / "site-packages/slow.py").write_text(
        "import time\nkept = [(bytes(1 << 20), time.sleep(0.005)) for _ in range(100)]\n"
    )
    (here.path / "app.py").write_text("import slow\n")
    rules = "check", "--growth", "--step", "time:10", "--", PYTHON, "app.py"
    assert "--warmup past" in here.tool(*rules, PYTHONPATH="site-packages", status=23).stdout


def test_rules_on_c_functions_keep_working(here):
    """With no Python frames, ops have the names of format 1."""
    (here.path / "app.py").write_text(LEAKS_OFTEN)
    run = ["--", PYTHON, "app.py"]
    (old,) = here.check("--python", "off", "-o", "old.pb", *run, status=23)["findings"]
    assert not python_frames(old) and old["op"] != "lose"
    (here.path / "rules").write_text(here.tool("check", "--print-suppressions", "old.pb", status=23).stdout)
    here.check("--suppressions", "rules", *run)
    here.check("--max-op-peak", f"{old['op']}=61000000")
    here.check("--max-op-peak", f"{old['op']}=59000000", status=23)
    here.check("--baseline", "old.pb")
    (here.path / "app.py").write_text(LEAKS_OFTEN.replace("20", "30"))
    assert old["op"] in [f["op"] for f in here.check("--baseline", "old.pb", *run, status=23)["findings"]]


@pytest.mark.parametrize("folder, status", [("site-packages", 0), ("mine", 23)])
def test_what_an_installed_package_loses_at_import_is_a_note(here, folder, status):
    (here.path / folder).mkdir()
    (here.path / folder / "lossy.py").write_text(LEAKS_OFTEN)
    run = ["--", PYTHON, "-c", "import lossy"]
    result = here.check(*run, PYTHONPATH=here.path / folder, status=status)
    assert ("runtime_leak" in [note["kind"] for note in result["notes"]]) == (status == 0)
    here.check("--strict", status=23)
    here.check(
        "--", PYTHON, "-c", "import lossy\nfor _ in range(9): lossy.lose()", PYTHONPATH=here.path / folder, status=23
    )


def test_an_interpreter_that_is_loaded_later(here):
    view = here.profile("python_host", "def embedded(): return bytes(5000000)\nembedded()")
    assert op(view, "embedded")["host_temp_bytes"] + op(view, "embedded")["host_persistent_bytes"] >= 5_000_000
    assert re.search(r"embedded  <string>:1\n.*<module>.*\n.*main ", here.tool("view", "--by", "site").stdout)


def test_an_unknown_interpreter_gets_c_frames_and_a_note(here):
    view = here.profile("python_host", "bytes(5000000)", behind=str(here.shim.parent / "programs/python_future.so"))
    assert not any(python_frames(site) for site in view["sites"])
    assert any("does not know" in note for note in view["notes"])


def test_the_pytest_limit_names_the_lines(here):
    (here.path / "test_it.py").write_text(
        "import pyopencl as cl, pytest\n"
        "context = cl.Context(cl.get_platforms()[0].get_devices())\n"
        "@pytest.mark.max_peak(host='8 MiB')\n"
        "@pytest.mark.parametrize('size', [7, 9])\n"
        "def test_host(size):\n"
        "    small = bytes(1 << 19)\n"
        "    bytes(size << 20)\n"
        "@pytest.mark.max_peak(accelerator=1000)\n"
        "@pytest.mark.parametrize('size', [1000, 1001])\n"
        "def test_device(size):\n"
        "    cl.Buffer(context, 0, size)\n"
        "@pytest.mark.max_peak(host='lots')\n"
        "def test_bad(): pass\n"
    )
    text = here.preloaded(*PYTEST, PYTHONPATH=ROOT / "python", status=1).stdout
    assert re.findall(r"^(?:FAILED|ERROR) \S+::(\S+)", text, re.M) == ["test_host[9]", "test_device[1001]", "test_bad"]
    assert re.search(r"9.00 MiB at \S+test_it.py:7 in test_host\n +512 KiB at \S+:6 ", text)
    assert f"limit of {8 * MIB:,}" in text and "test_it.py:11 in test_device" in text and "'lots' is not a size" in text
    assert "could not check" in here.native(*PYTEST, "-k", "host", PYTHONPATH=ROOT / "python").stdout


def test_no_pytest_limit_is_dropped_for_another(here):
    (here.path / "test_it.py").write_text(
        "import memprof, pytest\n"
        "pytestmark = pytest.mark.max_peak(host='1M')\n"
        "@pytest.mark.max_peak(accelerator='1G')\n"
        "def test_other_placement(): bytes(9 << 20)\n"
        "@pytest.mark.max_peak(host='10M')\n"
        "def test_closer(): bytes(9 << 20)\n"
        "def test_inner():\n"
        "    with memprof.watch_peak('host', 1 << 30): bytes(9 << 20)\n"
    )
    text = here.preloaded(*PYTEST, PYTHONPATH=ROOT / "python", status=1).stdout
    assert re.findall(r"^FAILED \S+::(\S+)", text, re.M) == ["test_other_placement", "test_inner"]


def test_small_objects_that_many_lines_keep_are_growth(here):
    lines = "    for _ in range(draw(50)): kept = kept, bytes(300)\n" * 60
    (here.path / "app.py").write_text(
        f"import memprof, random\nkept, draw = None, random.Random(1).randrange\nfor _ in range(24):\n{lines}"
        "    memprof.step()\n"
    )
    findings = here.check("--growth", "--", PYTHON, "app.py", PYTHONPATH=ROOT / "python", status=23)["findings"]
    assert "several Python lines" in findings[0]["message"]


def test_a_large_object_that_is_lost_once_is_the_users(here):
    """Each line loses one. Python's freed objects are scanned with its arenas, and their stale pointers hide some."""
    source = "import ctypes\n" + "ctypes.pythonapi.Py_IncRef(ctypes.py_object(bytes(10**7)))\n" * 5
    result = here.check("--", PYTHON, "-c", source, status=23)
    assert {(finding["count"], finding["bytes"] // 10**6) for finding in result["findings"]} == {(1, 10)}
    assert not result["notes"]


def test_idle_threads_hide_no_rise_and_a_lost_watch_gives_none(here):
    source = """
import memprof, threading
ready, done = threading.Barrier(33), threading.Event()
def idle(): held = bytes(50000); ready.wait(); done.wait()
for _ in range(32): threading.Thread(target=idle).start()
ready.wait()
with memprof.watch_peak("host", 1) as outer:
    with memprof.watch_peak("host", 1) as inner: bytes(900000)
done.set()
print(round(inner.rise, -5), outer.rise)
"""
    assert here.preloaded(PYTHON, "-c", source, PYTHONPATH=ROOT / "python").stdout == "900000 None\n"


def test_a_line_is_one_holder_of_the_peak_whatever_the_interpreter_does_for_it(here):
    (here.path / "mine.py").write_text("def join(size): return bytes(size) + b'x'\njoin(30 << 20)\n")
    here.preloaded(PYTHON, "mine.py")

    def holders(*flags):
        sites = here.tool("view", "--peak", *flags).stdout.split("By site and name:")[1]
        return re.findall(r"([\d.]+) MiB +[\d.]+%  join", sites)

    assert holders() == ["60.0"]
    assert holders("--native-frames") == ["30.0", "30.0"]
    assert re.search(r"and \d+ more lines", here.tool("view", "--by", "line", "--top", 1).stdout)
