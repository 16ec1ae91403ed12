"""Readers trust nothing."""

import os
import shutil

import pytest
from harness import BUILD, DATA, PYTHON
from shortened import shortened_sample

GOOD = (DATA / "format-1.pb").read_bytes()


def refusal(here, content):
    (here.path / "bad.pb").write_bytes(content)
    done = here.tool("view", "bad.pb", status=2)
    assert len(done.stderr.splitlines()) == 1 and done.stdout == ""
    return done.stderr


def test_missing_empty_foreign_and_oversized_files(here):
    assert "No such file" in here.tool("view", "absent.pb", status=2).stderr
    assert "empty" in refusal(here, b"") and "not a profile" in refusal(here, b"hello, world\n")
    os.truncate(here.path / "bad.pb", 2 << 30)
    assert "limit of 1.00 GiB" in here.tool("view", "bad.pb", status=2).stderr
    assert "not a regular file" in here.tool("view", "/dev/zero", status=2).stderr


def test_a_file_cut_anywhere_is_refused(here):
    for length in [*range(1, len(GOOD), 211), GOOD.index(b"\x8a\xb5\x18"), len(GOOD) - 1]:
        assert "cut short" in refusal(here, GOOD[:length])


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda p: p.sites.stack.__setitem__(1, 1 << 30), "out of range"),
        (lambda p: p.frames.parent.__setitem__(1, 2), "cycle"),
        (lambda p: setattr(p.ops[1], "parent", 1), "cycle"),
        (lambda p: p.sites.bytes.pop(), "differ in length"),
        (lambda p: setattr(p.steps, "count", 1 << 60), "huge count"),
        (lambda p: setattr(p, "format", 3), "newer memprof"),
        (lambda p: p.ClearField("process"), "missing"),
    ],
)
def test_damage_is_refused_with_its_cause(here, schema, damage, cause):
    message = schema.RunMetadata.FromString(GOOD)
    damage(message.profile)
    assert cause in refusal(here, message.SerializeToString())


def test_a_cut_ledger_is_refused(here):
    here.preloaded("process", "sigkill", status=137)
    assert "cut short" in refusal(here, (here.path / "run_meta.pb.live").read_bytes()[:90000])


@pytest.mark.parametrize("reader", ["profile", "ledger", "suppressions"])
def test_fuzzing(here, schema, reader):
    corpus = here.path / "corpus"
    corpus.mkdir()
    if reader == "profile":
        shutil.copy(DATA / "tensorflow/table_queue.pb", corpus)
        shutil.copy(DATA / "format-2.pb", corpus)
        (corpus / "shortened.pb").write_bytes(shortened_sample(schema).SerializeToString())
        here.preloaded(PYTHON, "-c", "import json; bytes(10**7)", MEMPROF_HOST="sample", MEMPROF_OUT="corpus/python.pb")
        for mode in ("leak-device", "suballoc"):
            here.tool("run", "--timing", "-o", f"corpus/{mode}.pb", "--", "vulkan", mode)
    elif reader == "ledger":
        here.preloaded("process", "sigkill", MEMPROF_OUT="corpus/seed.pb", MEMPROF_STEP="time:1", status=137)
    else:
        (corpus / "seed").write_text("# a\nleak:^a*b$\r\nleak:object:event\nop: x # y\n")
    length = f"-max_total_time={os.environ['FUZZ_SECONDS']}" if "FUZZ_SECONDS" in os.environ else "-runs=5000"
    here.native(
        BUILD / "sanitized" / f"fuzz-{reader}",
        "-seed=1",
        length,
        "-timeout=20",
        "-rss_limit_mb=4096",
        "-malloc_limit_mb=512",
        "corpus",
        timeout=None,
    )
