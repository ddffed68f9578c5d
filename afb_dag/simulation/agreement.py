"""The `agreement` scenario: an MJCF source and the package's own file, under the same controls.

Contacts are off, since the colliders differ by design. Each run starts both models from one state and is short, so
that the chaos of a linkage cannot hide or feign a difference.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import mujoco
import numpy as np

from afb_dag.formats.mjcf.load import load_spec
from afb_dag.formats.mjcf.read.joints import has_one_coordinate
from afb_dag.formats.mjcf.read.reader import body_names
from afb_dag.formats.mjcf.read.source_model import loaded_model
from afb_dag.formats.mjcf.write.joints import FIRM_SOLIMP, FIRM_SOLREF
from afb_dag.formats.multibody.names import renaming
from afb_dag.model.arrays import Floats, Ints
from afb_dag.model.measure import Measure
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits
from afb_dag.physics.articulation.kinematics import moving_joints
from afb_dag.physics.mass.amounts import SOURCE_FILE
from afb_dag.simulation.engine import EngineError, compile_spec, step
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.trials import Trial

RUNS = 20
RUN_S = 0.05
_STRENGTHS = (1.0, 0.1, 0.01, 1e-3, 1e-4)
"""Shares of the controls' ranges. Some stock humanoids allow each motor 20,000 N m."""
_UNLIMITED_CONTROLS = (-1.0, 1.0)
_NO_CONTACTS = int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
_SIZES = ("nv", "nu", "na", "neq", "ntendon", "nsensordata")
_INERTIAL = ("body_mass", "body_ipos", "body_iquat", "body_inertia")
_SOLVER = {"jnt_solref": 0.02, "jnt_solimp": 0.9, "dof_solref": 0.02, "dof_solimp": 0.9}
"""The first number of each at MuJoCo's default."""


@dataclass(frozen=True, eq=False)
class Twins:
    """The two models, with the ids of the same joints, bodies and sites in each: (2, n)."""

    models: tuple[mujoco.MjModel, mujoco.MjModel]
    joints: Ints
    bodies: Ints
    sites: Ints
    note: str


def twins(specimen: Specimen, simulation: SimulationSettings) -> Twins | None:
    """None where the package is meant to differ: item.yaml changes its joints or runtime, or a warning names a loss."""
    physics = specimen.physics
    stated = physics.scene.mechanism
    changed = [joint.name for joint in physics.mechanism.joints] != [joint.name for joint in stated.joints] or any(
        own.origin != "source" or own.drive != other.drive
        for own, other in zip(physics.mechanism.joints, stated.joints, strict=True)
    )
    if not physics.scene.source_model or changed or _is_tuned(simulation):
        return None
    source = loaded_model(physics.scene.source_model)
    package = compile_spec(load_spec(specimen.model))
    own = [joint for joint in range(source.njnt) if has_one_coordinate(source, joint)]
    others = [package.joint(joint.name).id for joint in moving_joints(stated)]
    if len(own) != len(others) or any(getattr(source, size) != getattr(package, size) for size in _SIZES):
        return None
    names = body_names(source)
    records = renaming(names)
    saved = specimen.model.body_names
    kept = {records[name]: index for index, name in enumerate(names) if index and records[name] in saved}
    bodies = {name: (index, package.body(saved[name]).id) for name, index in kept.items()}
    shared = {source.site(i).name for i in range(source.nsite)} & {package.site(i).name for i in range(package.nsite)}
    sites = [(source.site(name).id, package.site(name).id) for name in sorted(shared - {""})]
    masses = physics.masses.bodies
    weighed = [ids for name, ids in bodies.items() if name not in masses or masses[name].claim.method != SOURCE_FILE]
    notes = [*_share_masses(source, package, weighed), *_share_settings(source, package, own, others)]
    for model in (source, package):
        model.opt.disableflags |= _NO_CONTACTS
    body_ids, site_ids = (np.array(each, np.int64).reshape(-1, 2).T for each in (list(bodies.values()), sites))
    return Twins((source, package), np.array([own, others], np.int64), body_ids, site_ids, " ".join(notes))


def _is_tuned(simulation: SimulationSettings) -> bool:
    return bool(simulation.tuning) or simulation.untuned != Runtime()


def _share_masses(source: mujoco.MjModel, package: mujoco.MjModel, bodies: list[tuple[int, int]]) -> Iterator[str]:
    for own, other in bodies:
        for field in _INERTIAL:
            getattr(source, field)[own] = getattr(package, field)[other]
        source.body_sameframe[own] = 0
        source.body_simple[own] = 0
    if bodies:
        mujoco.mj_setConst(source, mujoco.MjData(source))
        yield "The source was given the package's masses where those are not its own."


def _share_settings(
    source: mujoco.MjModel, package: mujoco.MjModel, own: list[int], others: list[int]
) -> Iterator[str]:
    """Without actuators, a package has firmer limits and couplings than a source that states none."""
    if source.nu:
        return
    for field, unstated in _SOLVER.items():
        rows = (own, others) if field.startswith("jnt") else (source.jnt_dofadr[own], package.jnt_dofadr[others])
        for mine, theirs in zip(*rows, strict=True):
            if getattr(source, field)[mine, 0] == unstated:
                getattr(source, field)[mine] = getattr(package, field)[theirs]
    source.eq_solimp[source.eq_solimp[:, 0] == _SOLVER["jnt_solimp"], :3] = FIRM_SOLIMP
    source.eq_solref[source.eq_solref[:, 0] == _SOLVER["jnt_solref"]] = FIRM_SOLREF
    source.opt.integrator = source.opt.integrator or package.opt.integrator
    yield "The source was given the package's solver settings where it states none."


class _SourceDivergedError(Exception):
    """Controls that wreck the source tell nothing about the package."""


def agreement(pair: Twins, limits: ScenarioLimits) -> Trial:
    """Motors at their full torque can spin a light wrist until the source itself diverges. Then they are eased."""
    for strength in _STRENGTHS:
        with suppress(_SourceDivergedError):
            return _compared(pair, limits, strength)
    return Trial(fault="The source itself diverges, even under gentle controls, so the two could not be compared.")


def _compared(pair: Twins, limits: ScenarioLimits, strength: float) -> Trial:
    source = pair.models[0]
    random = np.random.default_rng(0)
    low, high = np.where(source.actuator_ctrllimited[:, None], source.actuator_ctrlrange, _UNLIMITED_CONTROLS).T
    idle = np.clip(0.0, low, high)
    states = [mujoco.MjData(model) for model in pair.models]
    positions = [model.jnt_qposadr[joints] for model, joints in zip(pair.models, pair.joints, strict=True)]
    rates = [model.jnt_dofadr[joints] for model, joints in zip(pair.models, pair.joints, strict=True)]
    hinges = source.jnt_type[pair.joints[0]] == int(mujoco.mjtJoint.mjJNT_HINGE)
    turns = np.zeros((RUNS, len(hinges)))
    distances = np.zeros(RUNS)
    for run in range(RUNS):
        start = states[0].qpos[positions[0]], states[0].qvel[rates[0]], states[0].act.copy()
        controls = idle + strength * (random.uniform(low, high) - idle)
        pushes = _pushes(source, rates[0], random)
        for model, data, position, rate in zip(pair.models, states, positions, rates, strict=True):
            mujoco.mj_resetData(model, data)
            data.qpos[position], data.qvel[rate], data.act[:] = start
            data.ctrl[:] = controls
            data.qfrc_applied[rate] = pushes
            _run(model, data, max(1, round(RUN_S / source.opt.timestep)), model is source)
            mujoco.mj_kinematics(model, data)
        turns[run] = hinges * np.abs(states[0].qpos[positions[0]] - states[1].qpos[positions[1]])
        ends = zip(states, pair.bodies, pair.sites, strict=True)
        first, second = (np.vstack([data.xpos[bodies], data.site_xpos[sites]]) for data, bodies, sites in ends)
        distances[run] = np.linalg.norm(first - second, axis=1).max()
    measures = (
        Measure("joint_difference_deg", np.degrees(turns.max(initial=0)), 0.0, limits.agreement_deg),
        Measure("position_difference_mm", 1e3 * distances.max(), 0.0, limits.agreement_mm),
    )
    worst = pair.models[1].joint(pair.joints[1, turns.max(axis=0).argmax()]).name if turns.any() else ""
    eased = f"The controls span {100 * strength:g}% of their ranges, since the source diverges with more." * (
        strength < 1
    )
    return Trial(measures, note=f"{pair.note} {eased}".strip(), place=worst)


def _run(model: mujoco.MjModel, data: mujoco.MjData, steps: int, is_source: bool) -> None:
    try:
        step(model, data, steps)
    except EngineError as error:
        if is_source:
            raise _SourceDivergedError from error
        raise


def _pushes(source: mujoco.MjModel, rates: Ints, random: np.random.Generator) -> Floats:
    """What moves a model that has no actuators: forces that overcome friction and give about 1 rad/s² besides."""
    forces = 2 * source.dof_frictionloss[rates] + 1 / source.dof_invweight0[rates]
    return np.asarray(forces * random.uniform(-1, 1, len(rates)) * (source.nu == 0))
