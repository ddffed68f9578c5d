import pytest

from afb_dag.engine.staleness import file_changes
from afb_dag.formats.reading import read_file
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from tests.formats.read.model_files import WEDGE_OBJ, bounds
from tests.libraries import items_of, write


def template(body):
    return f'<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{body}</robot>'


def box(size):
    return f'<link name="a"><visual><geometry><box size="{size} 1 1"/></geometry></visual></link>'


WORKSPACE = {
    "arm/package.xml": "<package/>",
    "arm/config/sizes.yaml": "scale: 2\n",
    "arm/meshes/spare.obj": WEDGE_OBJ,
    "arm/urdf/unused.xacro": template('<xacro:macro name="m"><link name="${x}"/></xacro:macro>'),
    "arm/urdf/arm.urdf.xacro": template(
        '<xacro:arg name="lift" default="1"/><xacro:include filename="$(find tools)/urdf/tool.xacro"/>'
        """<xacro:property name="sizes" value="${xacro.load_yaml('$(find arm)/config/sizes.yaml')}"/>"""
        """<xacro:tool scale="${sizes['scale']}" z="$(arg lift)"/>"""
    ),
    "tools/meshes/wedge.obj": WEDGE_OBJ,
    "tools/urdf/shared.xacro": template('<xacro:property name="name" value="tip"/>'),
    "tools/urdf/tool.xacro": template(
        '<xacro:include filename="shared.xacro"/><xacro:macro name="tool" params="scale z"><link name="${name}">'
        '<visual><origin xyz="0 0 ${z}"/><geometry><mesh filename="file://$(find tools)/meshes/wedge.obj" '
        'scale="${scale} 1 1"/></geometry></visual></link></xacro:macro>'
    ),
}


def read(library, name, **arguments):
    files = Files((library / name).parent, name.rpartition("/")[2], [str(library.resolve())])
    return read_file(files.entry(), files, arguments).scene, files


def test_packages_includes_yaml_and_arguments_need_no_ros(tmp_path):
    scene, files = read(write(tmp_path, WORKSPACE), "arm/urdf/arm.urdf.xacro", lift="5")
    assert bounds(scene)[1] == pytest.approx([0.2, 0.2, 5.3])
    assert not scene.findings
    opened = {name.rpartition("/")[2] for name, checksum in files.observed.items() if checksum != "missing"}
    assert opened == {"", "tool.xacro", "shared.xacro", "sizes.yaml", "wedge.obj", "package.xml"}


def test_a_workspace_is_one_item_for_each_robot(tmp_path):
    assert list(items_of(write(tmp_path, WORKSPACE))) == ["arm"]


def test_a_urdf_beside_its_template_is_the_item(tmp_path):
    items = items_of(write(tmp_path, WORKSPACE | {"arm/urdf/arm.urdf": template(box(1))}))
    assert [item.source for item in items.values()] == ["arm/urdf/arm.urdf"]


def test_the_environment_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setenv("WIDTH", "9")
    scene, _ = read(write(tmp_path, {"a.xacro": template(box("$(optenv WIDTH 2)"))}), "a.xacro")
    assert bounds(scene)[1][0] == 1


def cloned(*repositories):
    """The workspace with `tools` in other repositories, under a folder name that is not the package's."""
    files = {name: text for name, text in WORKSPACE.items() if name.startswith("arm/")}
    tools = {name.removeprefix("tools/"): text for name, text in WORKSPACE.items() if name not in files}
    tools["package.xml"] = "<package><!-- <name>old</name> --><name>tools</name></package>"
    return files | {f"{each}/Tools_ROS2/{name}": text for each in repositories for name, text in tools.items()}


def test_a_package_is_found_by_its_name_anywhere_in_the_library(tmp_path):
    write(tmp_path, cloned("vendor", "install") | {"install/COLCON_IGNORE": ""})
    scene, files = read(tmp_path, "arm/urdf/arm.urdf.xacro")
    assert (bounds(scene)[1], scene.findings) == (pytest.approx([0.2, 0.2, 1.3]), ())
    assert not file_changes(files.observed, Files(files.folder, "arm.urdf.xacro", [str(tmp_path)]))
    (tmp_path / "install/COLCON_IGNORE").unlink()
    assert file_changes(files.observed, Files(files.folder, "arm.urdf.xacro", [str(tmp_path)]))
    with pytest.raises(InputError, match="holds its package twice"):
        read(tmp_path, "arm/urdf/arm.urdf.xacro")


def test_the_meshes_of_a_package_elsewhere_are_no_items(tmp_path):
    assert list(items_of(write(tmp_path, cloned("vendor")))) == ["arm"]


def test_a_namesake_in_its_own_package_does_not_stand_in_for_a_missing_include(tmp_path):
    with pytest.raises(InputError, match=r"package://tools/urdf/tool\.xacro, which was not found"):
        read(write(tmp_path, cloned() | {"arm/urdf/tool.xacro": template(box(1))}), "arm/urdf/arm.urdf.xacro")


def test_the_working_folder_is_the_template_s(tmp_path):
    write(tmp_path, {"a/a.xacro": template('<xacro:include filename="$(cwd)/b.xml"/>'), "a/b.xml": template(box(4))})
    assert bounds(read(tmp_path, "a/a.xacro")[0])[1][0] == 2


LANGUAGE = """<robot name="$(arg name)" xmlns:xacro="http://wiki.ros.org/xacro">
<xacro:arg name="name" default="arm"/><xacro:include filename="parts.xacro" ns="parts"/>
<xacro:property name="turn" value="${xacro.load_yaml('pose.yaml').turn}"/><xacro:property name="side" value="4"/>
<xacro:unless value="${'$(arg name)' != 'arm'}">
<xacro:parts.block><origin rpy="0 0 ${turn}"/></xacro:parts.block></xacro:unless></robot>"""
PARTS = """<xacro:macro name="block" params="side:=^|9 kind:=box *origin"><link name="a"><visual>
<xacro:insert_block name="origin"/><geometry><xacro:element xacro:name="${kind}">
<xacro:attribute name="size" value="${side} 1 ${math.sqrt(side)}"/></xacro:element></geometry></visual></link>
</xacro:macro>"""


def test_namespaces_blocks_inherited_parameters_and_units_in_yaml(tmp_path):
    write(tmp_path, {"a.xacro": LANGUAGE, "parts.xacro": template(PARTS), "pose.yaml": "turn: !degrees 90"})
    assert bounds(read(tmp_path, "a.xacro")[0])[1] == pytest.approx([0.5, 2, 1])


DOUBLING = "".join(f'<xacro:macro name="m{n + 1}"><xacro:m{n}/><xacro:m{n}/></xacro:macro>' for n in range(40))


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ('<xacro:include filename="../private.xacro"/>', "outside_library"),
        (box("${xacro.load_yaml('../private.yaml')}"), "outside_library"),
        (box("$(eval open('../private.yaml').read())"), "unexpanded_xacro"),
        (box("${[each.__class__ for each in [1]]}"), "unexpanded_xacro"),
        (box("$(env HOME)"), "unexpanded_xacro"),
        (box("$(arg width)"), "unexpanded_xacro"),
        ('<xacro:include filename="$(find absent)/a.xacro.xml"/>', "missing_file"),
        ('<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>', "unexpanded_xacro"),
        (f'<xacro:macro name="m0"/>{DOUBLING}<xacro:m40/>', "source_too_large"),
    ],
    ids=range(9),
)
def test_what_cannot_be_expanded_within_the_library_is_refused(tmp_path, monkeypatch, body, code):
    monkeypatch.setattr("afb_dag.formats.limits.MAX_NODES", 2000)
    write(tmp_path, {"private.xacro": template(box(1)), "private.yaml": "1", "library/a.xacro": template(body)})
    with pytest.raises(InputError) as caught:
        read(tmp_path / "library", "a.xacro")
    assert caught.value.finding.code == code
    assert str(tmp_path) not in str(caught.value)
