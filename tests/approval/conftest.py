import pytest


@pytest.fixture
def library(approved):
    return approved[0]
