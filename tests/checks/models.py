"""One lidded box in each format, with every value that a planted fault changes."""

from dataclasses import dataclass

import numpy as np

from tests.formats.read.model_files import mjcf, spaced, urdf, usda

BASE, LID = np.array([0.2, 0.2, 0.1]), np.array([0.2, 0.2, 0.02])
HINGE, LID_MIDDLE = np.array([0.0, 0.1, 0.05]), np.array([0.0, -0.1, 0.01])


@dataclass(frozen=True)
class Box:
    """The lid's values. It opens by turning about -X."""

    mass: float = 0.4
    centre: tuple = tuple(LID_MIDDLE)
    moments: tuple = (0.00135, 0.00135, 0.00266)
    limits: tuple = (-1.5, 0.0)
    anchor_shift: tuple = (0.0, 0.0, 0.0)
    collider_shift: tuple = (0.0, 0.0, 0.0)


def write_urdf(folder, box):
    """A URDF joint has one anchor, so moving it takes the lid along."""

    def link(name, size, middle, shift, mass, centre, moments):
        shape = f'<geometry><box size="{spaced(size)}"/></geometry>'
        return f"""<link name="{name}"><visual><origin xyz="{spaced(middle)}"/>{shape}</visual>
        <collision><origin xyz="{spaced(middle + shift)}"/>{shape}</collision>
        <inertial><origin xyz="{spaced(centre)}"/><mass value="{mass}"/>
        <inertia ixx="{moments[0]}" iyy="{moments[1]}" izz="{moments[2]}"/></inertial></link>"""

    return urdf(
        folder,
        link("base", BASE, np.zeros(3), 0, 2, np.zeros(3), (0.0083, 0.0083, 0.0133))
        + link("lid", LID, LID_MIDDLE, box.collider_shift, box.mass, box.centre, box.moments)
        + f"""<joint name="hinge" type="revolute"><parent link="base"/><child link="lid"/>
        <origin xyz="{spaced(HINGE + box.anchor_shift)}"/>
        <limit lower="{box.limits[0]}" upper="{box.limits[1]}"/></joint>""",
    )


def write_mjcf(folder, box):
    def geoms(size, middle, shift):
        shape = f'type="box" size="{spaced(size / 2)}"'
        return f"""<geom {shape} pos="{spaced(middle)}" contype="0" conaffinity="0" group="2"/>
        <geom {shape} pos="{spaced(middle + shift)}" group="3"/>"""

    world = f"""<body name="base"><freejoint/>{geoms(BASE, np.zeros(3), 0)}
    <inertial pos="0 0 0" mass="2" diaginertia="0.0083 0.0083 0.0133"/>
    <body name="lid" pos="{spaced(HINGE)}">{geoms(LID, LID_MIDDLE, box.collider_shift)}
    <joint name="hinge" axis="1 0 0" pos="{spaced(box.anchor_shift)}" range="{spaced(box.limits)}"/>
    <inertial pos="{spaced(box.centre)}" mass="{box.mass}" diaginertia="{spaced(box.moments)}"/></body></body>"""
    return mjcf(folder, world, '<compiler angle="radian"/>')


def write_usd(folder, box, unit=1.0):
    def triple(values, power=1):
        return str(tuple((np.array(values) / unit**power).tolist()))

    def cube(name, size, middle, metadata="", extra=""):
        return f"""def Cube "{name}" {metadata} {{
        double size = 1
        {extra}
        double3 xformOp:translate = {triple(middle)}
        double3 xformOp:scale = {triple(size)}
        token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]
        }}"""

    def body(name, at, size, middle, shift, mass, centre, moments):
        return f"""def Xform "{name}" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]) {{
        double3 xformOp:translate = {triple(at)}
        token[] xformOpOrder = ["xformOp:translate"]
        float physics:mass = {mass}
        point3f physics:centerOfMass = {triple(centre)}
        float3 physics:diagonalInertia = {triple(moments, 2)}
        quatf physics:principalAxes = (1, 0, 0, 0)
        {cube("visual", size, middle)}
        {cube("collider", size, middle + shift, '(apiSchemas = ["PhysicsCollisionAPI"])', 'token purpose = "guide"')}
        }}
        """

    text = body("base", np.zeros(3), BASE, np.zeros(3), 0, 2, np.zeros(3), (0.0083, 0.0083, 0.0133))
    text += body("lid", HINGE, LID, LID_MIDDLE, box.collider_shift, box.mass, box.centre, box.moments)
    text += f"""def PhysicsRevoluteJoint "hinge" {{
    rel physics:body0 = </base>
    rel physics:body1 = </lid>
    point3f physics:localPos0 = {triple(HINGE + box.anchor_shift)}
    float physics:lowerLimit = {np.degrees(box.limits[0])}
    float physics:upperLimit = {np.degrees(box.limits[1])}
    }}"""
    return usda(folder, text, header=f'#usda 1.0\n(\nmetersPerUnit = {unit}\nupAxis = "Z"\n)\n')


def write_usd_in_centimetres(folder, box):
    return write_usd(folder, box, 0.01)


WRITERS = [write_urdf, write_mjcf, write_usd, write_usd_in_centimetres]
