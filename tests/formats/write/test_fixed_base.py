import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics

from afb_dag.formats.usd.write.articulation import write_articulation
from afb_dag.formats.usd.write.geometry import geometry_files
from afb_dag.formats.usd.write.layers import layer_bytes, open_stage
from afb_dag.formats.usd.write.masses import write_masses
from afb_dag.formats.usd.write.opinions import Opinions
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.claims import Review
from tests.physics.articulation.built import CLAIM, masses_of
from tests.physics.articulation.furniture import chest


def test_a_fixed_base_is_held_where_a_scene_places_the_item():
    """USD's own parser gives the anchor on the world's side."""
    scene, mechanism = chest(base="fixed")
    paths = PrimPaths.of("item", scene)
    opinions = Opinions.new("item", Review(accepted=(CLAIM.id, *(claim.id for claim in mechanism.claims))))
    write_masses(opinions, paths, masses_of(scene))
    write_articulation(opinions, paths, scene, mechanism)
    files = geometry_files("item", scene) | {"layers/art.usda": layer_bytes(opinions.accepted)}
    with open_stage("item", files) as item:
        room = Usd.Stage.CreateInMemory()
        placed = UsdGeom.Xform.Define(room, "/placed")
        placed.GetPrim().GetReferences().AddReference(item.GetRootLayer().realPath)
        placed.AddTranslateOp().Set((1, 2, 3))
        parsed = UsdPhysics.LoadUsdPhysicsFromRange(room, ["/"])
        (joint,) = parsed[UsdPhysics.ObjectType.FixedJoint][1]
        base = UsdGeom.Xformable(room.GetPrimAtPath(joint.body1)).ComputeLocalToWorldTransform(0)
        assert not joint.body0
        assert np.allclose(joint.localPose0Position, base.Transform(joint.localPose1Position))
