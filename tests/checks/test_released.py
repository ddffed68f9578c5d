"""What earlier releases stored still opens."""

import shutil

import pytest

import afb_dag
from afb_dag.approval import seal
from afb_dag.approval.keys import read_public_keys
from afb_dag.checks.verification import whole_files
from tests.checks.forging import RELEASED, faults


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


def test_an_earlier_format_is_judged_by_what_its_own_writers_stated(monkeypatch):
    written = whole_files.model_files

    def with_gravity(*records):
        model, files = written(*records)
        return model, {name: data.replace(b"<option ", b'<option gravity="0 0 -9.81" ') for name, data in files.items()}

    def without_gravity(files, _):
        return {name: data.replace(b'gravity="0 0 -9.81" ', b"") for name, data in files.items()}

    package = RELEASED / "8be9738/packages/gauge_block"
    monkeypatch.setattr(whole_files, "model_files", with_gravity)
    assert "gravity" in faults(package)
    monkeypatch.setitem(whole_files.EARLIER_FORMATS, seal.PACKAGE_FORMAT, without_gravity)
    monkeypatch.setattr(whole_files, "PACKAGE_FORMAT", seal.PACKAGE_FORMAT + 1)
    assert not faults(package)
