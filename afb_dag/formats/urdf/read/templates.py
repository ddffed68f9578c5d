"""Expands xacro with no ROS. Every file comes through `Files`, and nothing comes from the environment.

xacrodoc and xacro open files, find packages and evaluate Python as they please, so for the time of one expansion
those few functions are replaced. Paths are virtual meanwhile, which keeps this machine's out of the result.
"""

import ast
import errno
import io
import posixpath
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lxml import etree

from afb_dag.formats.limits import check_nodes, read_bytes
from afb_dag.formats.multibody.documents import parse_xml
from afb_dag.formats.urdf.read.paths import folders_up, locate
from afb_dag.formats.urdf.read.values import CALLED, Element, tag
from afb_dag.model.errors import AfbError, InputError
from afb_dag.model.files import Files
from afb_dag.model.packages import ROS_MARK
from afb_dag.model.text import decode

_PACKAGES = "/package:/"
_HERE = "/source:/"
"""The virtual folders of the packages, and of the template itself."""
_MACRO = re.compile(r"\$\{|\$\((arg|eval|env|optenv)\b")
_INTERNAL = re.compile(r"__.*|(gi|cr|ag|f|tb)_(frame|back|globals|locals|builtins|code)")
"""The attributes by which an expression could reach the interpreter."""
_CONVERSIONS = (abs, bool, dict, float, int, len, list, map, max, min, round, str)
_PACKAGE_DEPTH = 4
"""A template lies within this many folders of its package's top."""
_ONE_AT_A_TIME = threading.Lock()


def is_template(robot: Element) -> bool:
    """Expanded files often keep the xacro namespace, and macros inside <gazebo> blocks, which are not read."""
    elements = robot.xpath("*[name() != 'gazebo' and name() != 'ros2_control']/descendant-or-self::*")
    return any(tag(each).startswith("xacro:") or any(map(_MACRO.search, each.attrib.values())) for each in elements)


def expand(path: Path, files: Files, arguments: Mapping[str, str]) -> Element:
    """The <robot> that a template stands for."""
    import xacro
    from xacrodoc import XacroDoc

    template = parse_xml(path)
    # Nothing reads the robot's name, and many templates take it from an argument that is declared only below it.
    template.set("name", "robot")
    with _ONE_AT_A_TIME, _confined(files.relative(path.parent), files), redirect_stderr(io.StringIO()):
        xacro.init_stacks(f"{_HERE}template")
        try:
            document = XacroDoc.from_string(_xml_text(template), subargs=dict(arguments), resolve_packages=False)
        except Exception as error:  # An expression in the template can raise anything.
            raise _explained(error) from error
    robot = etree.fromstring(_as_written(document.dom.toxml()), etree.XMLParser(recover=True, remove_comments=True))
    robot.set(CALLED, "the expanded xacro")
    return robot


@contextmanager
def _confined(folder: str, files: Files) -> Iterator[None]:
    from unittest.mock import patch

    import xacro
    from xacro import substitution_args

    calls = 0

    def open_file(name: str) -> io.StringIO:
        try:
            found = locate(_as_written(name), folder, files, exactly=_is_in_package(folder, files))[0]
        except InputError as error:
            if error.finding.code == "missing_file":
                raise FileNotFoundError(errno.ENOENT, "there is no file", _as_written(name)) from error
            raise
        return io.StringIO(
            decode(read_bytes(found)) if found.suffix in (".yaml", ".yml") else _xml_text(parse_xml(found))
        )

    def counted(call: Callable[..., Any]) -> Callable[..., Any]:
        def count_and_call(*arguments: Any) -> Any:
            nonlocal calls
            calls += 1
            check_nodes(calls)
            return call(*arguments)

        return count_and_call

    lookups: dict[str, Any] = {
        "find": lambda package: _PACKAGES + package,
        "env": _no_variable,
        "optenv": lambda name, default="": default,
    }
    with (
        patch.object(xacro, "open", counted(open_file), create=True),
        patch.object(xacro, "glob", SimpleNamespace(glob=_no_pattern)),
        patch.object(xacro, "eval_extension", _with_virtual_cwd(xacro.eval_extension)),
        patch.object(xacro, "all_includes", []),
        patch.object(xacro, "handle_macro_call", counted(xacro.handle_macro_call)),
        patch.object(xacro, "safe_eval", _screened(xacro.safe_eval)),
        patch.dict(xacro._global_symbols["python"], vars=None),
        patch.object(substitution_args, "eval", _screened(_without_builtins), create=True),
        patch.multiple(substitution_args, **{f"_eval_{name}": lookup for name, lookup in lookups.items()}),
        patch.dict(substitution_args._eval_dict, lookups),
    ):
        yield


def _is_in_package(folder: str, files: Files) -> bool:
    """Many packages have a `common.xacro`, so one that is known by name must not stand in for a missing one."""
    with suppress(InputError):
        return any(files.find(posixpath.join(above, ROS_MARK)) for above in folders_up(folder)[:_PACKAGE_DEPTH])
    return False


def _with_virtual_cwd(substitute: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: _HERE if text == "$(cwd)" else substitute(text)


def _no_pattern(pattern: str) -> list[str]:
    """A file that is added later would match, and the cache key could not know of it."""
    raise ValueError(f"an include names a pattern, {posixpath.basename(pattern)}, and not a file")


def _no_variable(name: str) -> str:
    raise ValueError(f"it reads the environment variable {name}")


def _screened(evaluate: Callable[..., Any]) -> Callable[..., Any]:
    def screen_and_evaluate(expression: str, *context: Any) -> Any:
        for node in ast.walk(ast.parse(expression.strip(), mode="eval")):
            if isinstance(node, ast.Attribute) and _INTERNAL.fullmatch(node.attr):
                raise ValueError(f"an expression reaches for `{node.attr}`")
        return evaluate(expression, *context)

    return screen_and_evaluate


def _without_builtins(expression: str, _: object, names: Any) -> Any:
    """`$(eval ...)` would otherwise have all of Python's built-in functions, `open` among them."""
    return eval(expression, {"__builtins__": {each.__name__: each for each in _CONVERSIONS}}, names)


def _as_written(text: str) -> str:
    """With each virtual path as a URDF would name it."""
    return re.sub(f"(file://)?({_PACKAGES}|{_HERE})/*", lambda found: "package://" * (found[2] == _PACKAGES), text)


def _xml_text(root: Element) -> str:
    return str(etree.tostring(root, encoding="unicode"))


def _explained(error: BaseException) -> AfbError:
    """xacro wraps whatever is raised inside it, our own errors too."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, AfbError):
            return cause
        if isinstance(cause, FileNotFoundError):
            message = f"The xacro file includes {cause.filename}, which was not found."
            remedy = "Copy its package into the library. If an argument sets that path, give it under `xacro_args`."
            return InputError("missing_file", message, remedy)
        cause = getattr(cause, "exc", None)
    text = "a macro or an include calls itself" if isinstance(error, RecursionError) else " ".join(str(error).split())
    remedy = "Correct it. Give any argument that it needs under `xacro_args` in item.yaml."
    return InputError("unexpanded_xacro", f"The xacro file cannot be expanded: {text.rstrip('.')}.", remedy)
