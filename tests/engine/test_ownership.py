"""afb overwrites and deletes only bytes that it wrote."""

import json
import shutil

import pytest

import afb_dag
from afb_dag.cli.export import export
from afb_dag.cli.junit import write_junit
from afb_dag.cli.sample import sample
from afb_dag.engine.catalog import compare_builds
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.ownership import write_own
from afb_dag.engine.plan import Plan
from afb_dag.model.errors import UsageError
from afb_dag.report.site import Site
from tests.libraries import box_obj, published, write


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("owned"), {"box.obj": box_obj((100, 60, 40))})
    assert afb_dag.build(root, unit="mm", up_axis="Z").ok
    return root


@pytest.fixture
def library(reference, tmp_path):
    return shutil.copytree(reference, tmp_path / "library")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_first_build_leaves_someone_s_packages_alone(reference, tmp_path):
    out = tmp_path / "out"
    shutil.copytree(reference / "build/drafts", out / "drafts")
    before = contents(out)
    with pytest.raises(UsageError, match="drafts/box exists"):
        afb_dag.build(reference, out)
    assert contents(out) == before
    other = write(tmp_path / "other", {"junk.stl": "junk"})
    for _ in ("first", "second"):
        assert afb_dag.build(other, out).removed == ()
    assert before.items() <= contents(out).items()


@pytest.mark.parametrize("lost", [(), (".afb",), (".afb-output.json",)])
def test_a_second_library_is_refused_even_with_the_same_items(library, tmp_path, lost):
    out = library / "build"
    Plan(library).remember()
    for name in lost:
        (out / name).rename(tmp_path / name)
    before = contents(out)
    with pytest.raises(UsageError, match=f"holds the packages of the library {library}"):
        afb_dag.build(write(tmp_path / "second", {"box.obj": box_obj()}), out)
    assert contents(out) == before


def test_a_library_that_moved_keeps_its_output_folder_and_a_stranger_does_not_inherit_it(tmp_path):
    first = write(tmp_path / "first", {"a.stl": "junk"})
    afb_dag.build(first, tmp_path / "out")
    moved = first.rename(tmp_path / "moved")
    assert Plan(moved, tmp_path / "out").states.keys() == {"a"}
    with pytest.raises(UsageError, match="holds the packages"):
        Plan(write(tmp_path / "stranger", {"b.stl": "junk"}), tmp_path / "out")


@pytest.mark.parametrize("cache", ["kept", "deleted"])
def test_an_output_folder_without_a_record_is_known_by_its_cache_or_its_history(library, cache):
    out = library / "build"
    (out / ".afb-output.json").unlink()
    write(out, {".afb/options.json": json.dumps({"flags": {"unit": "mm"}, "store": None})})
    if cache == "deleted":
        shutil.rmtree(out / ".afb")
    assert Plan(library).flags == ({"unit": "mm"} if cache == "kept" else {})
    (library / "box.obj").rename(library / "junk.stl")
    report = afb_dag.build(library)
    assert (report.removed, report.notes, published(out)) == (("box",), (), {})


def test_a_user_s_catalogue_history_and_report_are_not_overwritten(library, tmp_path):
    out = write(tmp_path / "out", {"catalog.parquet": "mine"})
    with pytest.raises(UsageError, match=r"catalog\.parquet exists"):
        afb_dag.build(library, out)
    assert list(contents(out).values()) == [b"mine"]
    write(library / "build", {"report/index.html": "mine", "history/2024.parquet": "mine"})
    with pytest.raises(UsageError, match=r"index\.html exists"):
        Site(Plan(library)).write()
    assert (library / "build/report/index.html").read_text() == "mine"
    assert compare_builds(OutputLayout.of(library, None), None, None).after == 1


def test_edits_to_our_files_are_kept_with_a_word(library, reference):
    out = library / "build"
    write(out, {"drafts/box/mjcf/box.xml": "my edit", "catalog.parquet": "my column"})
    notes = afb_dag.build(library).notes
    assert published(out) == published(reference / "build")
    kept = {out / "kept/catalog.parquet": b"my column", out / "kept/drafts/box/mjcf/box.xml": b"my edit"}
    assert contents(out / "kept") == kept
    assert [str(path) in note for path, note in zip(kept, notes, strict=True)] == [True, True]


def test_an_export_replaces_only_an_export_and_is_never_an_item(library):
    write(library, {"scan.usdz": "mine"})
    with pytest.raises(UsageError, match="left alone"):
        export(library, "box", to=library / "scan.usdz")
    assert (library / "scan.usdz").read_text() == "mine"
    for _ in ("new", "again"):
        export(library, "box", to=library)
    assert Plan(library).items.keys() == {"box", "scan"}
    write(library, {"items.csv": "name,source\ncopy,box.usdz\n"})
    with pytest.raises(UsageError, match="is an input of the library"):
        export(library, "box", to=library)


def test_junit_and_samples_replace_only_their_own_files(library, tmp_path):
    report = afb_dag.build(library)
    mine = write(tmp_path, {"mine.csv": "mine"}) / "mine.csv"
    for attempt in (lambda: write_junit(mine, report, ["draft"]), lambda: sample(library, "box", to=mine)):
        with pytest.raises(UsageError, match="left alone"):
            attempt()
    assert mine.read_text() == "mine"
    for count, passing in ((1, ["draft"]), (2, ["released"])):
        sample(library, "box", count=count, to=tmp_path / "samples.csv")
        write_junit(tmp_path / "junit.xml", report, passing)
    assert len((tmp_path / "samples.csv").read_text().splitlines()) == 3
    assert "<failure" in (tmp_path / "junit.xml").read_text()


def test_an_edited_file_outside_the_output_folder_is_left_alone(tmp_path):
    layout = OutputLayout(tmp_path / "out")
    write_own(layout, tmp_path / "a.csv", b"ours")
    write(tmp_path, {"a.csv": "ours, edited"})
    with pytest.raises(UsageError, match="left alone"):
        write_own(layout, tmp_path / "a.csv", b"new", lambda path: True)


def test_an_output_folder_hides_no_item(tmp_path):
    library = write(tmp_path, {"parts/nut.obj": box_obj(), "bolt.obj": box_obj()})
    with pytest.raises(UsageError, match=r"holds parts/nut\.obj"):
        afb_dag.build(library, library / "parts")
    assert Plan(library).items.keys() == {"bolt", "nut"}


def test_flags_are_inputs_that_outlast_the_cache(library):
    shutil.rmtree(library / "build/.afb")
    assert Plan(library).flags == {"unit": "mm", "up_axis": "Z"}
    assert Plan(library, flags={"unit": "cm", "up_axis": "none"}).flags == {"unit": "cm"}


def test_a_build_without_the_flags_changes_nothing(reference):
    (item,) = afb_dag.build(reference).items
    assert (item.status, item.computed, item.figures["size_x_m"]) == ("draft", (), pytest.approx(0.1))


@pytest.mark.parametrize("damage", [b"", b"PAR1 junk PAR1"])
def test_a_damaged_history_file_is_a_message(library, damage):
    write(library, {"build/history/000001.parquet": damage})
    with pytest.raises(UsageError, match=r"000001\.parquet is damaged"):
        compare_builds(OutputLayout.of(library, None), None, None)
