import re
from dataclasses import replace

import pytest
from pxr import Gf

from afb_dag.checks.readback.kinematics import mjcf_agreement, usd_agreement
from afb_dag.formats.usd.write.articulation import write_articulation
from afb_dag.formats.usd.write.geometry import geometry_files
from afb_dag.formats.usd.write.layers import layer_bytes, open_stage
from afb_dag.formats.usd.write.masses import write_masses
from afb_dag.formats.usd.write.opinions import Opinions
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.claims import Review
from afb_dag.model.settings.joints import JointThresholds
from tests.physics.articulation.built import CLAIM, masses_of, model_of
from tests.physics.articulation.furniture import codes, lidded_box

LIMITS = JointThresholds()
SERVO = {"stiffness_nm_rad": 2.0, "damping_nm_s_rad": 0.02, "target_deg": 20, "max_torque_nm": 1}


@pytest.mark.parametrize(
    ("pattern", "replacement", "expected"),
    [
        ("^$", "", []),
        (r'(<joint name="hinge"[^>]* pos=")[^"]*', r"\g<1>0 0.07002 0.08", ["joint_kinematics_differ"]),
        (r'axis="[^"]*"', 'axis="1 0 0"', ["joint_kinematics_differ"]),
        ('angle="radian"', 'angle="degree"', ["joint_export_differs"]),
    ],
)
def test_the_mjcf_is_compared_with_the_source(pattern, replacement, expected):
    scene, mechanism = lidded_box()
    model = model_of(scene, mechanism)
    model = replace(model, xml=re.sub(pattern, replacement, model.xml))
    assert codes(mjcf_agreement(model, scene, mechanism, LIMITS).findings) == expected


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({}, []),
        ({"physics:localPos0": (0, 0.075, 0.08)}, ["joint_anchors_apart"]),
        ({"physics:localPos0": (0, 0.075, 0.08), "physics:localPos1": (0, 0.075, 0.08)}, ["joint_kinematics_differ"]),
        ({"physics:axis": "Y"}, ["joint_kinematics_differ"]),
        ({"physics:localRot1": Gf.Quatf(2, 0, 0, 0)}, ["rotation_not_unit"]),
        ({"physics:lowerLimit": 120}, ["joint_limits_reversed"]),
        ({"physics:upperLimit": 1.92}, ["joint_export_differs"]),
        ({"drive:angular:physics:stiffness": 2.0}, ["joint_export_differs"]),
    ],
)
def test_the_composed_stage_is_held_to_the_contract_and_the_source(edits, expected):
    scene, mechanism = lidded_box(drive=SERVO)
    paths = PrimPaths.of("item", scene)
    opinions = Opinions.new("item", Review(accepted=(CLAIM.id,)))
    write_masses(opinions, paths, masses_of(scene))
    write_articulation(opinions, paths, scene, mechanism)
    files = geometry_files("item", scene) | {"layers/art.usda": layer_bytes(opinions.accepted)}
    with open_stage("item", files) as stage:
        for attribute, value in edits.items():
            stage.GetPrimAtPath(paths.joint("hinge")).GetAttribute(attribute).Set(value)
        assert codes(usd_agreement(stage, paths, scene, mechanism, LIMITS).findings) == expected
