"""Fixtures of the tests that hold today's build to the release."""

import pytest

from installations import Installation, Release
from support.build import STAGED


@pytest.fixture(scope="session")
def release():
    return Release()


@pytest.fixture(scope="session")
def today():
    return Installation(STAGED)
