import pytest

from tests.formats.write.build import Built


@pytest.fixture
def build(tmp_path):
    return lambda item, **options: Built(item, tmp_path, **options)
