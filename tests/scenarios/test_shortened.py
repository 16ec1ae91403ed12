"""A profile of very many sites has its columns in a short form."""

import pytest
from harness import DATA
from shortened import shortened_sample


def test_the_short_form_reads_like_the_plain_one(here, schema):
    path = here.path / "sample.pb"
    path.write_bytes((DATA / "format-2.pb").read_bytes())
    plain = here.view("--by", "site", path), here.view("--per-step", path)
    path.write_bytes(shortened_sample(schema).SerializeToString())
    assert (here.view("--by", "site", path), here.view("--per-step", path)) == plain


@pytest.mark.both_builds
def test_a_large_profile_is_short_and_exact_even_with_its_lines(here, schema):
    count = 60_000
    here.tool("run", "--", "host", "many_sites", count)
    profile = schema.RunMetadata.FromString((here.path / "run_meta.pb").read_bytes()).profile
    assert profile.shortened and profile.lines.line and profile.sites.ByteSize() < 8 * count

    (row,) = [row for row in here.view()["ops"] if row["name"] == "branch"]
    sizes = [16 + path % 999 for path in range(count)]
    assert (row["allocs"], row["host_temp_bytes"] + row["host_persistent_bytes"]) == (count, sum(sizes))


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda p: p.sites.bytes.append(0), "differ in length"),
        (lambda p: p.sites.stack.__setitem__(1, 1 << 30), "out of range"),
        (lambda p: p.sites.op.extend([31] * 70_000), "huge count"),
    ],
)
def test_damage_is_refused(here, schema, damage, cause):
    message = shortened_sample(schema)
    damage(message.profile)
    (here.path / "bad.pb").write_bytes(message.SerializeToString())
    assert cause in here.tool("view", "bad.pb", status=2).stderr
