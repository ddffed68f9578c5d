"""The equality constraints, tendons and contact filters of a compiled MuJoCo model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from afb_dag.formats.mjcf.read.joints import Actuators, rest_position
from afb_dag.formats.multibody.bodies import fresh_name
from afb_dag.formats.multibody.joints import open_loop
from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Joint, Latch, Loop, Mechanism, Mimic, Tendon

_Equality = mujoco.mjtEq


@dataclass(frozen=True, eq=False)
class ItemIds:
    """The names and poses of the item's bodies and the names of its joints, by MuJoCo's ids. 0 is the world."""

    bodies: Mapping[int, str]
    poses: Sequence[Floats]
    joints: Mapping[int, str]


def read_constraints(
    model: mujoco.MjModel, layout: ItemIds, joints: Sequence[Joint], actuators: Actuators, findings: list[Finding]
) -> tuple[Mechanism, dict[int, dict[str, str]]]:
    """The mechanism, and by the id of each equality constraint that is in it, the joints or bodies that it ties."""
    couplings = {}
    by_name = {joint.name: joint for joint in joints}
    loops = []
    latches = []
    taken = {model.eq(index).name for index in range(model.neq)}
    for index in range(model.neq):
        kind = _Equality(model.eq_type[index])
        data = model.eq_data[index]
        word = kind.name.removeprefix("mjEQ_").lower()
        name = model.eq(index).name or fresh_name("loop" if word == "connect" else f"{word}_equality", taken)
        first, second = (layout.joints.get(int(ids[index])) for ids in (model.eq_obj1id, model.eq_obj2id))
        active = bool(model.eq_active0[index])
        if kind == _Equality.mjEQ_JOINT and first and not second:
            latches.append(Latch(name, first, float(data[0]), active))
            couplings[index] = {"joint1": first}
        elif kind == _Equality.mjEQ_JOINT and first and second and active and not by_name[first].mimic:
            by_name[first] = replace(by_name[first], mimic=Mimic(second, float(data[1]), float(data[0])))
            couplings[index] = {"joint1": first, "joint2": second}
        elif kind == _Equality.mjEQ_CONNECT and active and (loop := _loop(model, index, name, layout, findings)):
            loops.append(loop)
            couplings[index] = {"body1": loop.bodies[0], "body2": loop.bodies[1]}
    tendons = [_tendon(model, index, layout, actuators) for index in range(model.ntendon)]
    return Mechanism(tuple(by_name.values()), tuple(loops), tuple(filter(None, tendons)), tuple(latches)), couplings


class Contacts:
    """Which bodies the model lets touch."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._excluded = {_pair(signature >> 16, signature & 0xFFFF) for signature in model.exclude_signature.tolist()}
        owners = zip(model.geom_bodyid[model.pair_geom1], model.geom_bodyid[model.pair_geom2], strict=True)
        self._paired = {_pair(*bodies) for bodies in owners}
        self._masks = list(zip(model.body_contype.tolist(), model.body_conaffinity.tolist(), strict=True))

    def with_parent(self, body: int) -> bool:
        """MuJoCo keeps a moving body off its parent, unless the parent is welded to the world."""
        parent = int(self._model.body_parentid[body])
        unfiltered = self._model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_FILTERPARENT)
        if _pair(parent, body) in self._paired:
            return True
        static = self._model.body_weldid[parent] == 0
        if any(self._masks[body]) and not any(self._masks[parent]):
            return False  # A base is left without colliders so that the link which turns in it meets none.
        return bool(parent and (static or unfiltered)) and not self._apart(parent, body)

    def filtered_pairs(self, names: Mapping[int, str]) -> tuple[tuple[str, str], ...]:
        """The pairs that <exclude> or the contact masks keep apart, other than a body and its parent."""
        solid = [body for body in names if any(self._masks[body])]
        pairs = {pair for pair in self._excluded if all(body in names for body in pair)}
        masks = {self._masks[body] for body in solid}
        if not all(_compatible(first, second) for first in masks for second in masks):
            pairs |= {(a, b) for a in solid for b in solid if a < b and self._apart(a, b)}
        parents = self._model.body_parentid
        return tuple((names[a], names[b]) for a, b in sorted(pairs - self._paired) if a == 0 or parents[b] != a)

    def _apart(self, first: int, second: int) -> bool:
        masks = self._masks[first], self._masks[second]
        return _pair(first, second) in self._excluded or (all(map(any, masks)) and not _compatible(*masks))


def _compatible(first: tuple[int, int], second: tuple[int, int]) -> bool:
    return bool(first[0] & second[1] or first[1] & second[0])


def _pair(first: int, second: int) -> tuple[int, int]:
    return int(min(first, second)), int(max(first, second))


def _loop(model: mujoco.MjModel, index: int, name: str, layout: ItemIds, findings: list[Finding]) -> Loop | None:
    ids = [int(model.eq_obj1id[index]), int(model.eq_obj2id[index])]
    on_sites = model.eq_objtype[index] == int(mujoco.mjtObj.mjOBJ_SITE)
    owners = model.site_bodyid[ids].tolist() if on_sites else ids
    if not all(owner in layout.bodies for owner in owners):
        return None
    points = model.site_pos[ids] if on_sites else model.eq_data[index, :6].reshape(2, 3)
    first, second = (transform_points(layout.poses[owner], point) for owner, point in zip(owners, points, strict=True))
    findings += open_loop(name, float(np.linalg.norm(first - second)))
    return Loop(name, (layout.bodies[owners[0]], layout.bodies[owners[1]]), first)


def _tendon(model: mujoco.MjModel, index: int, layout: ItemIds, actuators: Actuators) -> Tendon | None:
    name = model.tendon(index).name or f"tendon_{index}"
    wraps = slice(model.tendon_adr[index], model.tendon_adr[index] + model.tendon_num[index])
    if (model.wrap_type[wraps] != int(mujoco.mjtWrap.mjWRAP_JOINT)).any():
        return None
    terms = list(zip(model.wrap_objid[wraps].tolist(), model.wrap_prm[wraps].tolist(), strict=True))
    drive = actuators.drive(actuators.on_tendon[index], sum(rest_position(model, j) * weight for j, weight in terms))
    return Tendon(name, tuple((layout.joints[joint], weight) for joint, weight in terms), drive)
