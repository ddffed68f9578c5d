"""Which bodies of one item touch each other, stated pair by pair because each engine has its own implicit rule."""

from itertools import combinations, product

from afb_dag.model.joints import Mechanism
from afb_dag.model.scene import Scene
from afb_dag.physics.articulation.kinematics import static_bodies, welded_groups

Pair = tuple[str, str]


def filtered_pairs(scene: Scene, mechanism: Mechanism) -> list[Pair]:
    """The pairs that never collide: welded together, across a joint or a loop, or named by the source."""
    groups = _groups_with_parts(scene, mechanism)
    pairs = {pair for group in groups.values() for pair in combinations(group, 2)}
    # A joint with several coordinates is a chain through bare frames, which stand for the nearest parts above them.
    nearest: dict[str | None, list[str]] = {None: []}
    nearest |= groups.items()
    for joint in mechanism.joints:
        nearest[joint.child] = groups[joint.child] or nearest[joint.parent]
        if joint.kind != "fixed" and not joint.collide_with_parent:
            pairs.update(product(nearest[joint.parent], groups[joint.child]))
    pairs.update([*mechanism.filtered_pairs, *(loop.bodies for loop in mechanism.loops)])
    solid = {body.name for body in scene.bodies if body.parts}
    return sorted({(min(pair), max(pair)) for pair in pairs if solid.issuperset(pair) and pair[0] != pair[1]})


def jointed_contact_pairs(scene: Scene, mechanism: Mechanism) -> list[Pair]:
    """The pairs that collide although a joint lies between them, and whose parent is not welded to the world."""
    groups = _groups_with_parts(scene, mechanism)
    filtered = set(filtered_pairs(scene, mechanism))
    static = {body.name for body in static_bodies(scene, mechanism)}
    return [
        pair
        for joint in mechanism.joints
        if joint.parent and joint.parent not in static and joint.kind != "fixed" and joint.collide_with_parent
        for pair in product(groups[joint.parent], groups[joint.child])
        if (min(pair), max(pair)) not in filtered
    ]


def _groups_with_parts(scene: Scene, mechanism: Mechanism) -> dict[str, list[str]]:
    """Each body's welded group, without the bare frames, which touch nothing."""
    groups = welded_groups(scene, mechanism)
    return {name: [body.name for body in group if body.parts] for name, group in groups.items()}
