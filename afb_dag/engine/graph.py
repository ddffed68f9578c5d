"""The graph, declared once. A stage's inputs are its function's parameters, read without importing it."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

STAGES_FOLDER = Path(__file__).parents[1] / "stages"
SOURCE_FILES = "source_files"
WHOLE_CATALOG = "library_catalog"
WHOLE_REPORT = "report"
"""The assets that are no stages: an item's source, and the two that cover the whole library."""
FILE_SCOPES = (SOURCE_FILES, "item_files")
LINKED_ASSET = "mjcf_model"
MATED_INPUTS = {
    "socket_scenes": ("sockets", "source_geometry"),
    "socket_meshes": ("sockets", "repaired_mesh"),
    "plug_paths": ("plugs", "mate_paths"),
    "settled_colliders": ("settled", "collider"),
    "socket_colliders": ("sockets", "collider"),
    "socket_models": ("sockets", "mjcf_model"),
}
"""Parameters that hold an asset of other items, by name: their role in `library/mates.py`, and the asset."""
RECORD_GROUPS = {
    "physics": {
        "scene": "source_geometry",
        "meshes": "repaired_mesh",
        "mechanism": "drives",
        "colliders": "collider",
        "masses": "mass_record",
        "materials": "material_record",
    },
}
"""Positional parameters that stand for several assets: the asset behind each field of the parameter's type."""
SETTING_GROUPS = {
    "simulation": ("runtime", "runtimes", "tuning"),
    "task_settings": ("tasks", "gripper", "grippers"),
}
"""Keyword-only parameters that stand for several settings, which are the fields of the parameter's type."""


@dataclass(frozen=True)
class Declaration:
    """The function `afb_dag.stages.NAME.NAME`. A gate also appears in Dagster as an asset check."""

    name: str
    group: str
    gate: bool = False


DECLARATIONS = (
    Declaration("source_geometry", "geometry"),
    Declaration("mtl_layer", "layers"),
    Declaration("repaired_mesh", "geometry"),
    Declaration("mesh_validation", "geometry", gate=True),
    Declaration("mechanism", "physics"),
    Declaration("mass_record", "physics", gate=True),
    Declaration("drives", "physics"),
    Declaration("material_record", "physics"),
    Declaration("task_regions", "physics"),
    Declaration("mate_paths", "physics", gate=True),
    Declaration("collider", "physics"),
    Declaration("collider_validation", "physics", gate=True),
    Declaration("grasps", "behaviour"),
    Declaration("review", "release"),
    Declaration("geo_layer", "layers"),
    Declaration("phy_layer", "layers"),
    Declaration("art_layer", "layers"),
    Declaration("sem_layer", "layers"),
    Declaration("mjcf_model", "layers"),
    Declaration("planning", "layers"),
    Declaration("joint_validation", "behaviour", gate=True),
    Declaration("scenarios", "behaviour", gate=True),
    Declaration("mate_trials", "behaviour", gate=True),
    Declaration("grasp_set", "behaviour"),
    Declaration("physx_trials", "behaviour"),
    Declaration("bullet_trials", "behaviour"),
    Declaration("package", "release", gate=True),
    Declaration("catalog", "release"),
)
ASSETS = tuple(declaration.name for declaration in DECLARATIONS)


@dataclass(frozen=True)
class Stage:
    """A declaration with what its signature says.

    `parameters` are the positional ones, and `settings` are those behind the keyword-only ones. The stage reads only
    the record of each of `records`, and the whole result of each of `results`.
    """

    name: str
    description: str
    parameters: list[str]
    settings: list[str]
    records: list[str]
    results: list[str]

    @property
    def module(self) -> str:
        return f"afb_dag.stages.{self.name}"

    @property
    def upstream(self) -> list[str]:
        return self.results or self.records


def read_stages() -> list[Stage]:
    """The stages in the order of their declarations, which is also the order in which they run."""
    return [_read_stage(name, ASSETS[:position]) for position, name in enumerate(ASSETS)]


def with_upstream(stages: Mapping[str, Stage], assets: Iterable[str]) -> list[str]:
    """The assets and all that they rest on, in running order."""
    needed = set(assets)
    for name in reversed(list(stages)):
        if name in needed:
            needed.update(stages[name].upstream)
    return [name for name in stages if name in needed]


def _read_stage(name: str, earlier: tuple[str, ...]) -> Stage:
    module = ast.parse((STAGES_FOLDER / f"{name}.py").read_bytes())
    function = next(node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == name)
    parameters = [argument.arg for argument in function.args.args]
    inputs = [asset for one in parameters for asset in RECORD_GROUPS.get(one, {one: one}).values()]
    keywords = [argument.arg for argument in function.args.kwonlyargs]
    if unknown := set(inputs) - {*earlier, *FILE_SCOPES, *MATED_INPUTS, "memo", "linked", "results"}:
        raise TypeError(f"stage {name} takes {sorted(unknown)}, which no earlier stage provides")
    return Stage(
        name=name,
        description=" ".join((ast.get_docstring(function) or "").split("\n\n")[0].split()),
        parameters=parameters,
        settings=[setting for keyword in keywords for setting in SETTING_GROUPS.get(keyword, (keyword,))],
        records=[asset for asset in inputs if asset in earlier],
        results=list(earlier) if "results" in parameters else [],
    )
