"""What earlier releases stored still opens."""

import shutil

import pytest

import afb_dag
from afb_dag.approval.keys import read_public_keys
from afb_dag.approval.seal import CHECKSUMS
from tests.checks.forging import RELEASED, faults
from tests.libraries import edit


@pytest.mark.parametrize("package", sorted(RELEASED.glob("*/packages/*")), ids=lambda path: path.name)
def test_a_released_package_verifies(package):
    result = afb_dag.verify_package(package, read_public_keys(package.parents[1] / "library/library.yaml"))
    assert (result.status, result.findings) == ("released", ())


@pytest.mark.parametrize("library", sorted(RELEASED.glob("*/library")), ids=lambda path: path.parent.name)
def test_a_released_library_builds_as_released(library, tmp_path):
    built = afb_dag.build(shutil.copytree(library, tmp_path / "lib"), jobs=1)
    names = sorted(package.name for package in library.parent.glob("packages/*"))
    assert {item.name: item.status for item in built.items} == dict.fromkeys(names, "released")
    assert not any(faults(tmp_path / "lib/build/released" / name) for name in names)


def test_each_format_is_judged_by_what_its_own_writers_stated(tmp_path):
    package = shutil.copytree(RELEASED / "8be9738_linkage/packages/post", tmp_path / "post")
    edit(package / CHECKSUMS, '"format_version": 1', '"format_version": 2')
    assert "physics:body0" in faults(package)
