"""Fingerprints of our own code: a module's covers all that it imports and the versions of the libraries it uses."""

import ast
import os
import platform
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from afb_dag.engine.disk import read_json, stamp, write_json
from afb_dag.engine.graph import Stage, read_stages
from afb_dag.model.digests import digest, sha256

PACKAGE = Path(__file__).parents[1]
_CODEC = "afb_dag.engine.codec"
_DISTRIBUTIONS = {
    "PIL": ("pillow",),
    "igl": ("libigl",),
    "numba": ("numba", "llvmlite"),
    "pxr": ("usd-core",),
    "ruamel": ("ruamel.yaml",),
}
"""The distributions behind an import, where that is more than the one of its name."""


@dataclass(frozen=True)
class Code:
    """The stages by name, and each module's fingerprint. `unsaved_key` is set where they were read afresh."""

    stages: dict[str, Stage]
    modules: dict[str, str]
    unsaved_key: str | None = None

    def save(self, cache_file: Path) -> None:
        if self.unsaved_key:
            stages = [asdict(stage) for stage in self.stages.values()]
            write_json(cache_file, {"key": self.unsaved_key, "stages": stages, "modules": self.modules})

    def of_stage(self, name: str) -> str:
        return self.modules[self.stages[name].module]

    @property
    def of_graph(self) -> str:
        return digest([self.of_stage(name) for name in self.stages])


def load_code(cache_file: Path | None = None) -> Code:
    """Read the code, or `cache_file` while no source file and no installed library has changed."""
    paths = _source_paths()
    environment = sorted({folder for folder in sys.path if folder.endswith("-packages")})
    key = digest(sys.version, [(path, stamp(path)) for path in paths + environment])
    saved = read_json(cache_file) if cache_file else None
    if saved and saved["key"] == key:
        return Code({stage["name"]: Stage(**stage) for stage in saved["stages"]}, saved["modules"])
    return Code({stage.name: stage for stage in read_stages()}, _fingerprints(paths), key)


def _source_paths() -> list[str]:
    paths = []
    for folder, folders, names in os.walk(PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        paths += [os.path.join(folder, name) for name in sorted(names)]
    return paths


def _fingerprints(paths: list[str]) -> dict[str, str]:
    sources = {_module_name(Path(path)): Path(path).read_bytes() for path in paths if path.endswith(".py")}
    data: dict[str, list[str]] = {}
    for path in (Path(path) for path in paths if not path.endswith(".py")):
        data.setdefault(path.relative_to(PACKAGE).parts[0], []).append(sha256(path.read_bytes()))
    imports = {module: _imports(source) for module, source in sources.items()}
    own = {
        module: digest(sha256(source), data.get([*module.split("."), ""][1]), _library_versions(imports[module]))
        for module, source in sources.items()
    }
    edges = {module: (names & sources.keys()) - {"afb_dag"} for module, names in imports.items()}
    machine = [sys.platform, platform.machine(), sys.version_info[:2]]
    return {
        module: digest(machine, [own[name] for name in sorted(_reachable(edges, {module, _CODEC}))])
        for module in sources
    }


def _module_name(path: Path) -> str:
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


@cache
def _imports(source: bytes) -> set[str]:
    """Every name that may be a module. Parsing ends with the last definition that can hold one, to save time."""
    last = max(source.rfind(b"import "), source.rfind(b'"afb_dag.'), 0)
    end = source.find(b"\n\n\n", last)
    try:
        module = ast.parse(source if end < 0 else source[:end])
    except SyntaxError:  # The blank lines were inside a string.
        module = ast.parse(source)
    names: set[str] = set()
    for node in _nodes_of_interest(module, with_strings=b'"afb_dag.' in source):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.update([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.startswith("afb_dag."):
            names.add(node.value)  # A module that is run by its name.
    return names


def _nodes_of_interest(node: ast.AST, with_strings: bool) -> Iterator[ast.AST]:
    """An import is a statement, so expressions are entered only for their strings."""
    for child in ast.iter_child_nodes(node):
        if with_strings or not isinstance(child, ast.expr | ast.alias):
            yield child
            yield from _nodes_of_interest(child, with_strings)


def _reachable(edges: dict[str, set[str]], start: set[str]) -> set[str]:
    seen = set(start)
    frontier = start
    while frontier:
        frontier = set().union(*(edges[module] for module in frontier)) - seen
        seen |= frontier
    return seen


def _library_versions(imports: set[str]) -> list[str]:
    libraries = {name.partition(".")[0] for name in imports} - sys.stdlib_module_names - {"afb_dag", ""}
    return [_version(name) for library in sorted(libraries) for name in _DISTRIBUTIONS.get(library, (library,))]


@cache
def _version(distribution: str) -> str:
    from importlib.metadata import distributions

    return next((f"{distribution} {found.version}" for found in distributions(name=distribution)), "")
