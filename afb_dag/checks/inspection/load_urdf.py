"""A URDF or SDFormat file. It has no one engine, so what it leaves open is reported and not filled in."""

from pathlib import Path

from afb_dag.checks.inspection.loaded import LoadedModel, in_metres
from afb_dag.formats.multibody.names import listing
from afb_dag.formats.reading import read_file
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.physics.articulation.kinematics import welded_groups


def load_urdf(path: Path) -> LoadedModel:
    return _loaded(path, "Each engine fills in its own: MuJoCo takes the colliders as water, and PyBullet takes 1 kg.")


def load_sdf(path: Path) -> LoadedModel:
    return _loaded(path, "Gazebo takes 1 kg, or water where the inertial is `auto`.")


def _loaded(path: Path, fallback: str) -> LoadedModel:
    scene = in_metres(read_file(path, Files.around(path)), path.suffix)
    groups = welded_groups(scene, scene.mechanism)
    bare = [body.name for body in scene.bodies if body.parts and not any(other.inertial for other in groups[body.name])]
    message = f"No mass is stated for {listing(bare)}. {fallback}"
    unstated = Finding("mass_left_to_engine", "warning", message, "Give each link an <inertial>.")
    return LoadedModel(
        scene,
        "the links form a tree, and every mesh is readable",
        mass=(unstated,) if bare else (),
        collides_with_itself=False,
    )
