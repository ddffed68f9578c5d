import pytest


@pytest.fixture
def folder(tmp_path):
    """An item's folder with one evidence file."""
    (tmp_path / "scale.txt").write_text("An example reading.")
    return tmp_path
