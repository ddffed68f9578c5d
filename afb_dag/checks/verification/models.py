"""Compares a package's MJCF and URDF with the records that its claims give."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError, fromstring

import mujoco
import numpy as np

from afb_dag.approval.seal import RESTORE
from afb_dag.checks.readback.mjcf_check import check_mjcf
from afb_dag.checks.readback.quantities import Quantity, Table, differences
from afb_dag.checks.verification.stage import mismatch, reworded
from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.load import physical_xml
from afb_dag.formats.urdf.write.writer import write_urdf
from afb_dag.model.errors import InputError
from afb_dag.model.exports import mjcf_path
from afb_dag.model.findings import Finding
from afb_dag.model.results import uncached
from afb_dag.model.settings.runtime import Tuning

_URDF_WORDS = ("name", "type", "link", "joint")


def model_files(files: Mapping[str, bytes]) -> set[str]:
    return {name for name in files if name.startswith(("mjcf/", "urdf/")) and name.endswith((".xml", ".urdf"))}


def check_models(records: ExportedItem, files: Mapping[str, bytes], tuning: Sequence[Tuning]) -> list[Finding]:
    mjcfs = [mjcf_path(records.name, configuration) for configuration in (None, *records.mass.configurations)]
    urdf = f"urdf/{records.name}.urdf"
    if odd := model_files(files) ^ {*mjcfs, urdf}:
        return [mismatch(f"The package's models and its claims do not agree on {', '.join(sorted(odd))}.")]
    claimed = write_urdf(records, ())
    try:
        findings = [*map(reworded, check_mjcf(records, files, tuning, uncached))] or [
            fault for name in mjcfs for fault in _additions(name, files[name].decode(), records)
        ]
        expected, found = (_urdf_values(data, records.reach_m) for data in (claimed[Path(urdf).name], files[urdf]))
        return [*findings, *map(reworded, differences(expected, found, urdf))]
    except (ParseError, ValueError) as error:
        raise InputError("package_unreadable", f"An MJCF or URDF model cannot be read: {error}.", RESTORE) from error


def _additions(name: str, xml: str, records: ExportedItem) -> Iterator[Finding]:
    """What the build never writes, and so its read-back does not look at."""
    model = mujoco.MjModel.from_xml_string(physical_xml(xml))
    strangers = [body for body in range(1, model.nbody) if model.body(body).name not in records.names.values()]
    if model.body_mass[strangers].any() or model.body_geomnum[[0, *strangers]].any() or model.body_gravcomp.any():
        yield mismatch(f"{name} has mass, geometry or gravity compensation that no claim covers.")
    sliding = model.geom_friction[:, 0]
    paired = np.maximum(sliding[model.pair_geom1], sliding[model.pair_geom2])
    overridden = model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_OVERRIDE)
    if overridden or (model.geom_condim < 3).any() or not np.allclose(model.pair_friction[:, :2].T, paired):
        yield mismatch(f"{name} replaces the claimed friction, by a contact pair, `condim` or the override flag.")


def _urdf_values(data: bytes, reach_m: float) -> Table:
    """The numbers of every inertial and joint. A floating joint holds only a pose, which is not claimed."""
    robot = fromstring(data)
    table = {}
    owners = [(f"link {link.get('name')}", link.findall("inertial/*")) for link in robot.findall("link")]
    owners += [
        (f"{joint.get('type')} joint {joint.get('name')}", list(joint))
        for joint in robot.findall("joint")
        if joint.get("type") != "floating"
    ]
    for owner, elements in owners:
        for element in elements:
            words = [text for key, text in element.items() if key in _URDF_WORDS]
            groups = {key: text for key, text in sorted(element.items()) if key not in _URDF_WORDS} or {"": "1"}
            if element.tag == "inertia":
                groups = {"": " ".join(groups.values())}
            for key, text in groups.items():
                label = " ".join(filter(None, ["the", element.tag, key, *words, "of the", owner]))
                table[label] = Quantity(np.array(text.split(), float), {"xyz": reach_m, "rpy": 1.0}.get(key, 0.0))
    return table
