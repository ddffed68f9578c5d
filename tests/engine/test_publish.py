import shutil

import pytest

from afb_dag.approval.seal import CHECKSUMS, checksum_files
from afb_dag.engine import publish as publishing
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.publish import publish, withdraw
from tests.libraries import published, write


def package(**files):
    contents = {f"layers/{name}": text.encode() for name, text in files.items()}
    return contents | checksum_files(contents)


def names(out):
    return {path: data for path, data in published(out).items() if "checksums" not in path}


def test_only_our_own_files_are_ever_removed(tmp_path):
    layout = OutputLayout(tmp_path)
    write(tmp_path, {"drafts/mug/layers/a": "theirs first", "drafts/scene.xml": "theirs"})
    publish(layout, "mug", "drafts", package(a="1", b="1"))
    write(tmp_path, {"drafts/mug/notes/todo.txt": "theirs"})
    theirs = {
        "drafts/mug/layers/a.kept": b"theirs first",
        "drafts/scene.xml": b"theirs",
        "drafts/mug/notes/todo.txt": b"theirs",
    }
    publish(layout, "mug", "drafts", package(a="2"))
    assert names(tmp_path) == theirs | {"drafts/mug/layers/a": b"2"}
    publish(layout, "mug", "released", package(a="3"))
    assert names(tmp_path) == theirs | {"released/mug/layers/a": b"3"}
    withdraw(layout, "mug")
    assert published(tmp_path) == theirs


def test_a_package_that_cannot_be_finished_leaves_the_old_one_whole(tmp_path):
    class Failing(dict):
        def __getitem__(self, path):
            if path == "layers/b":
                raise OSError("no space")
            return super().__getitem__(path)

    publish(OutputLayout(tmp_path), "mug", "drafts", package(a="1", b="1"))
    before = published(tmp_path)
    with pytest.raises(OSError, match="no space"):
        publish(OutputLayout(tmp_path), "mug", "drafts", Failing(package(a="2", b="2")))
    assert published(tmp_path) == before


def test_a_death_between_the_two_renames_loses_nothing(tmp_path):
    layout = OutputLayout(tmp_path)
    publish(layout, "mug", "drafts", package(a="1"))
    write(tmp_path, {"drafts/mug/mine.txt": "theirs"})
    publishing._retire(layout, "drafts", "mug")
    publish(layout, "mug", "drafts", package(a="2"))
    assert names(tmp_path) == {"drafts/mug/layers/a": b"2", "drafts/mug/mine.txt": b"theirs"}


@pytest.mark.parametrize("cache", ["kept", "deleted"])
@pytest.mark.parametrize("listing", [None, "", "{}", "[1]", '{"sha256": {}}'])
def test_a_package_is_withdrawn_whatever_became_of_its_checksum_list(tmp_path, listing, cache):
    layout = OutputLayout(tmp_path)
    files = {"mug.usda": b"root", "layers/a": b"1"}
    publish(layout, "mug", "released", files | checksum_files(files))
    write(tmp_path, {"released/mug/layers/a": "edited", f"released/mug/{CHECKSUMS}": listing or ""})
    if listing is None:
        (tmp_path / "released/mug" / CHECKSUMS).unlink()
    if cache == "deleted":
        shutil.rmtree(layout.state)
    withdraw(layout, "mug")
    assert not (tmp_path / "released/mug").exists()
    assert (tmp_path / "kept/released/mug/layers/a").read_text() == "edited"


def test_an_edit_is_kept_even_where_the_checksum_list_was_rewritten_to_match(tmp_path):
    layout = OutputLayout(tmp_path)
    publish(layout, "mug", "drafts", package(a="1", b="1"))
    write(tmp_path / "drafts/mug", package(a="edited", b="1"))
    publish(layout, "mug", "drafts", package(a="1", b="1"))
    assert [(path.name, path.read_text()) for path in tmp_path.glob("kept/drafts/mug/layers/*")] == [("a", "edited")]
