import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest

import afb_dag
from afb_dag.engine.plan import Plan
from afb_dag.report.plots import trajectory_plots
from afb_dag.report.site import library_files
from tests.libraries import add_box, afb, edit, write
from tests.report.conftest import HOSTILE, MARKUP, address, site
from tests.report.test_viewer import view


def names(page):
    return page.locator("#items tbody td:nth-child(2) > :first-child").all_inner_texts()


def test_the_library_page_sorts_and_filters_and_back_keeps_both(library, page):
    page.goto(address(library))
    for _ in ("ascending", "descending"):
        page.get_by_role("button", name="mass (kg)").click()
    assert (names(page)[0], names(page)[-1]) == ("heavy", "junk")
    for query, found in [
        ("status=failed mass>100", ["heavy"]),
        ("mass_kg < 0.163 name!=finger", ["gauge_block", HOSTILE]),
    ]:
        page.fill("#filter", query)
        assert names(page) == found
    page.get_by_role("button", name="2 released").click()
    page.get_by_role("link", name="gauge_block").click()
    page.go_back()
    assert names(page) == ["gauge_block"]
    assert page.input_value("#filter").startswith("mass_kg")
    page.fill("#filter", "collider>1")
    assert "collider_error_mm" in page.inner_text("#complaint")
    assert page.errors == []


def test_names_and_notes_stay_text_and_the_viewer_shows_the_texture(library, page):
    page.goto("about:blank")
    page.goto(address(library))
    assert page.locator("img[src=x]").count() == 0
    page.get_by_role("link", name=HOSTILE).click()
    assert (page.inner_text("h1"), page.inner_text(".notes")) == (HOSTILE, f"</script>{MARKUP}")
    assert page.locator("img[src=x]").count() == 0
    page.wait_for_function("afb_scene.surfaces[0].texture.image")
    red, green, _ = np.moveaxis(view(page), 2, 0)
    assert np.mean(red > green + 100) > 0.05
    assert page.locator(".plot polyline").count() > 0
    assert page.errors == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("drawer", ["afb approve /", "mass (kg)", "(guess)"]),
        ("gauge_block", ["every claim", "kitchen scale"]),
        ("reweighed", ["Changed since the approval", "mass (kg)\t0.162\t0.165"]),
        ("heavy", ["200 kg"]),
    ],
)
def test_each_status_says_what_release_needs_beside_the_evidence(library, page, name, words):
    page.goto(address(library, name))
    assert [word for word in words if word not in page.inner_text("aside")] == []


def test_the_photo_of_the_scale_comes_from_the_library(library, page):
    page.goto(address(library, "holed"))
    assert page.locator(".card img").evaluate("image => image.naturalWidth") == 40
    assert not list((library / "build/released/holed").rglob("*scale*"))


def test_the_command_shown_runs_from_any_folder(library, page, tmp_path):
    page.goto(address(library, "junk"))
    assert "junk" in afb(*shlex.split(page.inner_text("aside pre"))[1:], cwd=tmp_path).stdout


def test_every_link_resolves_and_no_page_scrolls_sideways_on_a_phone(library, page):
    page.set_viewport_size({"width": 390, "height": 800})
    for file in (library / "build/report").rglob("index.html"):
        page.goto(file.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach((one) => { one.open = true; })")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, file
        for link in map(
            urlsplit, page.evaluate("[...document.querySelectorAll('[href], [src]')].map(e => e.href || e.src)")
        ):
            assert Path(unquote(link.path)).exists(), link
            assert not link.fragment or page.locator(f"#{link.fragment}").count() == 1
    page.set_viewport_size({"width": 1400, "height": 900})


def test_ten_thousand_items_put_one_page_of_rows_in_the_document(tmp_path, page):
    rows = [{"name": f"item{index}", "status": "draft", "mass_kg": index / 8, "problem": ""} for index in range(10_000)]
    page.goto((write(tmp_path, library_files("large", rows)) / "index.html").as_uri())
    page.click("#next")
    assert names(page) == [f"item{index}" for index in range(100, 200)]


def test_only_changed_pages_are_written_again_and_stale_hides_no_status(library, page, tmp_path):
    library = shutil.copytree(library, tmp_path / "copy")
    afb_dag.build(library)
    site(library)
    for path in library.rglob("*"):
        path.chmod(path.stat().st_mode | 0o020)
    assert site(library).written == []
    edit(library / "heavy/item.yaml", "200", "0.2")
    (library / "junk.stl").unlink()
    add_box(library, "new")
    assert site(library).written == ["heavy"]
    assert "mass.kg changed" in (library / "build/report/items/heavy/index.html").read_text()
    assert not (library / "build/report/items/junk").exists()
    page.goto(address(library))
    page.get_by_role("button", name="2 stale").click()
    assert page.locator("#items .badge").all_inner_texts() == ["failed", "stale", "unbuilt"]
    assert Plan(library).states["heavy"].first_error in page.inner_text("#items")


def test_a_plot_pairs_a_quantity_with_its_prediction():
    (plot,) = trajectory_plots(b"time_s,travel_mm,predicted_travel_mm\n0,0,0\n2,5,10\n")
    assert (plot.measured, plot.predicted) == ("0.0,110.0 240.0,55.0", "0.0,110.0 240.0,0.0")
