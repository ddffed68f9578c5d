import json
import shutil

import pytest

import afb_dag
from afb_dag.approval.approvals import PUBLISHED_APPROVALS, read_approvals
from afb_dag.checks.privacy import without_folders
from afb_dag.model.claims import bare_names
from tests.approval.commands import run
from tests.checks.forging import faults, forge
from tests.libraries import box_obj, edit, write


@pytest.mark.parametrize(
    "folder",
    [
        "/home/secret/scans/",
        "/data/secret/",
        "/Users/secret.name/My Scans/",
        "C:\\Users\\Secret Name\\OneDrive - Acme, Inc\\",
        "E:/secret/v1.2/",
        "c:\\\\secret\\\\",
        "\\\\server\\secret share\\",
        "//server/secret/",
        "file:///C:/secret's files/",
        "file:///srv/secret/",
        "https://example.com/secret/",
        "~/secret/",
        "../../Users/secret/",
        "..\\..\\secret\\",
        "/work/sécret/J. Doe/",
    ],
)
@pytest.mark.parametrize("name", ["wood.png", "old wood.v2.JPEG"])
def test_a_quoted_path_keeps_only_its_file_name(folder, name):
    text = "The texture {0} was not found. We looked for it at {0}, textures/a.png and `{0}`."
    assert without_folders(text.format(folder + name)) == text.format(name)


@pytest.mark.parametrize(
    "text",
    [
        "The prim /World/Looks/wood has no shader. Look at evidence/pictures/mesh.png.",
        "/case/Bodies/lid.physics:mass is 7800 kg/m3 and/or 1/2.5 of that.",
        "The claim repair:body/holes is void, at 3 m / 2 s.",
    ],
)
def test_other_text_with_slashes_is_left(text):
    assert without_folders(text) == text


def test_evidence_files_of_one_name_stay_apart():
    named = bare_names({"a/scale.jpg": "1" * 64, "b/scale.jpg": "2" * 64, "c/note.txt": "3" * 64, "note.txt": "3" * 64})
    assert named == {"111111111111_scale.jpg": "1" * 64, "222222222222_scale.jpg": "2" * 64, "note.txt": "3" * 64}


@pytest.fixture(scope="module")
def private_library(tmp_path_factory):
    """All that is private in it has the word `secret`. It is approved by a user of that name, who gives none."""
    root = tmp_path_factory.mktemp("secret")
    faces = box_obj((0.1, 0.06, 0.04)).splitlines()
    textured = ["f " + " ".join(f"{word}/1" for word in line.split()[1:]) if line[0] == "f" else line for line in faces]
    mass = "{kg: 0.118, uncertainty_kg: 0.001, method: measured, evidence: secret client/scale.txt}"
    files = {
        "block/item.yaml": f"unit: m\nup_axis: Z\nmass: {mass}\n",
        "block/block.obj": "\n".join(
            ["mtllib /home/secret/gone.mtl", "mtllib block.mtl", "vt 0 0", "usemtl wood", *textured]
        ),
        "block/block.mtl": "newmtl wood\nmap_Kd C:\\Users\\secret name\\wood.png\nmap_Pr /home/secret/rough.png\n",
        "block/secret client/scale.txt": "An example of a secret reading.",
    }
    library = write(root / "lib", files)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(root / "config"))
        patch.setenv("LOGNAME", "secret")
        assert run("approve", library, "block", "--yes").exit_code == 0
    return library


def test_a_released_package_holds_nothing_private(private_library):
    package = private_library / "build/released/block"
    files = [path for path in package.rglob("*") if path.is_file()]
    assert not [path.name for path in files if b"secret" in path.read_bytes().lower()]
    assert "wood.png was not found" in (package / "evidence/mtl_layer.json").read_text()
    statement = read_approvals(package / PUBLISHED_APPROVALS)[0].statement
    assert (list(statement.evidence), statement.reviewer) == (["scale.txt"], "")
    assert not faults(package)


def test_evidence_is_copied_on_request_and_may_be_moved(private_library, tmp_path):
    library = shutil.copytree(private_library, tmp_path / "lib")
    (library / "block/secret client/scale.txt").rename(library / "block/Weighing.txt")
    edit(library / "block/item.yaml", "secret client/scale.txt}", "Weighing.txt}\npublish_evidence: true")
    assert afb_dag.build(library, jobs=1).items[0].status == "released"
    package = library / "build/released/block"
    assert [path.read_text() for path in package.glob("evidence/files/*")] == ["An example of a secret reading."]
    assert not faults(package)
    assert "is not evidence that any claim" in faults(forge(package, "evidence/files/*", "example", "edit"))


def test_only_the_library_notes_the_source_of_an_approved_item(private_library):
    assert json.loads((private_library / "block/approvals.json").read_text())["source"] == "block/block.obj"
    assert "source" not in json.loads((private_library / "build/released/block" / PUBLISHED_APPROVALS).read_text())
