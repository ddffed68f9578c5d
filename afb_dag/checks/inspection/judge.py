"""Run every check on one USD, URDF, SDFormat or MJCF file."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from afb_dag.checks.inspection.joints import READER_CODES, check_joints
from afb_dag.checks.inspection.loaded import LoadedModel
from afb_dag.checks.inspection.masses import check_masses
from afb_dag.checks.inspection.report import BodyFigures, Check, Report, judged
from afb_dag.formats.conversion import scene_bounds
from afb_dag.formats.limits import check_file
from afb_dag.formats.multibody.documents import root_tag
from afb_dag.formats.suffixes import USD_SUFFIXES
from afb_dag.model.errors import InputError, UsageError
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Body, Scene
from afb_dag.physics.articulation.kinematics import moving_joints

_AFTER_LOADING = ("mass", "colliders", "joints", "motion")
_UNJUDGED = ("not_represented", "joint_split", "source_content_ignored", "material_missing")


def check(file: str | Path, progress: Callable[[Check], None] | None = None) -> Report:
    """Judge a file as it is, handing each check to `progress` as it ends.

    A file that cannot be read gives a failed report. A missing one, or another format, raises `UsageError`.
    """
    path = Path(file).absolute()
    name, load = _loader(path)
    checks: list[Check] = []

    def add(result: Check) -> None:
        checks.append(result)
        if progress:
            progress(result)

    try:
        check_file(path)
        loaded = load(path)
    except InputError as error:
        add(judged("loading", "the file cannot be read", [error.finding]))
        for step in _AFTER_LOADING:
            add(Check(step, "not_run", "the file must be readable first"))
        return Report(name, tuple(checks))
    scene = loaded.scene
    add(judged("loading", loaded.summary, [*loaded.loading, *_remarks(scene)]))
    add(check_masses(loaded))
    colliders, measured = _colliders(loaded)
    add(colliders)
    add(check_joints(loaded))
    add(_motion(loaded, colliders, checks[-1]))
    bounds = scene_bounds(scene) if any(body.parts for body in scene.bodies) else None
    return Report(
        name,
        tuple(checks),
        tuple(_figures(body, measured) for body in scene.bodies if body.parts or body.inertial),
        len(moving_joints(scene.mechanism)),
        None if bounds is None else tuple((bounds[1] - bounds[0]).tolist()),
    )


def _remarks(scene: Scene) -> Iterator[Finding]:
    """What the reader found, without its advice on building an item, which is not what is asked here."""
    for finding in scene.findings:
        if finding.code in _UNJUDGED:
            yield replace(finding, severity="info", remedy="")
        elif finding.severity != "info" and finding.code not in READER_CODES:
            yield finding


def _colliders(loaded: LoadedModel) -> tuple[Check, Mapping[str, tuple[float, float]]]:
    # The measurement brings in libigl, which the checks before it should not wait for.
    from afb_dag.checks.inspection.colliders import check_colliders

    result, measured = check_colliders(loaded)
    return result, {
        name: (1e3 * excess.distance_m, 1e3 * missing.distance_m) for name, (excess, missing) in measured.items()
    }


def _motion(loaded: LoadedModel, colliders: Check, joints: Check) -> Check:
    scene = loaded.scene
    if not moving_joints(scene.mechanism):
        return Check("motion", "not_run", "no joint moves")
    if failed := [result.name for result in (colliders, joints) if result.status == "failed"]:
        return Check("motion", "not_run", f"the {' and '.join(failed)} must be corrected first")
    if any(finding.code == "implausible_size" for finding in scene.findings):
        return Check("motion", "not_run", "the sweep's millimetres mean nothing at this size")
    if not all(math.isfinite(end) for joint in scene.mechanism.joints for end in joint.limits or ()):
        return Check("motion", "not_run", "a joint has a limit on one side only")
    if sum(bool(body.parts) for body in scene.bodies) < 2:
        return Check("motion", "not_run", "there are not two bodies with geometry")
    # The sweep brings in numba, which a rigid model should not wait for.
    from afb_dag.checks.inspection.motion import check_motion

    return check_motion(loaded)


def _loader(path: Path) -> tuple[str, Callable[[Path], LoadedModel]]:
    """The format's name and its loader. USD and MuJoCo are imported only for their own files."""
    if not path.is_file():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise UsageError("missing_file", f"{path} {problem}.", "Name a USD, URDF, SDFormat or MJCF file.")
    suffix = path.suffix.lower()
    if suffix in USD_SUFFIXES:
        from afb_dag.checks.inspection.load_usd import load_usd

        return "USD", load_usd
    if suffix in (".urdf", ".xacro") or (suffix == ".xml" and root_tag(path) == "robot"):
        from afb_dag.checks.inspection.load_urdf import load_urdf

        return "URDF", load_urdf
    if suffix == ".sdf":
        from afb_dag.checks.inspection.load_urdf import load_sdf

        return "SDFormat", load_sdf
    if suffix in (".xml", ".mjcf"):
        from afb_dag.checks.inspection.load_mjcf import load_mjcf

        return "MJCF", load_mjcf
    raise UsageError(
        "unsupported_format",
        f"{path.name} is not a USD, URDF, SDFormat or MJCF file.",
        "To check a mesh and make a package of it, run `afb build` on its folder.",
    )


def _figures(body: Body, errors_mm: Mapping[str, tuple[float, float]]) -> BodyFigures:
    mass = body.inertial.mass_kg if body.inertial else None
    return BodyFigures(body.name, mass, len(body.colliders), *errors_mm.get(body.name, (None, None)))
