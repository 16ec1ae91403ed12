"""Resident bytes, moments and drilling down, beyond the cases in tests/faults."""

import json
import os
import re

import pytest
from harness import DATA, MIB, ROOT, functions, under
from kit import compiled

MOMENTS = ROOT / "tests/faults/moments/moments.c"
OLD = DATA / "released/format-1/growth.pb"


@pytest.mark.both_builds
@pytest.mark.parametrize(
    "words, site, per_step",
    [
        (["fixed_commits", 0], "commit_by_mapping", 2 * MIB),
        (["lazily_freed", 1], "map", MIB),
        (["moving_break"], "moving_break", 2 * MIB),
    ],
)
def test_resident_growth(here, words, site, per_step):
    (finding,) = here.check("--growth", "--", "residency", *words, status=23)["findings"]
    assert site in functions(finding) and finding["bytes_per_step"] == pytest.approx(per_step, rel=0.1)


@pytest.mark.skipif(os.sysconf("SC_PAGE_SIZE") != 4096, reason="the floor is eight pages of 4 KiB")
def test_a_few_new_pages_are_a_note_and_one_in_each_step_is_growth(here):
    notes = here.check("--growth", "--", "residency", "creeping_pages", 10)["notes"]
    assert [note["kind"] for note in notes] == ["small_growth"] and "32.0 KiB" in notes[0]["message"]
    here.check("--growth-floor", "1K", status=23)
    (finding,) = here.check("--growth", "--", "residency", "creeping_pages", 1, status=23)["findings"]
    assert finding["bytes_per_step"] == pytest.approx(4096, rel=0.1)


@pytest.mark.both_builds
@pytest.mark.parametrize("words", [["fixed_commits", 1], ["lazily_freed", 0]])
def test_what_is_given_back_does_not_grow(here, words):
    here.check("--growth", "--max-host-peak", "8M", "--", "residency", *words)


@pytest.mark.both_builds
@pytest.mark.parametrize(
    "mode, mib",
    [
        ("many_small", 96),
        ("heap_on_mapping", 70),
        ("faults", 20),
        ("zero_device", 24),
        ("lazily_reused", 70),
        ("reset_arena", 28),
        ("moved_away", 32),
        ("grown_by_pages", 48),
        ("vast", 36),
    ],
)
def test_a_budget_sees_all_that_was_resident_at_once(here, mode, mib):
    here.check("--max-host-peak", f"{mib - 1}M", "--", "residency", mode, status=23)
    here.check("--max-host-peak", f"{mib + 4}M")


@pytest.mark.both_builds
@pytest.mark.parametrize("heap_mib, page_kib", [(0, 0), (2, 0), (20, 0), (0, 4)])
def test_the_parts_among_thousands_of_mappings(here, heap_mib, page_kib):
    mapped, heap = 4000 * (32 + page_kib) * 1024, (16 + heap_mib) * MIB
    here.check("--max-host-peak", mapped + heap - 1, "--", "residency", "crowded_space", heap_mib, page_kib, status=23)
    parts = here.view()["resident"]["at_exit"]
    assert parts["mapped_bytes"] == pytest.approx(mapped, rel=0.01)
    assert parts["heap_live_bytes"] == pytest.approx(heap, abs=MIB / 4)
    assert parts["unexplained_bytes"] < 0.035 * parts["rss_bytes"]
    assert mapped + heap < parts["private_bytes"] <= parts["rss_bytes"]


def test_the_records_of_thousands_of_mappings_are_memprofs(here):
    here.preloaded("residency", "large_space", 10)
    parts = here.view()["resident"]["at_exit"]
    assert parts["mapped_bytes"] == 10_000 * max(16 * 1024, os.sysconf("SC_PAGE_SIZE"))
    assert parts["unexplained_bytes"] < 0.01 * parts["rss_bytes"]


@pytest.mark.skipif(os.sysconf("SC_PAGE_SIZE") != 4096, reason="the mappings are two pages of 4 KiB")
def test_a_little_among_thousands_of_mappings_still_counts(here):
    here.check("--growth", "--", "residency", "creeping_in_crowd", 100, 0, status=23)
    peak = 16 * MIB + 10_000 * 4096 + MIB // 8
    here.check("--growth", "--max-host-peak", peak + MIB, "--", "residency", "creeping_in_crowd", 0, 128)
    here.check("--max-host-peak", peak - 1, status=23)


def test_timed_steps_see_a_program_that_only_maps(here):
    (finding,) = here.check("--growth", "--step", "time:20", "--", "residency", "maps_slowly", status=23)["findings"]
    assert "map" in functions(finding)


@pytest.mark.parametrize("grown", [0, 1])
def test_a_block_is_live_in_the_reading_before_its_free(here, grown):
    here.preloaded("residency", "one_large_block", grown)
    parts = here.view()["resident"]["at_peak"]
    assert 64 * MIB <= parts["heap_live_bytes"] < 65 * MIB and parts["unexplained_bytes"] < MIB


def test_resident_pages_are_not_listed_beside_the_totals(here):
    here.preloaded("residency", "heap_on_mapping")
    assert "Not in the totals" not in here.tool("view").stdout


def test_an_ops_budget_and_a_baseline_go_by_resident_bytes(here):
    here.check("--max-op-peak", "map=41M", "--", "residency", "heap_on_mapping")
    here.check("--max-op-peak", "map=39M", status=23)
    here.check("--baseline", "run_meta.pb", "--", "residency", "heap_on_mapping")


def test_a_baseline_of_format_1_does_not_see_new_kinds_of_mapping(here):
    here.preloaded("residency", "faults")
    assert here.view()["peak"]["host_bytes"] >= 20 * MIB
    assert [
        f for f in json.loads(here.tool("check", "--json", "--baseline", OLD, status=None).stdout)["findings"]
    ] == []


@pytest.mark.both_builds
@pytest.mark.parametrize("seed", range(5))
def test_resident_bytes_equal_the_programs_own_count(here, seed):
    expected = int(here.preloaded("residency", "at_random", seed).stdout)
    view = here.view("--by", "site")
    assert [site["resident_bytes"] for site in view["sites"] if "map" in functions(site)] == [expected]
    assert view["resident"]["at_exit"]["mapped_bytes"] == expected


@pytest.mark.both_builds
def test_every_way_to_join_counts(here):
    here.check("--", "residency", "racing_joins")


def test_free_heap_names_what_pins_it(here):
    here.preloaded(compiled(ROOT / "tests/faults/resident/resident.c"), "fragmented")
    text = here.tool("view", COLUMNS=200).stdout
    assert re.search(r"9\d\.\d MiB is freed but kept by the allocator; 1,000 small blocks from fragmented pin it", text)


def test_a_spike_of_small_blocks_has_its_owner(here):
    here.preloaded("residency", "small_spike")
    highest, lower = here.view("--spikes")["spikes"]
    assert (highest["holders"][0]["op"], lower["holders"][0]["op"]) == ("large_block", "small_piece")
    assert 10_000_000 - 65536 <= lower["bytes"] <= 10_000_000


def test_a_merged_moment_says_which_it_is(here):
    here.preloaded(compiled(MOMENTS), "long")
    view = here.view("--at", "step:30000")
    (moment,) = view["moments"]
    assert (moment["step"], moment["exact"]) == (15 * 2048, False)
    assert next(row["held_bytes"] for row in view["ops"] if row["path"] == "history") == 256 * moment["step"]
    assert "step 30,720" in here.tool("view", "--at", "step:30000").stdout


def test_bytes_that_have_no_holder_are_counted(here):
    here.preloaded(
        "/usr/bin/python3",
        "-c",
        "import time, json, decimal, unittest; time.sleep(1); bytes(1 << 20)",
        PYTHONMALLOC="malloc",
    )
    view = here.view("--at", f"{here.view()['process']['wall_micros'] - 500_000}us")
    (moment,) = view["moments"]
    assert 0 < moment["unattributed_bytes"] == moment["host_bytes"] - view["totals"]["held_bytes"]


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--at 5", "not a moment"),
        ("--at step:0", "steps from 1"),
        ("--at nans", "not a moment"),
        ("--at=-1s", "not a moment"),
        ("--at step:41", "had 40 steps"),
        ("--at 1h", "past the end"),
        ("--since step:1", "goes with --at"),
        ("--at step:1 --by step", "goes with --by"),
        ("--op absent", "no op has"),
        ("--depth x", "number of levels"),
        ("--frames -1", "number of frames"),
    ],
)
def test_bad_flags_name_the_cause(here, words, cause):
    here.preloaded(compiled(MOMENTS), "drift")
    assert cause in here.tool("view", *words.split(), status=2).stderr


@pytest.mark.parametrize("words", ["--at step:3", "--at 1ms --since 0s", "--spikes", "--resident"])
def test_format_1_says_that_it_has_no_such_data(here, words):
    assert "has no data on" in here.tool("view", OLD, *words.split()).stdout
    assert any("has no data on" in note for note in here.view(OLD, *words.split())["notes"])
    here.check("--max-rss", "1G", OLD, status=3)


def test_drilling_down(here):
    here.preloaded("demo")
    assert [row["path"] for row in here.view("--op", "infer/", "--sort", "name")["ops"]] == ["infer", "infer/matmul"]
    assert {row["path"] for row in here.view("--depth", 1)["ops"]} == {"load", "infer", "display"}
    assert "matmul" not in here.tool("view", "--depth", 1).stdout
    only = here.view("--op", "infer/matmul", "--by", "site", "--peak", "--frames", 1)
    assert [(site["bytes"], len(site["stack"])) for site in only["sites"]] == [(64 * MIB, 1)]
    assert [peak["bytes"] for peak in only["peaks"]][:2] == [0, 4 * MIB] and [
        k["launches"] for k in only["kernels"]
    ] == [16]
    assert {row["host_live_bytes"] for row in here.view("--op", "load")["steps"]["rows"]} == {3 * MIB}

    here.preloaded("host", "many_sites", 1)
    shown = [
        here.tool("view", "--by", "site", "--top", 1, *words).stdout.count(" host.c:")
        for words in ([], ["--frames", 12], ["--frames", 0])
    ]
    assert shown[:2] == [8, 12] and shown[2] > 20


def test_a_diff_and_a_regression_put_what_is_held_first(here):
    here.preloaded("residency", "keeps_and_churns", 1, 1, MEMPROF_OUT="old.pb")
    view = here.profile("residency", "keeps_and_churns", 3, 20)
    diff = json.loads(here.tool("diff", "--json", "old.pb", "run_meta.pb").stdout)
    assert [(row["path"], row["live_allocs"]) for row in diff["ops"]] == [("keeps_and_churns", 20), ("small_piece", 0)]
    peak = next(f for f in here.check("--baseline", "old.pb", status=23)["findings"] if "peak" in f["message"])
    assert functions(peak)[0] == "keeps_and_churns" and under(view, "large_block") == 8 * MIB


@pytest.mark.parametrize("width", [30, 60, 100])
def test_no_line_is_wider_than_the_terminal(here, width):
    here.preloaded("opencl", "leak-buffer", MEMPROF_OUT="old.pb")
    here.preloaded("demo", MEMPROF_TIMING=1)
    views = (
        "",
        "--resident --spikes --peak --waste",
        "--at step:3",
        "--since step:1 --at step:9 --by site",
        "--op infer",
    )
    views += tuple(f"--by {by}" for by in "site space device kernel step thread process line".split())
    for words in (
        *(f"view {view}" for view in views),
        "diff old.pb run_meta.pb",
        "check old.pb --max-rss 1 --leaks all",
        "devices",
    ):
        lines = here.tool(*words.split(), COLUMNS=width, status=None).stdout.splitlines()
        assert lines and [line for line in lines if len(line) > width] == [], words
