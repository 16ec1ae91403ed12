"""Profiles of each released format give what the release that wrote them gave."""

import gzip
import json
import shutil

import pytest
from harness import DATA

SAMPLES = sorted(DATA.glob("released/*/*.pb"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_profile_gives_the_same_json(here, sample):
    """Beside each sample are the commands that its release ran on it, with their statuses and output."""
    shutil.copy(sample, here.path / "run_meta.pb")
    shutil.copy(DATA / "format-1.pb", here.path / "other.pb")
    answers = json.loads(gzip.decompress(sample.with_suffix(".json.gz").read_bytes()))
    assert answers
    for words, status, expected in answers:
        # Release 1 had this key in `view` alone.
        assert json.loads(here.tool(*words, status=status).stdout) == {"format": 1, **expected}
