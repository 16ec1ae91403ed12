"""The real consumers read our files."""

import json
import re
from pathlib import Path

import pytest
from environments import environment, python_of
from harness import ROOT, columns

PROGRAMS = [
    ["demo"],
    ["process_cxx"],
    ["cmake", "--version"],
    ["host", "named", "a::b", "MEMCPY", "_SOURCE", "x/gpu0", "\udcff"],
]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program[0])
def test_tfprof_gets_our_four_totals(here, program):
    ours = here.profile(*program, MEMPROF_TIMING=1)["totals"]
    theirs = json.loads(
        here.native(python_of("tensorflow"), Path(__file__).parent / "tfprof_oracle.py", "run_meta.pb").stdout
    )["totals"]
    assert columns(theirs) == columns(ours)
    assert theirs["accelerator_micros"] == ours["accelerator_micros"]


def test_protoc_gets_our_total(here):
    ours = here.profile("demo")["totals"]
    with (here.path / "run_meta.pb").open("rb") as file:
        text = here.native(
            "protoc", f"-I{ROOT}/proto", "--decode=memprof.RunMetadata", "run_metadata.proto", stdin=file
        ).stdout
    assert sum(map(int, re.findall(r"_memory_size: (\d+)", text))) == sum(columns(ours))


def test_pprof_gets_our_totals_by_placement(here):
    view = here.profile("demo")
    here.tool("export", "--format", "pprof", "-o", "heap.pb.gz")
    figures = columns(view["totals"])
    for kind, placement, expected in (
        ("alloc_space", "host", sum(figures[:2])),
        ("alloc_space", "accelerator", sum(figures[2:])),
        ("inuse_space", "host|accelerator", sum(view["live"].values())),
    ):
        flags = ["-top", "-unit=B", "-nodefraction=0", f"-sample_index={kind}", f"-tagfocus=placement={placement}"]
        text = here.native(
            environment("tensorflow") / "bin/go", "tool", "pprof", *flags, "heap.pb.gz", CGO_ENABLED=0, timeout=600
        ).stdout
        assert int(re.search(r"accounting for (\d+)", text)[1]) == expected
