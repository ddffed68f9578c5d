"""A runtime's settings in the XML, so that loading the file gives the conditions under which it was tested."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from afb_dag.model.fittings import Fitting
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
_OPTION_KEYS = {"timestep_s": "timestep", "friction_combination": "fricmix", "speculative_contacts": "speculative"}
"""Where MuJoCo's name is not the runtime's."""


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
        option.attrib = {key: text for key, text in option.items() if key not in options}
        set_attributes(option, **{key: value for key, value in options.items() if value != _MUJOCO_DEFAULTS[key]})
        _set_flags(option, {"speculative": "enable" if runtime.speculative_contacts else None})
    contact = {
        "solref": (runtime.contact_time_constant_s, runtime.contact_damping_ratio),
        "margin": runtime.margin_mm / 1000,
    }
    for element in (*root.findall("default/default/geom[@priority]"), *root.findall("default/default/pair")):
        set_attributes(element, **contact)
    # The geom of the higher priority also imposes its `condim`, which with 3 would take the torsion from a pad.
    for stated in root.findall("default/default/default/geom"):
        set_attributes(stated, priority=int(own_friction), condim=4 if own_friction else 3)


def add_source_options(option: Element, fittings: Sequence[Fitting], runtime: Runtime) -> None:
    for fitting in fittings:
        option.attrib |= _unchosen(fitting, runtime)
        for flags in fitting.children:
            _set_flags(option, _unchosen(flags, runtime))


def with_source_options(runtime: Runtime, fittings: Sequence[Fitting]) -> Runtime:
    """The runtime that a model with these options has. Its friction rule stays, since the geoms' priorities hold it."""
    stated = {
        key: text for one in fittings for part in (one, *one.children) for key, text in _unchosen(part, runtime).items()
    }
    changes: dict[str, object] = {}
    for key, own in runtime:
        if (text := stated.get(_OPTION_KEYS.get(key, key))) is not None and key != "friction_combination":
            changes[key] = text == "enable" if isinstance(own, bool) else type(own)(text.lower())
    return runtime.model_copy(update=changes)


def _unchosen(fitting: Fitting, runtime: Runtime) -> dict[str, str]:
    """A setting that the runtime changes wins over the source's."""
    usual = Runtime()
    chosen = {_OPTION_KEYS.get(key, key) for key, value in runtime if value != getattr(usual, key)}
    return {key: text for key, text in fitting.attributes.items() if key not in chosen}


def _set_flags(option: Element, flags: Mapping[str, str | None]) -> None:
    """An option has one element for all its flags. A flag of None is taken out."""
    merged = {**{key: text for flag in option for key, text in flag.items()}, **flags}
    option[:] = []
    if any(merged.values()):
        add(option, "flag", **merged)
