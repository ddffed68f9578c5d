"""`afb view`."""

import os
import sys
from typing import Annotated

import typer

from afb_dag.cli.options import Library, Out
from afb_dag.model.errors import UsageError


def view(
    library: Library,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The item.")],
    out: Out = None,
    configuration: Annotated[str | None, typer.Option(help="Show the item with these contents.")] = None,
) -> None:
    """Bring an item up to date, and open it on a floor in MuJoCo's viewer."""
    # Without a display the viewer ends the process from native code.
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        remedy = "Run it on a desktop, or use `afb report`, whose pages show each item in a browser."
        raise UsageError("no_display", "MuJoCo's viewer needs a display, and there is none.", remedy)

    import mujoco.viewer

    from afb_dag.api import refresh
    from afb_dag.engine.outputs import Outputs
    from afb_dag.engine.plan import Plan
    from afb_dag.formats.mjcf.write.preview import preview_model
    from afb_dag.model.exports import mjcf_path
    from afb_dag.model.names import suggestion

    name = Plan(library, out).item(name).name
    outputs = Outputs(refresh(library, out, only=[name]).out)
    folder = outputs.package_dir(name)
    known = outputs.record(name, "mass_record").configurations
    if configuration is not None and configuration not in known:
        remedy = suggestion(configuration, known) if known else "Declare it under `configurations` in item.yaml."
        raise UsageError("unknown_configuration", f"`{name}` has no configuration `{configuration}`.", remedy)
    if not (path := folder / mjcf_path(name, configuration)).exists():
        raise UsageError("no_mjcf", f"`{name}` is an appearance mesh, so it has no MuJoCo model.", "Use `afb report`.")
    model = preview_model(path)
    typer.echo("The keys 2 and 3 show or hide the visual surface and the colliders. Grasps are site group 4.")
    mujoco.viewer.launch(model)
