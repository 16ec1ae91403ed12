"""docs/recipes.md says what happens."""

import pytest
from harness import ROOT
from recipes import NEEDS_PYTORCH, RECIPES, follow


@pytest.mark.parametrize("title", [title for title in RECIPES if title != NEEDS_PYTORCH])
def test_recipe(here, title):
    follow(here, title)


def test_every_command_is_in_a_recipe():
    assert (ROOT / "docs/recipes.md").read_text().count("\n$ ") == sum(text.count("$ ") for text in RECIPES.values())
