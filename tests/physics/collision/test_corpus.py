"""Real objects: two scans, one of them open, a drilled CAD part and overlapping open shells."""

import pytest
import trimesh

from afb_dag.model.arrays import Mesh
from afb_dag.physics.collision.decompose import decompose
from tests.physics.collision.bodies import sampled_errors


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # trimesh, on the scans' normals
@pytest.mark.parametrize(
    ("path", "coacd_hulls"),
    [
        ("ycb_mug/textured.obj", 65),
        ("ycb_power_drill/textured.obj", 14),
        ("cad_featuretype/featuretype.STL", 83),
        ("art_utah_teapot/teapot.stl", 17),
    ],
)
def test_the_default_tolerance_takes_fewer_hulls_than_coacd_does_for_a_larger_error(corpus, path, coacd_hulls):
    loaded = trimesh.load_scene(corpus / "objects" / path, skip_materials=True).to_mesh()
    tolerance = 0.02 * loaded.extents.max()
    hulls = decompose(loaded.vertices, loaded.faces, tolerance)
    assert len(hulls) < coacd_hulls
    assert max(sampled_errors(Mesh(loaded.vertices, loaded.faces), hulls)) <= tolerance
