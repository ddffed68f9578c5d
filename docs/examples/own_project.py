"""An example of a Dagster project that adds its own asset to an afb library.

Run it with `AFB_LIBRARY=data_catalog dagster dev -f docs/examples/own_project.py`.
"""

import os
from pathlib import Path

import dagster as dg
import mujoco

import afb_dag
from afb_dag.model.mass import MassRecord


@dg.asset(partitions_def=afb_dag.ITEMS, ins={"package": dg.AssetIn(), "mass_record": dg.AssetIn()})
def training_card(package: Path, mass_record: MassRecord) -> dict[str, float]:
    """What a training run needs to know of one item. `package` is its folder, and any other input is a record."""
    model = mujoco.MjModel.from_xml_path(str(package / "mjcf" / f"{package.name}.xml"))
    return {"geoms": float(model.ngeom), "mass_kg": sum(body.inertial.mass_kg for body in mass_record.bodies.values())}


@dg.definitions
def defs() -> dg.Definitions:
    library = afb_dag.library_definitions(os.environ["AFB_LIBRARY"])
    return dg.Definitions.merge(library, dg.Definitions(assets=[training_card]))
