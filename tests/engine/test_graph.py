from dataclasses import fields

import pytest

from afb_dag.engine.graph import RECORD_GROUPS, SETTING_GROUPS, read_stages
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.model.settings.tasks import TaskSettings


@pytest.mark.parametrize(
    ("group", "kind"),
    [
        (RECORD_GROUPS["physics"], ItemPhysics),
        (SETTING_GROUPS["simulation"], SimulationSettings),
        (SETTING_GROUPS["task_settings"], TaskSettings),
    ],
)
def test_a_group_fills_every_field_of_its_type(group, kind):
    assert set(group) == {field.name for field in fields(kind)}


def test_a_stage_depends_on_what_is_behind_its_groups_and_on_no_more():
    stages = {stage.name: stage for stage in read_stages()}
    physics = {"source_geometry", "repaired_mesh", "drives", "collider", "mass_record", "material_record"}
    assert set(stages["grasps"].records) == physics
    assert set(stages["mjcf_model"].settings) == {"name", "profile", "runtime", "runtimes", "tuning", "max_triangles"}
    assert "collider" not in stages["review"].records and "material_record" not in stages["joint_validation"].records
