"""Builds the corpus's Sektion cabinet cold, times CoACD on its meshes, and uses the result in MuJoCo.

python -m benchmarks.cabinet CORPUS CACHE
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np

from afb_dag.engine.outputs import Outputs
from benchmarks.collider_peers import CorpusObject, run_peer, stored_run

CUBE_HALF_M = 0.015


def build(library: Path) -> tuple[dict, float, float]:
    """The item's report, and the CPU and wall seconds of the command with all of its processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    started = time.perf_counter()
    command = [sys.executable, "-m", "afb_dag", "build", str(library), "--jobs", "1", "--json"]
    done = subprocess.run(command, capture_output=True, check=False, env=os.environ | {"OMP_NUM_THREADS": "1"})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads(done.stdout)["items"][0], cpu_s, time.perf_counter() - started


def coacd_seconds(out: Path, cache: Path) -> tuple[int, float]:
    """Each distinct mesh once, welded, at CoACD's defaults."""
    meshes = {body.geometry_checksum: body.source for body in Outputs(out).record("cabinet", "repaired_mesh").values()}
    total = 0.0
    for checksum, mesh in meshes.items():
        name = f"cabinet_{checksum[:12]}"
        run_peer("coacd", CorpusObject(name, False, mesh.vertices, mesh.faces), cache)
        total += stored_run("coacd", name, cache).cpu_s
    return len(meshes), total


def use(mjcf: str) -> None:
    """Fix the carcass, drop a cube into each shut drawer, then open, shut and open everything."""
    spec = mujoco.MjSpec.from_file(mjcf)
    alone = spec.compile()
    data = mujoco.MjData(alone)
    mujoco.mj_kinematics(alone, data)
    spec.delete(next(joint for joint in spec.joints if joint.type == mujoco.mjtJoint.mjJNT_FREE))
    drawers = ("drawer_top", "drawer_bottom")
    for drawer in drawers:
        cube = spec.worldbody.add_body(name=f"cube_{drawer}", pos=data.body(drawer).xipos)
        cube.add_freejoint()
        cube.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[CUBE_HALF_M] * 3)
    model = spec.compile()
    data = mujoco.MjData(model)
    joints = [model.joint(index) for index in range(model.njnt) if model.jnt_limited[index]]
    for share in (0.0, 1.0, 0.0, 1.0):
        _move(model, data, joints, share)
    for joint in joints:
        print(f"{joint.name}: reached {data.joint(joint.id).qpos[0]:.4f} of {max(joint.range, key=abs):.4f}")
    for drawer in drawers:
        offset = data.body(f"cube_{drawer}").xpos - data.body(drawer).xipos
        touched = {
            model.geom_bodyid[geom]
            for pair in data.contact.geom
            for geom in pair
            if model.body(f"cube_{drawer}").id in model.geom_bodyid[pair]
        }
        names = sorted(model.body(body).name for body in touched if body != model.body(f"cube_{drawer}").id)
        print(f"the cube in {drawer} lies {np.round(offset * 1000).tolist()} mm from its centre of mass, on {names}")
    print(f"engine warnings: {data.warning.number.sum()}")


def _move(model: mujoco.MjModel, data: mujoco.MjData, joints: list, share: float) -> None:
    """A critically damped hand, with a time constant of a third of a second, for four seconds."""
    dofs = [joint.dofadr[0] for joint in joints]
    positions = [joint.qposadr[0] for joint in joints]
    targets = np.array([1.05 * share * max(joint.range, key=abs) for joint in joints])
    for _ in range(round(4 / model.opt.timestep)):
        wanted = 9 * (targets - data.qpos[positions]) - 6 * data.qvel[dofs]
        data.qfrc_applied[dofs] = model.dof_M0[dofs] * wanted + model.dof_frictionloss[dofs] * np.sign(wanted)
        mujoco.mj_step(model, data)


def main(corpus: Path, cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder)
        shutil.copytree(corpus / "articulated" / "sektion_cabinet", library / "cabinet", copy_function=shutil.copyfile)
        (library / "cabinet").chmod(0o755)
        (library / "cabinet" / "item.yaml").write_text("source: sektion_cabinet_model/urdf/sektion_cabinet.urdf\n")
        item, cpu_s, wall_s = build(library)
        print(f"cold build: {item['status']}, {cpu_s:.1f} CPU s, {wall_s:.1f} s by the clock", flush=True)
        use(item["mjcf"])
        count, peer_s = coacd_seconds(library / "build", cache)
        print(f"CoACD on {count} distinct meshes: {peer_s:.1f} CPU s, {peer_s / cpu_s:.1f} times the whole build")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
