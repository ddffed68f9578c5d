"""A runtime's settings in the XML, so that loading the file gives the conditions under which it was tested."""

from xml.etree.ElementTree import Element

from afb_dag.model.markup import add, set_attributes
from afb_dag.model.settings.runtime import Runtime

_KEYWORDS = {"euler": "Euler", "rk4": "RK4", "newton": "Newton", "cg": "CG", "pgs": "PGS"}
_MUJOCO_DEFAULTS = {
    "timestep": 0.002,
    "integrator": "Euler",
    "solver": "Newton",
    "iterations": 100,
    "cone": "pyramidal",
    "impratio": 1.0,
    "noslip_iterations": 0,
    "fricmix": "max",
}


def set_runtime(root: Element, runtime: Runtime) -> None:
    """Replace what an earlier call set. Options at MuJoCo's default are left to the scene that includes the file."""
    own_friction = runtime.friction_combination == "item"
    options = {
        "timestep": runtime.timestep_s,
        "integrator": _KEYWORDS.get(runtime.integrator, runtime.integrator),
        "solver": _KEYWORDS[runtime.solver],
        "iterations": runtime.iterations,
        "cone": runtime.cone,
        "impratio": runtime.impratio,
        "noslip_iterations": runtime.noslip_iterations,
        "fricmix": "max" if own_friction else runtime.friction_combination,
    }
    for option in root.findall("option"):
        option.attrib.clear()
        option[:] = []
        set_attributes(option, **{key: value for key, value in options.items() if value != _MUJOCO_DEFAULTS[key]})
        if runtime.speculative_contacts:
            add(option, "flag", speculative="enable")
    contact = {
        "solref": (runtime.contact_time_constant_s, runtime.contact_damping_ratio),
        "margin": runtime.margin_mm / 1000,
    }
    for element in (*root.findall("default/default/geom[@priority]"), *root.findall("default/default/pair")):
        set_attributes(element, **contact)
    # The geom of the higher priority also imposes its `condim`, which with 3 would take the torsion from a pad.
    for stated in root.findall("default/default/default/geom"):
        set_attributes(stated, priority=int(own_friction), condim=4 if own_friction else 3)
