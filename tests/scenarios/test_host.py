"""The account of host memory, and its tags."""

import os
import re
import statistics

import pytest
from harness import MIB, PROGRAMS, PYTHON, ROOT, columns, functions, op, total, under

pytestmark = pytest.mark.both_builds

ALLOCATORS = ["", "libjemalloc.so.2", "libmimalloc.so.2"]


@pytest.mark.parametrize("allocator", ALLOCATORS)
@pytest.mark.portable
def test_the_malloc_family(here, allocator):
    row = op(here.profile("host", "every_allocator", "eleven char", behind=allocator), "every_allocator")
    assert sum(columns(row)) == 100 + 0 + 300 + 500 + 70000 + 900 + 1024 + 13 + 1700 + 12
    assert (row["allocs"], row["live_bytes"]) == (10, 0)


@pytest.mark.parametrize("allocator", ALLOCATORS)
@pytest.mark.portable
def test_every_form_of_new_and_delete(here, allocator):
    mode = [] if "mimalloc" in allocator else ["no-memory"]
    view = here.profile("process_cxx", *mode, behind=allocator)
    assert under(view, "lose_blocks", "live_bytes") == 4_321_000
    borrowed = [s for s in view["sites"] if any("borrow" in name for name in functions(s))]
    assert (total(borrowed, "allocs"), total(borrowed, "live_allocs")) == (12 * 5, 0)


@pytest.mark.portable
def test_mappings_split_move_and_reservations(here):
    page = os.sysconf("SC_PAGESIZE")
    (space,) = [s for s in here.profile("host", "mappings")["spaces"] if s["name"] == "mmap"]
    assert (space["allocs"], space["bytes"], space["live_bytes"], space["peak_bytes"]) == (
        3,
        31 * page,
        25 * page,
        25 * page,
    )


@pytest.mark.portable
def test_failures_keep_errno_and_have_size_stack_and_holders(here):
    view = here.profile("host", "failures")
    assert [(f["call"], f["bytes"], functions(f)[0]) for f in view["failures"]] == [
        ("malloc", 1 << 60, "failures"),
        ("realloc", 1 << 60, "failures"),
    ]
    assert view["failures"][0]["holders"][0]["bytes"] == view["live"]["host_bytes"] == 12345


@pytest.mark.portable
def test_without_steps_half_of_the_run_decides(here):
    view = here.profile("host", "without_steps")
    assert [columns(op(view, name))[:2] for name in ("model", "third", "brief")] == [(0, 5000), (700, 0), (30000, 0)]


@pytest.mark.portable
def test_a_block_that_lives_through_a_whole_step_is_persistent(here):
    view = here.profile("host", "with_steps")
    assert [columns(op(view, name))[:2] for name in ("brief", "one_step", "two_steps")] == [
        (100, 0),
        (1000, 0),
        (0, 10000),
    ]
    assert (view["steps"]["count"], view["steps"]["rule"]) == (20, "marker")


@pytest.mark.parametrize(
    "setting, rule, least, most",
    [
        ("none", "none", 0, 0),
        ("op:inner", "op", 20, 20),
        ("op:outer/inner", "op", 20, 20),
        ("time:50", "time", 6, 2000),
    ],
)
@pytest.mark.portable
def test_step_settings(here, setting, rule, least, most):
    steps = here.profile("host", "all_scopes", MEMPROF_STEP=setting)["steps"]
    assert steps["rule"] == rule and least <= steps["count"] <= most


@pytest.mark.portable
def test_the_peak_is_explained_and_the_timeline_keeps_it(here):
    here.preloaded("host", "peak")
    view = here.view("--peak")
    assert [(o["op"], o["bytes"]) for o in view["peaks"][0]["ops"]] == [("spike", 8 * MIB), ("model", MIB)]
    assert view["peak"]["host_bytes"] == max(view["timeline"]["host_bytes"]) == 9 * MIB
    assert max(view["timeline"]["host_persistent_bytes"]) == 3 * MIB


@pytest.mark.parametrize("step_length", [0, 700], ids=["no steps", "steps"])
@pytest.mark.parametrize("seed, allocator", [(1, ""), (2, ""), (3, ""), (4, ALLOCATORS[1]), (5, ALLOCATORS[2])])
def test_random_allocations_match_the_programs_own_account(here, seed, allocator, step_length):
    first, *lines = here.preloaded("bookkeeper", seed, step_length, behind=allocator).stdout.splitlines()
    peak, scoped_bytes = map(int, first.split())
    view = here.view("--by", "site")
    sites = {tuple(functions(site)[:2]): site for site in view["sites"] if "replace" in functions(site)}
    keys = ("allocs", "bytes", "live_allocs", "live_bytes", "at_peak_bytes")
    assert len(sites) == len(lines) == 9 and total(sites.values(), "allocs") == 150_000
    assert columns(op(view, "scope")) == (0, scoped_bytes, 0, 0)
    for caller, call, *figures in map(str.split, lines):
        site = sites[call, caller]
        *expected, own_peak, least_persistent, most_persistent = map(int, figures)
        assert [site[key] for key in keys] == expected
        # This caller's rows span two ops, so only a bound on their own peak is known.
        assert site["peak_bytes"] >= own_peak if caller == "caller_2" else site["peak_bytes"] == own_peak
        assert least_persistent <= site["host_persistent_bytes"] <= most_persistent
    # Another allocator's libraries hold blocks of their own from start to end.
    others = total([s for s in view["sites"] if "run" not in functions(s)], "live_bytes") if allocator else 0
    assert view["peak"]["host_bytes"] == max(view["timeline"]["host_bytes"]) == peak + others


@pytest.mark.portable
def test_sixteen_threads_that_free_each_others_blocks(here):
    view = here.profile("host", "threads")
    assert under(view, "swap_blocks") == 16 * sum(1 + i % 5000 for i in range(20000))
    assert (under(view, "swap_blocks", "allocs"), under(view, "swap_blocks", "live_bytes")) == (320_000, 0)


@pytest.mark.portable
def test_a_scope_handed_to_a_worker(here):
    view = here.profile("host", "handover")
    assert (op(view, "outer")["calls"], op(view, "outer")["host_temp_bytes"]) == (1, 600)
    assert columns(op(view, "outer/inner")) == (0, 70, 0, 0)
    assert total(view["threads"], "bytes", name="worker") == 670


def test_queries_with_and_without_the_shim(here):
    assert here.preloaded("host", "queries").stdout == "1 4242 1 1\n"
    assert here.native("host", "queries").stdout == "0 0 0 0\n"


@pytest.mark.portable
def test_pool_pieces_are_tagged_and_leak_but_are_never_summed(here):
    view = here.profile("host", "arena")
    assert sum(columns(view["totals"])) == 100000
    assert [(p["op"], columns(p)[:2]) for p in view["pieces"] if p["space"] == "arena"] == [("layer", (3000, 500))]
    assert [(f["object"], f["name"], f["bytes"]) for f in here.check(status=23)["findings"]] == [("piece", "bias", 500)]


@pytest.mark.portable
@pytest.mark.parametrize("program", ["stacks", "stacks_framed"])
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("paths, blocks, distinct", [(10**9, 3000, 1000), (150, 30000, 100)], ids=["new", "recurring"])
def test_stacks_equal_libunwinds(here, schema, program, seed, paths, blocks, distinct):
    lines = [line.split() for line in here.preloaded(program, seed, paths, blocks).stdout.splitlines()]
    expected = {}
    for size, *frames in lines:
        stack = tuple(int(frame, 16) for frame in frames)
        expected[stack] = expected.get(stack, 0) + int(size)

    profile = schema.RunMetadata.FromString((here.path / "run_meta.pb").read_bytes()).profile
    recorded = {}
    for frame, size in zip(profile.sites.stack, profile.sites.bytes):
        locations = []
        while frame:
            locations.append(profile.frames.location[frame])
            frame -= profile.frames.parent_distance[frame]
        if locations and profile.strings[profile.locations.function[locations[0]]] == b"allocate":
            stack = tuple(profile.locations.address[location] for location in locations[1:])
            recorded[stack] = recorded.get(stack, 0) + size
    assert len(expected) > distinct and recorded == expected


def test_totals_equal_valgrinds_on_a_real_program(here):
    (here.path / "work.sql").write_text(
        "create table t as select value, hex(value) from generate_series(1, 3000);\nselect count(*) from t;\n"
    )
    program = ["sqlite3", ":memory:", ".read work.sql"]
    summary = here.native("valgrind", "--run-libc-freeres=no", *program).stderr.replace(",", "")
    heap = [s for s in here.profile(*program)["spaces"] if s["name"] == "malloc"][0]
    assert re.search(r"(\d+) allocs \d+ frees (\d+) bytes", summary).groups() == (
        str(heap["allocs"]),
        str(heap["bytes"]),
    )
    assert re.search(r"in use at exit: (\d+) bytes in (\d+)", summary).groups() == (
        str(heap["live_bytes"]),
        str(heap["live_allocs"]),
    )


@pytest.mark.parametrize(
    "program, expected",
    [
        (["sort", ROOT / "proto" / "profile.proto"], r"sort\+0x"),
        (["cmake", "--version"], r"cmake\+0x|cm"),
        ([PYTHON, "-c", "import json"], r"_?Py"),
    ],
)
def test_stripped_programs_get_ops_of_their_own(here, program, expected):
    names = [row["name"] for row in here.profile(*program)["ops"]]
    assert any(re.match(expected, name) for name in names[:5])
    assert not {"__libc_start_main", "malloc", "PyMem_Malloc", "operator new"} & set(names)


def test_skip_frames_and_inlined_frames(here):
    here.preloaded("host", "with_steps")
    assert [row["name"] for row in here.view("--skip-frames", "*_step*$", "--skip-frames", "^brief$")["ops"]] == [
        "run_mode"
    ]
    frames = here.view("--by", "site")["sites"][0]["stack"]
    assert [(f["function"], f["inlined"]) for f in frames[1:4]] == [
        ("with_steps", False),
        ("run_mode", True),
        ("main", False),
    ]
    assert "MAKER(" in (ROOT / "tests/programs/host.c").read_text().splitlines()[frames[0]["line"] - 1]


@pytest.mark.portable
def test_sampling_is_marked_and_keeps_large_blocks_exact(here):
    view = here.profile("host", "peak", MEMPROF_HOST="sample")
    assert view["sampling"]["estimated"] and sum(columns(view["totals"])) == 11 * MIB
    assert "estimate" in here.tool("view").stdout
    assert here.check("--leaks", "host", status=3)["verdict"] == "incomplete"


def test_sampled_totals_are_within_their_stated_error(here):
    truth = 16 * sum(1 + i % 5000 for i in range(20000))
    views = [here.profile("host", "threads", MEMPROF_HOST="sample:64K") for _ in range(3)]
    assert (
        abs(statistics.mean(under(v, "swap_blocks") for v in views) - truth)
        < 5 * views[0]["sampling"]["host_bytes_error"]
    )
    assert [under(v, "swap_blocks", "live_bytes") for v in views] == [0, 0, 0]


def test_the_shim_needs_only_libc(here):
    needed = re.findall(r"NEEDED.*\[(.*)\]", here.native("readelf", "-d", PROGRAMS.parent / "libmemprof.so").stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


@pytest.mark.both_builds
def test_a_stack_has_one_site_however_soon_it_comes_again(here, schema):
    count = 20_000
    here.preloaded("host", "revisited_sites", count)
    sites = schema.RunMetadata.FromString((here.path / "run_meta.pb").read_bytes()).profile.sites
    assert (len(sites.allocs[1:]), sum(sites.allocs)) == (count, 2 * count)
