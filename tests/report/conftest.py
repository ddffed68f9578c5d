import shutil
from pathlib import Path

import pytest
from PIL import Image

import afb_dag
from afb_dag.engine.plan import Plan
from afb_dag.report.site import Site
from tests.approval.commands import run
from tests.libraries import add_box, box_obj, edit, write
from tests.servers import browser_page

EXAMPLES = Path(__file__).parents[2] / "data_catalog"
MARKUP = "<img src=x onerror=alert(1)>"
HOSTILE = f"#1 {MARKUP} 50%"
LINK = """<link name="{}"><visual><origin xyz="0.05 0 0"/><geometry><box size="0.06 0.02 0.02"/></geometry></visual>
</link>"""
JOINT = """<joint name="{}" type="revolute"><parent link="{}"/><child link="{}"/><origin xyz="0.1 0 0"/>
<axis xyz="0 0 1"/><limit lower="{}" upper="{}" effort="1" velocity="1"/>{}</joint>"""
FINGER = "".join(
    [
        '<robot name="finger">',
        *map(LINK.format, ("palm", "first", "second")),
        JOINT.format("knuckle", "palm", "first", -0.2, 3, ""),
        JOINT.format("tip", "first", "second", -1.5, 0.1, '<mimic joint="knuckle" multiplier="-0.5"/>'),
        "</robot>",
    ]
)
WIDE_GRASP = "grasps: [{name: wide, position_m: [0.1, 0.1, 0.03], approach: [0, 0, -1], closing: [0, 1, 0]}]"


def site(library):
    return Site(Plan(library)).write()


def address(library, name=None):
    return (library / "build/report" / (f"items/{name}" if name else "") / "index.html").as_uri()


@pytest.fixture(scope="package")
def library(tmp_path_factory):
    """`holed` has a signed repair, and `gauge_block` is released. `reweighed` has lost its approval."""
    root = tmp_path_factory.mktemp("library")
    for name in ("drawer", "gauge_block"):
        shutil.copytree(EXAMPLES / name, root / name)
    (root / "gauge_block/approvals.json").unlink()
    shutil.copytree(root / "gauge_block", root / "reweighed")
    add_box(root, HOSTILE, f"notes: '</script>{MARKUP}'\ntags: ['{MARKUP}']\nmass: {{kg: 0.1}}", textured=True)
    add_box(root, "heavy", f"mass: {{kg: 200}}\n{WIDE_GRASP}", size=(0.2, 0.2, 0.04))
    weighed = "mass: {kg: 0.2, uncertainty_kg: 0.001, method: measured, evidence: scale.png}"
    holed = add_box(root, "holed", f"{weighed}\nrepairs: {{open_shells: fill}}")
    write(holed, {"box.obj": box_obj().replace("f 1 2 4 3\n", "")})
    Image.new("RGB", (40, 30), "red").save(holed / "scale.png")
    write(root, {"junk.stl": "junk", "finger.urdf": FINGER})
    afb_dag.build(root)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        run("approve", root, "holed", "gauge_block", "reweighed", "--yes", "--reviewer", "example")
    edit(root / "reweighed/item.yaml", "0.162", "0.165")
    statuses = {item.name: item.status for item in afb_dag.build(root).items}
    assert [statuses[name] for name in ("holed", "heavy", "junk")] == ["released", "failed", "blocked"]
    assert len(site(root).written) == len(statuses)
    return root


@pytest.fixture(scope="module")
def page():
    with browser_page() as opened:
        opened.set_default_timeout(30_000)
        opened.on("request", lambda r: r.url.startswith(("file:", "data:")) or opened.errors.append(r.url))
        yield opened
