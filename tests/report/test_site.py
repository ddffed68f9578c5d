import io
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import afb_dag
from afb_dag.engine.plan import Plan
from afb_dag.report.plots import trajectory_plots
from afb_dag.report.site import Site, library_files
from tests.libraries import add_box, edit, write
from tests.servers import browser_page

EXAMPLES = Path(__file__).parents[2] / "data_catalog"
MARKUP = "<img src=x onerror=alert(1)>"
HOSTILE = f"#1 {MARKUP} 50%"


def site(library):
    return Site(Plan(library)).write()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    root = tmp_path_factory.mktemp("library")
    for name in ("drawer", "gauge_block"):
        shutil.copytree(EXAMPLES / name, root / name)
    shutil.copy(EXAMPLES / "library.yaml", root)
    add_box(root, HOSTILE, f"notes: '</script>{MARKUP}'\ntags: ['{MARKUP}']\nmass: {{kg: 0.1}}", textured=True)
    add_box(root, "heavy", "mass: {kg: 200}")
    write(root, {"junk.stl": "junk"})
    assert [item.status for item in afb_dag.build(root).items] == ["draft", "draft", "released", "failed", "blocked"]
    assert len(site(root).written) == 5
    return root


@pytest.fixture(scope="module")
def page():
    with browser_page() as opened:
        opened.on("request", lambda r: r.url.startswith(("file:", "data:")) or opened.errors.append(r.url))
        yield opened


def names(page):
    return page.locator("#items tbody td:nth-child(2) a").all_inner_texts()


def view(page):
    return np.array(Image.open(io.BytesIO(page.locator("canvas").screenshot())).convert("RGB"), dtype=int)


def test_the_library_page_sorts_and_filters(library, page):
    page.goto((library / "build/report/index.html").as_uri())
    for _ in ("ascending", "descending"):
        page.get_by_role("button", name="mass (kg)").click()
    assert (names(page)[0], names(page)[-2:]) == ("heavy", [HOSTILE, "junk"])
    page.fill("#filter", "mass_kg < 0.2")
    assert names(page) == ["gauge_block", HOSTILE]
    page.get_by_role("button", name="1 released").click()
    assert names(page) == ["gauge_block"]
    assert page.errors == []


def test_names_and_notes_stay_text_and_the_viewer_shows_the_texture(library, page):
    page.goto((library / "build/report/index.html").as_uri())
    assert page.locator("img[src=x]").count() == 0
    page.get_by_role("link", name=HOSTILE).click()
    assert (page.inner_text("h1"), page.inner_text(".notes")) == (HOSTILE, f"</script>{MARKUP}")
    assert page.locator("img[src=x]").count() == 0
    page.wait_for_function("afb_scene.surfaces[0].texture.image")
    red, green, _ = np.moveaxis(view(page), 2, 0)
    assert np.mean(red > green + 100) > 0.05
    assert page.locator(".plot polyline").count() > 0
    assert page.errors == []


def test_every_layer_and_slider_changes_the_view(library, page):
    page.goto((library / "build/report/items/drawer/index.html").as_uri())
    views = [view(page)]
    page.locator("#sliders input").fill("60")
    views.append(view(page))
    assert page.inner_text("#sliders output") == "220.0 mm"
    for layer in ("Hulls", "Collider error", "Mass and inertia"):
        page.get_by_role("button", name=layer).click()
        views.append(view(page))
    assert all(np.abs(after - before).mean() > 0.5 for before, after in pairwise(views))
    assert page.errors == []


@pytest.mark.parametrize(
    ("name", "words"),
    [("drawer", "afb approve /"), ("gauge_block", "every claim"), ("heavy", "kg"), ("junk", "afb build /")],
)
def test_each_status_says_what_release_needs(library, page, name, words):
    page.goto((library / f"build/report/items/{name}/index.html").as_uri())
    assert words in page.inner_text("aside")
    assert page.locator("#needed li").count() > 0 or name == "gauge_block"


def test_ten_thousand_items_put_one_page_of_rows_in_the_document(tmp_path, page):
    rows = [{"name": f"item{index}", "status": "draft", "mass_kg": index / 8, "problem": ""} for index in range(10_000)]
    page.goto((write(tmp_path, library_files("large", rows)) / "index.html").as_uri())
    page.click("#next")
    assert names(page) == [f"item{index}" for index in range(100, 200)]


def test_only_the_pages_of_changed_items_are_written_again(library):
    assert site(library).written == []
    edit(library / "heavy/item.yaml", "200", "0.2")
    (library / "junk.stl").unlink()
    assert site(library).written == ["heavy"]
    assert "mass.kg changed" in (library / "build/report/items/heavy/index.html").read_text()
    assert not (library / "build/report/items/junk").exists()


def test_a_plot_pairs_a_quantity_with_its_prediction():
    (plot,) = trajectory_plots(b"time_s,travel_mm,predicted_travel_mm\n0,0,0\n2,5,10\n")
    assert (plot.measured, plot.predicted) == ("0.0,110.0 240.0,55.0", "0.0,110.0 240.0,0.0")
