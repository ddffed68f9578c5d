from pathlib import Path

import pytest

from tests.approved import approved, copied

__all__ = ["approved", "copied"]

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def corpus():
    """The folder of real files, where there is one."""
    if not (SHARED / "corpus" / "index.csv").exists():
        pytest.skip("the corpus is not present")
    return SHARED / "corpus"
