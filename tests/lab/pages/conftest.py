import pytest
from browsing import chromium


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser
