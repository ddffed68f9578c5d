import shutil

import pytest

import afb_dag
from afb_dag.engine.layout import OutputLayout
from afb_dag.resources.instance import open_instance
from tests.libraries import add_box, write

SETTINGS = "workers: {settle_s: 0}\ndefaults: {collider: {tolerance_mm: 2}}\n"


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("built")
    add_box(root, "a", "mass: {kg: 0.2}\ntags: [small]")
    add_box(root, "c", size=(0.05, 0.05, 0.03))
    write(root, {"library.yaml": SETTINGS, "b/item.yaml": "unit: m\nup_axis: Z", "b/[b](x).stl": "junk"})
    assert [item.status for item in afb_dag.build(root).items] == ["draft", "blocked", "draft"]
    return root


@pytest.fixture
def library(built_once, tmp_path):
    """Items `a` and `c`, and `b`, which is junk, all built and reported."""
    root = shutil.copytree(built_once, tmp_path / "library")
    afb_dag.build(root)
    return root


@pytest.fixture
def instance(library):
    with open_instance(OutputLayout.of(library, None)) as opened:
        yield opened
