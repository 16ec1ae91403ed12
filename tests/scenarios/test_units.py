"""The tests in tests/unit, each under sanitizers."""

import pytest
from harness import BUILD


@pytest.mark.parametrize("program", ["address/units", "thread/units", "sanitized/analysis-units"])
def test_units(here, program):
    here.native("setarch", "-R", BUILD / program)
