"""Python frames on CPython 3.10 to 3.14, and on 3.14 with no GIL."""

import pytest
from environments import python_of
from python_cases import FrameCases


class TestCondaForge(FrameCases):
    @pytest.fixture(params=["torch-old", "tensorflow", "python-3.12", "torch-new", "python-3.14", "python-3.14t"])
    def python(self, request):
        return python_of(request.param)
