"""What earlier releases stored still opens."""

import json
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
    """The linkage gains its source's actuator, which nobody has signed yet. All that was signed about it holds."""
    built = afb_dag.build(shutil.copytree(library, tmp_path / "lib"), jobs=1)
    assert {item.name for item in built.items} == {package.name for package in library.parent.glob("packages/*")}
    for item in built.items:
        if item.name == "linkage":
            review = json.loads((tmp_path / "lib/build/drafts/linkage/evidence/review.json").read_text())
            unsigned = {name for name, claim in review["evidence"].items() if claim["state"] != "accepted"}
            assert unsigned == {"assembly:item", "assembly:source/fittings"}
        else:
            assert item.status == "released"
            assert not faults(tmp_path / "lib/build/released" / item.name)


def test_each_format_is_judged_by_what_its_own_writers_stated(tmp_path):
    package = shutil.copytree(RELEASED / "8be9738_linkage/packages/post", tmp_path / "post")
    edit(package / CHECKSUMS, '"format_version": 1', '"format_version": 2')
    assert "physics:body0" in faults(package)
