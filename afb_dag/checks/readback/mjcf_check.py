"""Compile the saved MJCF, and compare it with the records."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import mujoco
import numpy as np

from afb_dag.checks.readback.quantities import EntryDifference, Numbers, Table, differences, filters, tabulate
from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.load import load_failure, mesh_points, physical_xml, visual_xml
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.read.reader import body_names, read_model
from afb_dag.formats.mjcf.write.actuators import as_force_drive
from afb_dag.formats.mjcf.write.contacts import as_faceted, bodies_with_faceted_cylinders, sliding_friction
from afb_dag.formats.mjcf.write.source_contacts import source_contacts
from afb_dag.formats.mjcf.write.start import at_start
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import TOKEN_INERTIAL, mjcf_path, shape_name, unpacked
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Drive, Joint, Mechanism
from afb_dag.model.markup import floats
from afb_dag.model.names import identifier
from afb_dag.model.results import Memo
from afb_dag.model.settings.runtime import Tuning, added_to_joint


def check_mjcf(item: ExportedItem, files: Mapping[str, bytes], tuning: Sequence[Tuning], memo: Memo) -> list[Finding]:
    """The visuals are compiled apart from the rest, so that a change of mass does not load them again."""
    found = []
    for configuration in (None, *item.mass.configurations):
        file = mjcf_path(item.name, configuration)
        try:
            model = mujoco.MjModel.from_xml_string(physical_xml(files[file].decode()))
            if configuration is None:
                found += visual_differences(item, files, memo)
        except ValueError as error:
            return [load_failure(file, error).finding]
        found += differences(*_physics(model, item, configuration, tuning), file)
    return [difference.finding for difference in found]


def visual_differences(item: ExportedItem, files: Mapping[str, bytes], memo: Memo) -> list[EntryDifference]:
    """Compares the bounds of each body's visuals. Raises ValueError where MuJoCo cannot load them."""
    file = mjcf_path(item.name)
    xml = files[file].decode()
    used = {
        path: files[path] for path in files if f'"{path.removeprefix("mjcf/")}"' in xml and path.startswith("mjcf/")
    }
    return differences(*_visuals(item, memo(visual_bounds, visual_xml(xml), used)), file)


def visual_bounds(xml: str, files: Mapping[str, bytes]) -> dict[str, Floats]:
    """The corners of the box around each body's visual geoms, in its frame, once MuJoCo has loaded their files."""
    with unpacked({**files, "mjcf/visuals.xml": xml.encode()}) as folder:
        try:
            model = mujoco.MjModel.from_xml_path(str(folder / "mjcf/visuals.xml"))
        except ValueError as error:
            raise ValueError(str(error).replace(f"{folder}/", "")) from None
        finally:
            # MuJoCo keeps assets by path, and these paths will not be seen again.
            mujoco.mj_clearCache(mujoco.mj_getCache())
    corners: dict[str, list[Floats]] = {}
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    for geom in range(model.ngeom):
        placed = mesh_points(model, data, geom)
        corners.setdefault(model.body(model.geom_bodyid[geom]).name, []).extend([placed.min(1), placed.max(1)])
    return {body: np.array([np.min(ends, axis=0), np.max(ends, axis=0)]) for body, ends in corners.items()}


def _visuals(item: ExportedItem, bounds: Mapping[str, Floats]) -> tuple[Table, Table]:
    expected = {}
    for body in item.scene.bodies:
        if body.parts:
            points = np.vstack([part.mesh.vertices for part in body.parts]).T.copy()
            expected[item.names[body.name]] = np.array([points.min(axis=1), points.max(axis=1)])

    def table(boxes: Mapping[str, Floats]) -> Table:
        return {f"the visual surface of {body}": Numbers(box, item.reach_m) for body, box in boxes.items()}

    return table(expected), table(bounds)


def _physics(
    model: mujoco.MjModel, item: ExportedItem, configuration: str | None, tuning: Sequence[Tuning]
) -> tuple[Table, Table]:
    item = at_start(item)
    scene = read_model(model).scene
    names = Names.of(item.name, item.scene)
    # A carrier has no mass, and the body that is welded to it stands for both.
    massless = {body.name for body in scene.bodies if not body.inertial}
    carriers = {identifier(names.carrier(body)) for body in names.bodies} & massless
    # The reader splits a body that has several joints again, into frames without a mass.
    split = massless - {identifier(name) for name in body_names(model)}
    bodies = [replace(body, inertial=TOKEN_INERTIAL) if body.name in split else body for body in scene.bodies]
    bodies = [body for body in bodies if body.name not in carriers]
    joints = tuple(joint for joint in scene.mechanism.joints if joint.parent not in carriers)
    found = tabulate(bodies, replace(scene.mechanism, joints=joints), item.reach_m)
    faceted = {item.names[body] for body in bodies_with_faceted_cylinders(item)}
    written = [
        replace(body, colliders=tuple(map(as_faceted, body.colliders))) if body.name in faceted else body
        for body in item.bodies(configuration)
    ]
    expected = tabulate(written, _as_written(model, item, tuning), item.reach_m)

    excluded = [(model.body(both >> 16).name, model.body(both & 0xFFFF).name) for both in model.exclude_signature]
    expected |= filters(item.filtered)
    found |= filters(excluded)
    contacts = source_contacts(item)
    for body, shapes in item.shapes.items():
        for index, (shape, contact) in enumerate(shapes):
            geom = names.in_body(body, shape_name(index, shape))
            expected[f"the friction of {geom}"] = Numbers(sliding_friction(contact))
            if stated := contacts.get(geom, {}).get("friction"):
                expected[f"the friction of {geom}"] = Numbers(floats(stated)[0])
    solid = np.flatnonzero(model.geom_contype)
    found |= {f"the friction of {model.geom(i).name}": Numbers(model.geom_friction[i, 0]) for i in solid}
    return expected, found


def _as_written(model: mujoco.MjModel, item: ExportedItem, tuning: Sequence[Tuning]) -> Mechanism:
    """The mechanism with its tuning added, and with force drives, the only kind that MuJoCo has."""

    def forced(drive: Drive | None, weights: Mapping[str, float]) -> Drive | None:
        return as_force_drive(drive, weights, lambda: model) if drive else None

    def tuned(joint: Joint) -> Joint:
        if joint.kind == "fixed":
            return joint
        damping, armature = added_to_joint(tuning, joint.name, joint.kind)
        drive = forced(joint.drive, {joint.name: 1.0})
        return replace(joint, damping=joint.damping + damping, armature=joint.armature + armature, drive=drive)

    mechanism = item.exported_mechanism
    tendons = tuple(replace(tendon, drive=forced(tendon.drive, dict(tendon.joints))) for tendon in mechanism.tendons)
    return replace(mechanism, joints=tuple(map(tuned, mechanism.joints)), tendons=tendons)
