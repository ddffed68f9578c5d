"""Some robots keep a link's mass in a bare frame that is welded to it, because KDL refuses one on the root."""

from dataclasses import replace

from afb_dag.model.scene import Scene
from afb_dag.physics.articulation.kinematics import inverse, welded_groups
from afb_dag.physics.mass.inertia import combine, transform_inertial
from afb_dag.physics.mass.source_values import TOKEN_SHARE


def with_frame_masses(scene: Scene) -> Scene:
    """Each such mass goes to a welded body that has a surface, unless it is only a token beside that one's."""
    frames = [body for body in scene.bodies if not body.parts and body.inertial and body.inertial.mass_kg > 0]
    if not frames:
        return scene
    groups = welded_groups(scene, scene.mechanism)
    parents = {joint.child: joint.parent for joint in scene.mechanism.joints}
    total_kg = sum(body.inertial.mass_kg for body in scene.bodies if body.inertial)
    bodies = {body.name: body for body in scene.bodies}
    for frame in frames:
        hosts = sorted(
            (b.name for b in groups[frame.name] if b.parts), key=lambda name: name != parents.get(frame.name)
        )
        if not hosts or not frame.inertial:
            continue
        host = bodies[hosts[0]]
        if frame.inertial.mass_kg > TOKEN_SHARE * (host.inertial.mass_kg if host.inertial else total_kg):
            added = transform_inertial(inverse(host.item_from_body) @ frame.item_from_body, frame.inertial)
            if not host.inertial or host.inertial.inertia_kg_m2.any():
                whole = combine([host.inertial, added]) if host.inertial else added
            else:
                whole = replace(host.inertial, mass_kg=host.inertial.mass_kg + added.mass_kg)
            bodies[host.name] = replace(host, inertial=whole)
            bodies[frame.name] = replace(frame, inertial=None)
    return replace(scene, bodies=tuple(bodies.values()))
