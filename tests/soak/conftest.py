import pytest
from servers import xvfb


@pytest.fixture(scope="session")
def display():
    with xvfb() as name:
        yield name
