"""The viewer, diff, waste and the exports."""

import csv
import gzip
import json
import random
import re
import shutil
import unicodedata

import pytest
from harness import BUILD, COLUMNS, DATA, MEMPROF, MIB, PROGRAMS, ROOT, columns, op, total

HOSTILE = ["=cmd()", "\x1b[31mred\n", "ns::MEMCPY/gpu0", "_SOURCE", "bad\udcff", "漢字" * 40]
VIEWS = [["--by", by] for by in ("op", "site", "space", "device", "step", "thread", "process")] + [
    ["--peak"],
    ["--waste"],
]
TF_FILES = sorted((DATA / "tensorflow").glob("*.pb")) + [
    ROOT.parent / "shared/tensorflow/upstream" / name for name in ("before.pb", "after.pb")
]


def width(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


@pytest.mark.parametrize("program", [["demo"], ["host", "named", *HOSTILE]])
def test_every_view_fits_and_keeps_text_as_text(here, program):
    here.preloaded(*program, MEMPROF_TIMING=1)
    for view in VIEWS:
        for columns_wide in (40, 80):
            text = here.tool("view", *view, COLUMNS=columns_wide).stdout
            assert "\x1b" not in text and max(map(width, text.splitlines())) <= columns_wide


@pytest.mark.parametrize("variables, coloured", [({}, True), ({"NO_COLOR": 1}, False)])
def test_colour_only_on_a_terminal(here, variables, coloured):
    here.preloaded("host", "peak")
    assert (
        "\x1b["
        in here.native(
            "script", "-qec", f"{BUILD}/memprof-view run_meta.pb", "/dev/null", TERM="xterm", **variables
        ).stdout
    ) == coloured


@pytest.mark.parametrize(
    "column, first",
    [("at-peak", "spike"), ("live", "cache"), ("name", "cache"), ("host_temp_bytes", "spike"), ("bytes", "spike")],
)
def test_sort_and_top(here, column, first):
    here.preloaded("host", "peak", MEMPROF_STEP="time:1000000")
    view = here.view("--sort", column, "--top", "1", "--by", "site")
    assert [row["name"] for row in view["ops"]] == [site["op"] for site in view["sites"]] == [first]


@pytest.mark.parametrize(
    "words",
    [
        ["view", "--by", "colour"],
        ["view", "--top", "-3"],
        ["view", "--wrong"],
        ["frobnicate"],
        ["diff", "one"],
        ["export"],
        ["run"],
    ],
)
def test_bad_usage_is_one_line(here, words):
    here.preloaded("true")
    assert len(here.tool(*words, status=2).stderr.splitlines()) == 1


def test_run_stores_lines_so_the_binary_is_not_needed(here):
    shutil.copy(PROGRAMS / "host", here.path / "app")
    done = here.tool("run", "-o", "out.pb", "--", "./app", "queries")
    assert done.stdout == "1 4242 1 1\n" and "Memory by op" in done.stderr
    (here.path / "app").unlink()
    assert here.view("--by", "site", "out.pb")["sites"][0]["stack"][0]["file"].endswith("host.c")


def test_files_add_up_and_peaks_do_not(here):
    for name in ("a.pb", "b.pb"):
        here.preloaded("host", "peak", MEMPROF_OUT=name)
    view = here.view("a.pb", "b.pb")
    assert (sum(columns(view["totals"])), view["peak"]["host_bytes"], view["spaces"][0]["peak_bytes"]) == (
        22 * MIB,
        9 * MIB,
        9 * MIB,
    )


def test_the_sample_of_format_1_opens_whole(here):
    view = here.view(DATA / "format-1.pb")
    assert view["format"] == 1 and columns(op(view, "If/then/MatMul")) == (35000, 500, 1_310_720, 0)


def test_each_peaks_holders_sum_to_it(here):
    here.preloaded("demo")
    peaks = here.view("--peak")["peaks"]
    assert sorted(p["bytes"] // MIB for p in peaks) == [8, 19, 20]
    assert all(total(p["holders"], "bytes") == p["bytes"] and all(h["stack"] for h in p["holders"]) for p in peaks)


@pytest.mark.parametrize(
    "kind, saving",
    [("never_used", 3), ("allocated_early", 3), ("held_late", 3), ("recreated", 0), ("never_read", 3), ("unknown", 0)],
)
def test_each_waste_pattern_and_its_twin(here, kind, saving):
    here.preloaded("opencl_more", kind)
    assert [(w["kind"], w["saving_bytes"]) for w in here.view("--waste")["waste"]] == [(kind, saving * MIB)]
    here.preloaded("opencl_more", kind, "twin")
    assert here.view("--waste")["waste"] == []


def test_following_the_advice_saves_what_was_predicted(here):
    here.preloaded("waste")
    before = here.view("--waste")
    after = here.profile("waste", "fixed")
    assert (
        before["waste"][0]["saving_bytes"]
        == before["peak"]["accelerator_bytes"] - after["peak"]["accelerator_bytes"]
        == 32 * MIB
    )


def test_diff_matches_by_name_across_a_rebuild(here):
    here.preloaded("ops", MEMPROF_OUT="old.pb")
    here.preloaded("ops_fixed", MEMPROF_OUT="new.pb")
    same = json.loads(here.tool("diff", "--json", "old.pb", "new.pb").stdout)
    assert (same["ops"], same["sites"]) == ([], [])

    here.preloaded("host", "named", "a", "b", "c", MEMPROF_OUT="old.pb")
    here.preloaded("host", "named", "c", "b", "d", MEMPROF_OUT="new.pb")
    changes = json.loads(here.tool("diff", "--json", "old.pb", "new.pb").stdout)["ops"]
    assert [(row["name"], row["bytes"]) for row in changes] == [("d", 3000), ("c", -2000), ("a", -1000)]
    assert "+2.93 KiB" in here.tool("diff", "old.pb", "new.pb").stdout


def test_a_diff_of_very_many_stacks_has_the_largest_changes(here):
    here.preloaded("host", "many_named_sites", 0, MEMPROF_OUT="old.pb")
    here.preloaded("host", "many_named_sites", 40503, MEMPROF_OUT="new.pb")
    diff = json.loads(here.tool("diff", "--json", "--top", 2000, "old.pb", "new.pb").stdout)
    # The holders of the new and the old peak come first.
    assert [site["bytes"] for site in diff["sites"]] == [65535, 0, *range(65534, 65534 - 1998, -1)]
    assert diff["totals"]["bytes"] == sum(range(65536))


def test_a_diff_of_very_many_stacks_finds_the_one_that_changed(here):
    here.preloaded("host", "many_named_sites", 1, MEMPROF_OUT="old.pb")
    here.preloaded("host", "many_named_sites", 1, 777, MEMPROF_OUT="new.pb")
    for old, new, changes in ("old.pb", "new.pb", [777]), ("new.pb", "old.pb", [-777]), ("new.pb", "new.pb", []):
        assert [site["bytes"] for site in json.loads(here.tool("diff", "--json", old, new).stdout)["sites"]] == changes

    (here.path / "cut.pb").write_bytes((here.path / "new.pb").read_bytes()[:-9])
    for words in ("old.pb", "cut.pb"), ("cut.pb", "new.pb"):
        assert "cannot read cut.pb" in here.tool("diff", *words, status=2).stderr


@pytest.mark.parametrize("file", TF_FILES, ids=lambda file: file.stem)
def test_tensorflow_files_give_tfprofs_figures(here, file):
    if not file.exists():
        pytest.skip("TensorFlow's own test data is not at hand")
    expected = json.loads(file.with_suffix(".expected.json").read_text())
    view = here.view(file)
    assert {row["name"]: {key: row[key] for key in expected["totals"]} for row in view["ops"]} == expected["ops"]
    for grouped in (view, here.view("--by", "type", file), here.view("--by", "scope", file)):
        assert (
            {key: total(grouped["ops"], key) for key in expected["totals"]} == expected["totals"] == grouped["totals"]
        )


def test_other_commands_on_tensorflow_files(here):
    old, new = DATA / "tensorflow/table_queue.pb", DATA / "tensorflow/temp_two_cpus.pb"
    assert "no stacks" in here.tool("view", new).stdout and "Changes by op" in here.tool("diff", old, new).stdout
    here.check("--max-host-peak", "1G", new)
    here.check("--max-host-peak", "1", new, status=23)
    here.check(new, status=3)


@pytest.mark.parametrize("program", [["demo"], ["host", "named", *HOSTILE], ["process_cxx"]])
def test_our_step_stats_follow_tensorflows_rules(here, schema, program):
    totals = here.profile(*program, MEMPROF_TIMING=1)["totals"]
    message = schema.RunMetadata.FromString((here.path / "run_meta.pb").read_bytes())
    message.ClearField("profile")
    del message.step_stats.dev_stats[-1]
    (here.path / "bare.pb").write_bytes(message.SerializeToString())
    assert columns(here.view("bare.pb")["totals"]) == columns(totals)


def export(here, kind, *more):
    here.tool("export", "--format", kind, "-o", "out", *more)
    return here.path / "out"


def test_csv_cells_are_never_formulas(here):
    view = here.profile("host", "named", *HOSTILE, "+1", '@"x",', " -2")
    rows = list(csv.DictReader(export(here, "csv").open(newline="")))
    assert not [cell for row in rows for cell in row.values() if cell.strip()[0] in "=+-@"]
    assert tuple(sum(int(row[key]) for row in rows) for key in COLUMNS) == columns(view["totals"])


def test_folded_pprof_and_chrome_exports(here):
    view = here.profile("demo", MEMPROF_TIMING=1)
    allocated = sum(columns(view["totals"]))
    assert sum(int(line.rsplit(" ", 1)[1]) for line in export(here, "folded").read_text().splitlines()) == allocated

    (here.path / "raw").write_bytes(gzip.decompress(export(here, "pprof").read_bytes()))
    text = here.native(
        "protoc",
        f"-I{ROOT}/tools/model",
        "--decode=pprof.Profile",
        "pprof.proto",
        stdin=(here.path / "raw").open("rb"),
    ).stdout
    assert sum(map(int, re.findall(r"value: (\d+)", text)[1::4])) == allocated and '"infer/matmul"' in text

    events = json.loads(export(here, "chrome").read_text())["traceEvents"]
    assert [sum(e.get("cat") == kind for e in events) for kind in ("step", "kernel", "scope")] == [16, 16, 2 + 2 * 16]
    assert (
        max(sum(e["args"].values()) for e in events if e["name"] == "accelerator bytes")
        == view["peak"]["accelerator_bytes"]
    )


def test_every_command_has_help_with_examples(here):
    for name in re.findall(r"^  (\w+)  ", here.native(MEMPROF, "--help").stdout, re.M):
        assert f"  memprof {name}" in here.native(MEMPROF, name, "--help").stdout.split("Examples:")[1]
    assert (ROOT / "VERSION").read_text() in here.native(MEMPROF, "--version").stdout


def test_wide_characters_wrap_on_the_narrowest_terminal(here):
    here.preloaded("host", "named", "漢" * 30)
    text = here.native("sh", "-c", '"$0" view --peak | head -n 1000', MEMPROF, COLUMNS=20).stdout
    holders = text.split("moment")[1]
    assert holders.count("漢") == 2 * 30 and max(map(width, text.splitlines())) <= 20


def test_a_file_named_like_the_runs_folder_does_not_hide_the_hint(here):
    here.preloaded("true", MEMPROF_OUT="run_meta.data.pb")
    here.preloaded("sh", "-c", f"{PROGRAMS}/host peak; true")
    assert "more profile" in str(here.view("run_meta.pb", "run_meta.data.pb")["notes"])


def test_sorting_by_calls_orders_functions_and_sites(here):
    (here.path / "app.c").write_text(
        """#include <stdlib.h>
        void *often(void) { return malloc(10); }
        void *once(void) { return malloc(50000); }
        int main(void) { free(once()); for (int i = 0; i < 7; i++) free(often()); }"""
    )
    here.native("cc", "app.c", "-o", "app")
    here.preloaded("./app")
    view = here.view("--sort", "calls", "--by", "site")
    assert [(row["name"], row["calls"]) for row in view["ops"]] == [("often", 7), ("once", 1)]
    assert [site["op"] for site in view["sites"]] == ["often", "once"]


def test_sorting_by_peak_orders_tensorflows_ops(here):
    for file in (DATA / "tensorflow").glob("*.pb"):
        expected = json.loads(file.with_suffix(".expected.json").read_text())["ops"].values()
        peaks = [row["peak_bytes"] for row in here.view("--sort", "peak", file)["ops"]]
        assert peaks == sorted((row["peak_bytes"] for row in expected), reverse=True)


def test_lines_are_stored_in_a_file_whose_name_is_not_utf8(here):
    name = "caf\udce9.pb"
    shutil.copy(PROGRAMS / "host", here.path / "app")
    here.tool("run", "-o", name, "--", "./app", "queries")
    (here.path / "app").unlink()
    assert [file.name for file in here.path.iterdir()] == [name]
    assert here.view("--by", "site", name)["sites"][0]["stack"][0]["file"].endswith("host.c")


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_bad_flag_is_refused_before_the_program_runs(here, command):
    here.tool(command, "--cpu-devices", "gpu", "--", "touch", "ran", status=2)
    assert not (here.path / "ran").exists()


def test_pprof_labels_follow_cpu_devices(here):
    here.preloaded("opencl", "clean")
    assert b"accelerator" in gzip.decompress(export(here, "pprof").read_bytes())
    assert b"accelerator" not in gzip.decompress(export(here, "pprof", "--cpu-devices", "host").read_bytes())


@pytest.mark.parametrize(
    "words, status, hint",
    [
        (["check", "/bin/true"], 2, "it is a program, not a profile"),
        (["run", "--quiet", "--nonsense", "ls"], 2, "put -- before a program"),
        (["check", "--host", "sample"], 0, "does nothing to a saved profile"),
        (["export", "-o", "report.html"], 2, "export needs --format;"),
        (["export", "--format", "html", "-o", "./run_meta.pb"], 2, "would replace the profile"),
        (["help", "export"], 0, "--weight"),
        (["view", "--by", "device"], 0, "saw no device"),
    ],
)
def test_a_slip_gets_a_hint_and_leaves_the_profile_alone(here, words, status, hint):
    here.preloaded("/bin/true")
    before = (here.path / "run_meta.pb").read_bytes()
    done = here.tool(*words, status=status)
    assert hint in done.stdout + done.stderr
    assert (here.path / "run_meta.pb").read_bytes() == before


def test_a_folder_of_separate_runs_says_that_it_adds_them_up(here):
    here.preloaded("sh", "-c", "/bin/true; /bin/true")
    assert "separate runs" not in here.tool("view", ".").stdout
    here.preloaded("/bin/true", MEMPROF_OUT="old.pb")
    assert "2 separate runs" in here.tool("view", ".").stdout


def test_the_programs_own_frame_shows_past_the_standard_librarys(here):
    (here.path / "app.cc").write_text("#include <vector>\nint main()\n{\n    std::vector<char> large(9 << 20);\n}\n")
    here.native("c++", "-g", "app.cc", "-o", "app")
    here.preloaded("./app")
    assert re.search(r"library frames\n.*std::vector.*\n.*main  app.cc:4", here.tool("view", "--peak").stdout)


@pytest.mark.parametrize("seed", range(4))
def test_per_step_is_the_mean_between_the_first_and_last_step_ends(here, seed):
    """Each of six lines allocates or frees at random, before, in and after nine steps."""
    chance = random.Random(seed)
    plan = [[chance.choice("aaff--" if step else "af-") for _ in range(6)] for step in range(10)]
    source = "#include <memprof.h>\n#include <stdlib.h>\nvoid *held[6];\n"
    for site in range(6):
        change = f"free(held[{site}]), held[{site}] = c == 'a' ? malloc({800 * (site + 1)}) : 0"
        source += f"void site{site}(char c) {{ if (c != '-') {change}; }}\n"
    calls = "".join(f"site{site}(plan[{site}]);" for site in range(6))
    source += 'char *plan = "' + "".join(map("".join, plan)) + '";\n'
    source += f"int main(void) {{ for (; *plan; plan += 6) {{ {calls} if (plan[6]) memprof_step(); }} }}"
    (here.path / "app.c").write_text(source)
    here.native("gcc", f"-I{ROOT}/shim/include", "app.c", "-o", "app")
    here.preloaded("./app")
    means = {row["path"]: sum(columns(row)) for row in here.view("--per-step")["ops"]}
    for site in range(6):
        allocations = sum(step[site] == "a" for step in plan[1:9])
        assert abs(means.get(f"site{site}", 0) - allocations * 100 * (site + 1)) <= 1


def test_a_chain_of_execs_is_one_run(here):
    assert "separate runs" not in here.tool("run", "--", "/usr/bin/env", "/usr/bin/env", "/bin/true").stderr
