"""The item's own default classes.

Under `<include>`, a scene's top-level defaults reach every attribute that a file leaves unstated. So every element
has a class, and the classes state all that has an effect, mostly at MuJoCo's own default.
"""

from xml.etree.ElementTree import Element

from afb_dag.formats.mjcf.naming import Names
from afb_dag.model.markup import add

VISUAL = "visual"
COLLIDER = "collider"
STATED = "collider.stated"
"""A collider whose friction is the item's own, and not a prior."""
MECHANISM = "mechanism"
VISUAL_GROUP = 2
COLLIDER_GROUP = 3
TORSIONAL_FRICTION_M = 0.005
ROLLING_FRICTION_M = 0.0001
_ANY_HULL = 100_000
"""No limit on the vertices of a hull. MuJoCo 3.3 refuses the -1 that says so."""
SOLIMP = (0.9, 0.95, 0.001, 0.5, 2)
_PLACED = {"pos": (0, 0, 0), "quat": (1, 0, 0, 0), "rgba": (0.5, 0.5, 0.5, 1), "fluidshape": "none"}
_UNLIMITED = {"limited": False, "range": (0, 0), "margin": 0, "stiffness": 0, "group": 0}


def add_defaults(root: Element, names: Names, *, stated_friction: bool, jointed: bool) -> None:
    defaults = add(root, "default")
    visual, collider = (add(defaults, "default", class_=names.in_item(role)) for role in (VISUAL, COLLIDER))
    # No mass comes from a mesh, but MuJoCo integrates it all the same, and only as a shell does it take a flat one.
    for style in (visual, collider):
        add(style, "mesh", inertia="shell", scale=(1, 1, 1), maxhullvert=_ANY_HULL)
    add(visual, "geom", group=VISUAL_GROUP, contype=0, conaffinity=0, density=0, **_PLACED)
    add(visual, "material", emission=0, reflectance=0, texrepeat=(1, 1), texuniform=False)
    contact = {"condim": 3, "solimp": SOLIMP, "gap": 0}
    friction = (1, TORSIONAL_FRICTION_M, ROLLING_FRICTION_M)
    # MuJoCo 3.3.0 refuses a mesh whose class has both a density of zero and a class below it.
    solid = {"contype": 1, "conaffinity": 1, "mass": 0, "priority": 0, "solmix": 1, "friction": friction}
    add(collider, "geom", group=COLLIDER_GROUP, **solid, **contact, **_PLACED)
    add(collider, "pair", **contact, solreffriction=(0, 0))
    if stated_friction:
        add(add(collider, "default", class_=names.in_item(STATED)), "geom")
    if jointed:
        _add_mechanism(add(defaults, "default", class_=names.in_item(MECHANISM)))


def _add_mechanism(style: Element) -> None:
    unforced = {"actuatorfrclimited": False, "actuatorfrcrange": (0, 0), "actuatorgravcomp": False}
    solver = {"solimplimit": SOLIMP, "solimpfriction": SOLIMP}
    add(style, "joint", ref=0, springref=0, springdamper=(0, 0), **_UNLIMITED, **unforced, **solver)
    add(style, "equality", active=True, solimp=SOLIMP)
    add(style, "tendon", damping=0, frictionloss=0, **_UNLIMITED)
    # Only a servo's own element has this attribute. The general one after it replaces all else that it sets.
    add(style, "position", inheritrange=0)
    add(
        style,
        "general",
        gear=(1, 0, 0, 0, 0, 0),
        group=0,
        dyntype="none",
        dynprm=(1, 0, 0),
        gaintype="fixed",
        biastype="none",
        gainprm=(1, 0, 0),
        biasprm=(0, 0, 0),
        actearly=False,
        actlimited=False,
        ctrllimited=False,
        ctrlrange=(0, 0),
        forcelimited=False,
        forcerange=(0, 0),
    )
