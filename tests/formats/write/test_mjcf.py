"""The saved MJCF, loaded and simulated as a user would."""

import math
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from PIL import Image

from afb_dag.formats.mjcf.load import load_spec
from afb_dag.formats.mjcf.write import meshes
from afb_dag.formats.mjcf.write.preview import preview_model
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.frames import rotation_about
from afb_dag.geometry.render.drawing import png
from afb_dag.model.arrays import Mesh
from afb_dag.model.joints import Drive, Latch, Mechanism
from afb_dag.model.look import Surface, Texture
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Body, Part
from afb_dag.model.settings.runtime import Runtime, Tuning
from tests.formats.write.items import block, box, box_body, item_of, jar, joint_between, machine


def simulate(model, seconds, data=None):
    data = data or mujoco.MjData(model)
    mujoco.mj_step(model, data, nstep=round(seconds / model.opt.timestep))
    assert not any(warning.number for warning in data.warning)
    return data


def in_scene(built, scene):
    path = built.folder.parent / "scene.xml"
    path.write_text(f"<mujoco>{scene}</mujoco>")
    return mujoco.MjModel.from_xml_path(str(path))


def on_floor(built, height):
    floor = f'<worldbody><geom type="plane" size="1 1 1" pos="0 0 {height}"/></worldbody>'
    return in_scene(built, f'<include file="{built.item.name}/mjcf/{built.item.name}.xml"/>{floor}')


def hinged(latches=(), fixed=True, **values):
    """A lid that lies in its base, on a hinge about Y."""
    base, lid = box_body("base"), box_body("lid", at=(0.05, 0, 0.01))
    joints = [joint_between("mount", "fixed", None, base)] * fixed
    joints.append(joint_between("hinge", "revolute", base, lid, axis=(0, 1, 0), **values))
    return item_of("hinged", [base, lid], Mechanism(tuple(joints), latches=latches))


def painted(name, colour):
    mesh = convex_mesh(box())
    uvs = np.random.default_rng(0).random((len(mesh.faces), 3, 2), dtype=np.float32)
    part = Part("skin", mesh, uvs=uvs, face_surfaces=np.zeros(len(mesh.faces), dtype=np.int64))
    surface = Surface("paint", maps={"base_colour": Texture("paint.png", uv_scale=(2, 1), uv_offset=(0, 0.25))})
    item = item_of(name, [Body("body", (part,))], surfaces=[surface])
    return replace(item, files={"mjcf/textures/paint.png": png(Image.new("RGB", (4, 4), colour))})


def texel(model, geom, uv=(0.5, 0.5)):
    texture = model.tex(model.mat_texid[model.geom(geom).matid[0], mujoco.mjtTextureRole.mjTEXROLE_RGB])
    width, height = texture.width[0], texture.height[0]
    pixels = model.tex_data[texture.adr[0] :][: width * height * texture.nchannel[0]].reshape(height, width, -1)
    return tuple(pixels[int(uv[1] * height), int(uv[0] * width), :3].tolist())


def test_the_model_brings_no_scene_of_its_own(build):
    model = build(machine()).model()
    assert (model.nlight, model.ncam, model.nkey, model.body_geomnum[0]) == (0, 0, 0, 0)
    assert model.body_mass.sum() == pytest.approx(2.5, rel=1e-5)


def test_items_share_a_scene_by_include_and_keep_their_own_textures(build):
    items = [painted("red", (255, 0, 0)), painted("blue", (0, 0, 255)), jar(), machine()]
    built = [build(item) for item in items]
    model = in_scene(built[0], "".join(f'<include file="{i.name}/mjcf/{i.name}.xml"/>' for i in items))
    assert (texel(model, "red.visual_0"), texel(model, "blue.visual_0")) == ((255, 0, 0), (0, 0, 255))
    assert model.joint("hinge").range == pytest.approx([-0.2, 1.5])


def test_an_item_can_be_attached_twice(build):
    built, scene = build(machine()), mujoco.MjSpec()
    scene.option = mujoco.MjSpec.from_file(str(built.xml)).option
    for prefix in ("a/", "b/"):
        scene.attach(mujoco.MjSpec.from_file(str(built.xml)), prefix=prefix, frame=scene.worldbody.add_frame())
    model = scene.compile()
    assert model.joint("b/hinge").range == pytest.approx([-0.2, 1.5])
    assert (model.nu, model.neq) == (2 * built.model().nu, 2 * built.model().neq)


@pytest.mark.parametrize("heading", [0.0, math.pi / 4])
def test_the_authored_friction_holds_against_a_default_floor(build, heading):
    model = on_floor(build(block()), -0.02)

    def speed_after_a_second(slope):
        model.opt.gravity = 9.81 * np.array([slope * math.cos(heading), slope * math.sin(heading), -1])
        return np.linalg.norm(simulate(model, 1.0).qvel[:2])

    assert speed_after_a_second(0.28) < 1e-3
    assert speed_after_a_second(0.35) == pytest.approx(9.81 * (0.35 - 0.3), rel=0.05)


def test_an_item_far_from_its_origin_lands_where_it_falls(build):
    built = build(block(at=(30.0, 0, 0)))
    model = on_floor(built, -0.12)
    data = mujoco.MjData(model)
    data.qvel[3:] = (0.3, 2.0, 0.5)
    assert built.findings == ()
    assert simulate(model, 2.0, data).body("block").xipos == pytest.approx([30.0, 0, -0.1], abs=0.02)


@pytest.mark.parametrize("mode", ["force", "acceleration"])
def test_a_drive_follows_the_closed_form_without_any_control(build, mode):
    mass = hinged().mass.bodies["lid"].inertial
    inertia = mass.inertia_kg_m2[1, 1] + mass.mass_kg * (mass.centre_m[[0, 2]] ** 2).sum()
    scale = inertia if mode == "force" else 1.0
    drive = Drive(100 * scale, 20 * scale, target=0.5, mode=mode)
    model = build(hinged(drive=drive, limits=(-1.0, 1.0)), runtime=Runtime(timestep_s=1e-4)).model()
    model.opt.gravity = 0
    # Critically damped at 10 rad/s.
    assert simulate(model, 0.2).qpos[0] == pytest.approx(0.5 * (1 - 3 * math.exp(-2)), rel=2e-3)


def test_a_limit_stops_a_falling_lid_and_a_latch_holds_it(build):
    model = build(hinged((Latch("catch", "hinge", 0.1),), limits=(-1.0, 0.5))).model()
    data = simulate(model, 0.5)
    assert data.qpos[0] == pytest.approx(0.1, abs=1e-4)
    data.eq_active[model.eq("hinged.latch.catch").id] = False
    assert simulate(model, 1.0, data).qpos[0] == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("collide", [False, True])
def test_a_lid_touches_its_base_only_where_the_joint_says_so(build, fixed, collide):
    built = build(hinged(fixed=fixed, collide_with_parent=collide))
    assert built.findings == ()
    assert bool(simulate(built.model(), 0.002).ncon) == collide


def test_a_joint_does_not_creep_under_less_than_its_friction(build):
    model = build(hinged(friction=5.0)).model()
    model.opt.gravity = 0
    data = mujoco.MjData(model)
    data.qfrc_applied = 4.0
    assert abs(simulate(model, 0.5, data).qpos[0]) < 1e-3


def test_the_two_ends_of_a_gimbal_do_not_collide(build):
    base, frame, lid = box_body("base"), Body("frame", ()), box_body("lid", at=(0.05, 0, 0.01))
    joints = (
        joint_between("yaw", "revolute", base, frame),
        joint_between("roll", "revolute", frame, lid, axis=(1, 0, 0)),
    )
    built = build(item_of("gimbal", [base, frame, lid], Mechanism(joints)))
    assert built.findings == ()
    assert simulate(built.model(), 0.002).ncon == 0


def test_massless_links_simulate(build):
    data = simulate(build(machine(fixed=True)).model(), 1.0)
    assert np.abs(data.qvel).max() < 5
    assert data.joint("spin").qpos == pytest.approx(-2 * data.joint("hinge").qpos, abs=1e-3)


def test_thin_plates_keep_a_loadable_inertia(build):
    rng, item = np.random.default_rng(1), block()
    for _ in range(15):
        first, second = rng.uniform(1e-5, 1e-3, 2)
        turn = rotation_about(rng.normal(size=3), rng.uniform(0, 3))
        inertial = Inertial(0.5, np.zeros(3), turn @ np.diag([first, second, first + second]) @ turn.T)
        mass = replace(item.mass, bodies={"body": replace(item.mass.bodies["body"], inertial=inertial)})
        assert build(replace(item, mass=mass)).findings == ()


def test_a_flat_single_triangle_and_a_speck_do_not_stop_the_load(build):
    item = block()
    card = Mesh(np.array([[0, 0, 0.03], [0.02, 0, 0.03], [0, 0.02, 0.03]]), np.array([[0, 1, 2]]))
    extras = [
        Part(n, Mesh(card.vertices * s, card.faces), face_surfaces=np.array([i]))
        for i, (n, s) in enumerate([("card", 1), ("speck", 1e-8)])
    ]
    body = replace(item.scene.bodies[0], parts=(*item.scene.bodies[0].parts, *extras))
    built = build(replace(item, scene=replace(item.scene, bodies=(body,), surfaces=(Surface("a"), Surface("b")))))
    assert built.findings == ()
    assert sorted(built.model().mesh_facenum[:2]) == [1, 12]


@pytest.mark.parametrize("most_obj_faces", [100, 1], ids=["obj", "msh"])
def test_uvs_reach_mujoco_with_the_textures_transform(build, monkeypatch, most_obj_faces):
    monkeypatch.setattr(meshes, "MOST_OBJ_FACES", most_obj_faces)
    item = painted("crate", (9, 9, 9))
    built = build(item)
    model, wanted = built.model(), item.scene.bodies[0].parts[0].uvs * [2, 1] + [0, 0.25]
    assert built.findings == ()
    assert model.mesh_texcoord[model.mesh_facetexcoord[:12]] == pytest.approx(wanted * [1, -1] + [0, 1], abs=1e-6)


def test_vertex_colours_show_through_a_palette(build):
    mesh = convex_mesh(box())
    colours = np.repeat(np.random.default_rng(0).integers(0, 2, (12, 1, 4)), 3, axis=1).astype(np.float32)
    model = build(item_of("scan", [Body("body", (Part("skin", mesh, colours=colours),))])).model()
    shown = [texel(model, "scan.visual_0", uv) for uv in model.mesh_texcoord[model.mesh_facetexcoord[:12, 0]]]
    assert np.array_equal(shown, 255 * colours[:, 0, :3])


def test_each_configuration_is_a_model(build):
    folder = build(jar()).folder / "mjcf"
    masses = {path.name: mujoco.MjModel.from_xml_path(str(path)).body("jar").mass[0] for path in folder.glob("*.xml")}
    assert masses == {"jar.xml": 0.5, "jar.weighted.xml": 0.8, "jar.half_full.xml": 0.7}


def test_tuning_changes_the_numerics_of_the_mjcf_and_nothing_else(build):
    tuning = Tuning(
        reason="It chatters.", runtime={"timestep_s": 0.001, "margin_mm": 1}, joints="hinge", added_damping_nm_s_rad=0.5
    )
    plain = build(machine())
    before, layers = plain.model(), plain.results["art_layer"].record
    tuned = build(machine(), tuning=(tuning,))
    after = tuned.model()
    assert tuned.findings == ()
    assert (after.opt.timestep, after.geom("machine.lid.hull_0").margin[0]) == (0.001, 0.001)
    assert (after.dof_damping - before.dof_damping).sum() == pytest.approx(0.5)
    assert np.array_equal(after.body_mass, before.body_mass)
    assert np.array_equal(after.geom_friction, before.geom_friction)
    assert tuned.results["art_layer"].record == layers


def test_loading_under_another_runtime_equals_saving_under_it(build):
    other = Runtime(cone="pyramidal", impratio=1, speculative_contacts=False, friction_combination="min", margin_mm=2)
    swapped = load_spec(build(machine()).results["mjcf_model"].record, other).compile()
    saved = load_spec(build(machine(), runtime=other).results["mjcf_model"].record).compile()
    assert swapped.opt == saved.opt
    assert (saved.opt.enableflags, saved.geom_priority.max(), saved.pair_margin[0]) == (0, 0, 0.002)
    for name in ("geom_priority", "geom_margin", "pair_margin"):
        assert np.array_equal(getattr(swapped, name), getattr(saved, name))


def test_the_preview_stands_the_item_on_a_floor(build):
    model = preview_model(build(block(at=(0, 0, -0.07))).xml)
    assert simulate(model, 0.5).body("block").xipos == pytest.approx([0, 0, -0.07], abs=1e-4)
