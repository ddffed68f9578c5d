"""Load each package's USD in Newton, compare it with the manifest, and step it.

judges.py runs this in Newton's environment, as `judges_newton.py PACKAGE... REPORT.json`.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import newton
import numpy as np

STEPS = 1000
"""Newton's constraints are soft, so the joints get the time to reach their limits and settle."""
TIMESTEP_S = 0.002
PUSH_M_S2 = 0.02
CONSTRAINT_SLACK = 0.005
"""In radians or metres."""
Comparison = tuple[str, str, object, object]


def bodies(builder: newton.ModelBuilder, paths: dict[str, int], manifest: dict) -> Iterator[Comparison]:
    for name, body in manifest["bodies"].items():
        index = paths[body["prim"]]
        mass = body["mass"]
        yield "mass", name, builder.body_mass[index], mass["mass_kg"]
        yield "centre", name, np.array(builder.body_com[index]), mass["centre_m"]
        yield "inertia", name, np.reshape(builder.body_inertia[index], (3, 3)), mass["inertia_kg_m2"]
        if len(body.get("contacts", [])) == 1:
            (contact,) = body["contacts"]
            solid = [s for s in builder.body_shapes[index] if builder.shape_flags[s] & newton.ShapeFlags.COLLIDE_SHAPES]
            yield "shapes", name, len(solid), sum(body["collider"]["shapes"].values())
            yield "friction", name, [builder.shape_material_mu[shape] for shape in solid], contact["dynamic_friction"]


def joints(builder: newton.ModelBuilder, paths: dict[str, int], manifest: dict) -> Iterator[Comparison]:
    indices = {path.rpartition("/")[2]: index for path, index in paths.items() if "/Joints/" in path}
    for joint in manifest["constraints"]["articulation"]["joints"]:
        if joint["kind"] == "fixed":
            continue
        name = joint["name"]
        dof = builder.joint_qd_start[indices[joint["name"]]]
        if joint["limits"]:
            yield "limits", name, [builder.joint_limit_lower[dof], builder.joint_limit_upper[dof]], joint["limits"]
        for passive in ("friction", "damping", "armature"):
            yield f"joint {passive}", name, getattr(builder, f"joint_{passive}")[dof], joint[passive]
        if joint["max_effort"]:
            effort = min(joint["max_effort"], (joint["drive"] or {}).get("max_force") or np.inf)
            yield "effort", name, builder.joint_effort_limit[dof], effort
        if drive := joint["drive"]:
            yield "stiffness", name, builder.joint_target_ke[dof], drive["stiffness"]
            yield "drive damping", name, builder.joint_target_kd[dof], drive["damping"]


def motion(builder: newton.ModelBuilder, paths: dict[str, int], manifest: dict) -> Iterator[Comparison]:
    """Push every joint for a moment. Followers must follow, and what is latched must hold."""
    articulation = manifest["constraints"]["articulation"]
    moving = [joint for joint in articulation["joints"] if joint["kind"] != "fixed"]
    indices = {path.rpartition("/")[2]: index for path, index in paths.items() if "/Joints/" in path}
    model = builder.finalize()
    solver = newton.solvers.SolverMuJoCo(model, use_mujoco_cpu=True)
    states = [model.state(), model.state()]
    control = model.control()
    newton.eval_fk(model, model.joint_q, model.joint_qd, states[0])
    loads = np.zeros(model.joint_dof_count, dtype=np.float32)
    for joint in moving:
        loads[builder.joint_qd_start[indices[joint["name"]]]] = (
            PUSH_M_S2 * manifest["bodies"][joint["child"]]["mass"]["mass_kg"]
        )
    control.joint_f.assign(loads)
    for _ in range(STEPS):
        solver.step(*states, control, None, TIMESTEP_S)
        states.reverse()
    coordinates = states[0].joint_q.numpy()
    yield "steps", "the state", np.isfinite(coordinates).mean(), 1.0
    q = {joint["name"]: coordinates[builder.joint_q_start[indices[joint["name"]]]] for joint in moving}
    held = [(latch["joint"], latch["position"]) for latch in articulation["latches"] if latch["engaged"]]
    for joint in moving:
        if mimic := joint["mimic"]:
            held.append((joint["name"], mimic["multiplier"] * q[mimic["joint"]] + mimic["offset"]))
    for name, wanted in held:
        yield "constraint", name, q[name] if abs(q[name] - wanted) > CONSTRAINT_SLACK else wanted, wanted


def differences(package: Path) -> list[tuple[str, str, str]]:
    manifest = json.loads((package / "evidence/physics-articulation.json").read_text())
    builder = newton.ModelBuilder()
    loaded = builder.add_usd(str(package / f"{package.name}.usda"))
    comparisons = [
        *bodies(builder, loaded["path_body_map"], manifest),
        *joints(builder, loaded["path_joint_map"], manifest),
        *motion(builder, loaded["path_joint_map"], manifest),
    ]
    return [
        (package.name, rule, f"{name}: Newton has {found}, the manifest {expected}")
        for rule, name, found, expected in comparisons
        if not np.allclose(found, expected, rtol=0, atol=1e-4 * np.abs(expected).max() + 1e-12)
    ]


if __name__ == "__main__":
    *packages, report = map(Path, sys.argv[1:])
    report.write_text(json.dumps([difference for package in packages for difference in differences(package)]))
