"""Generated URDFs of boxes: a keyboard, a chain, and an arm with a gripper."""


def box(size, at=(0, 0, 0)):
    return f'<visual><origin xyz="{words(at)}"/><geometry><box size="{words(size)}"/></geometry></visual>'


def words(values):
    return " ".join(f"{value:g}" for value in values)


def link(name, *visuals):
    return f'<link name="{name}">{"".join(visuals)}</link>'


def joint(name, kind, parent, child, at, axis, limits, effort=20):
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{words(at)}"/><axis xyz="{words(axis)}"/><dynamics damping="0.01"/>'
        f'<limit lower="{limits[0]}" upper="{limits[1]}" effort="{effort}" velocity="2"/></joint>'
    )


def robot(*elements):
    return f'<robot name="robot">{"".join(elements)}</robot>'


def keyboard_urdf(keys):
    """Keys of 18 mm at a pitch of 18.5, which press down onto a plate."""
    parts = [link("plate", box((0.44, 0.1, 0.01), (0.2, 0.04, -0.005)))]
    for key in range(keys):
        at = (0.0185 * (key // 5), 0.0185 * (key % 5), 0.008)
        parts.append(link(f"key_{key}", box((0.018, 0.018, 0.008))))
        parts.append(joint(f"press_{key}", "prismatic", "plate", f"key_{key}", at, (0, 0, -1), (0, 0.004)))
    return robot(*parts)


def chain_urdf(hinges):
    """Plates that lie alternately above and below their pins, and can fold until they meet the next but one."""
    parts = []
    for index in range(hinges + 1):
        parts.append(link(f"link_{index}", box((0.056, 0.02, 0.006), (0.025, 0, 0.0035 * (-1) ** index))))
        if index:
            ends = f"link_{index - 1}", f"link_{index}"
            parts.append(joint(f"hinge_{index}", "revolute", *ends, (0.05, 0, 0), (0, 0, 1), (-2.8, 2.8)))
    return robot(*parts)


def arm_urdf(shoulder_effort=20):
    """It stands upright, and can bend down onto its own base. One jaw of its gripper is fixed, and the other turns."""
    return robot(
        link("world"),
        link("base", box((0.2, 0.2, 0.04), (0, 0, 0.02))),
        '<joint name="mount" type="fixed"><parent link="world"/><child link="base"/></joint>',
        link("turret", box((0.06, 0.04, 0.1), (0, 0, 0.051))),
        link("upper", box((0.04, 0.03, 0.24), (0, 0.036, 0.1))),
        link("fore", box((0.03, 0.04, 0.2), (0, 0, 0.085))),
        link("palm", box((0.03, 0.08, 0.02), (0, 0, 0.011)), box((0.02, 0.01, 0.07), (0, -0.015, 0.055))),
        link("jaw", box((0.02, 0.01, 0.06), (0, 0, 0.03))),
        joint("pan", "revolute", "base", "turret", (0, 0, 0.04), (0, 0, 1), (-3, 3)),
        joint("shoulder", "revolute", "turret", "upper", (0, 0, 0.08), (0, 1, 0), (-1.5, 1.5), shoulder_effort),
        joint("elbow", "revolute", "upper", "fore", (0, 0, 0.2), (0, 1, 0), (-3.1, 3.1)),
        joint("wrist", "revolute", "fore", "palm", (0, 0, 0.185), (0, 0, 1), (-3, 3), 2),
        joint("grip", "revolute", "palm", "jaw", (0, 0.015, 0.03), (-1, 0, 0), (-0.3, 0.8), 2),
    )
