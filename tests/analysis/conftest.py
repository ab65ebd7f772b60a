"""One browser for all tests of the report."""

import pytest

from support.browser import Browser


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def show(browser):
    """Opens a page. It must ask for nothing but itself, and meet no error."""
    yield browser.open
    browser.value("0")
    assert browser.complaints == [] and len(browser.requests) == 1
