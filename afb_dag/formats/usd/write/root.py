"""The root layer: the stack of sublayers, and the metadata by which asset libraries find an item."""

from collections.abc import Mapping

import numpy as np
from pxr import Gf

from afb_dag.formats.usd.write.layers import layer_bytes, root_layer
from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import extent
from afb_dag.model.claims import Review
from afb_dag.model.mass import MassRecord
from afb_dag.model.scene import Scene
from afb_dag.model.settings.about import About

_IDENTITY = ("asset_name", "asset_type", "source_file", "usd_date_generated")
"""Robotics-Prop 3 looks for these at the top level, and later versions inside the dictionary."""
ROOT_METADATA = frozenset({"afb", "SimReady_Metadata", *_IDENTITY})
"""The keys of the root layer's custom data."""


def simready_metadata(
    item: str, source_name: str, about: About, scene: Scene, mass: MassRecord, review: Review
) -> dict[str, object]:
    """The fields of SimReady's provenance record that are known. A mass is stated only once it is approved."""
    points = [transform_points(b.item_from_body, part.mesh.vertices) for b in scene.bodies for part in b.parts]
    approved = bool(mass.bodies) and all(body.claim.id in review.accepted for body in mass.bodies.values())
    fields = {
        "asset_name": item,
        "asset_type": "prop",
        "source_file": source_name,
        "usd_date_generated": about.date.isoformat() if about.date else "undated",
        "author": about.author,
        "asset_license": about.licence,
        "category": about.category,
        "qcode": about.wikidata,
        "asset_extents": Gf.Vec3f(*extent(np.vstack(points)).tolist()),
        "rigid_body_count": len(scene.bodies) if mass.bodies else 0,
        "mass": float(sum(body.inertial.mass_kg for body in mass.bodies.values())) if approved else None,
    }
    return {key: value for key, value in fields.items() if value is not None}


def root_file(item: str, files: Mapping[str, bytes], status: str, simready: Mapping[str, object]) -> dict[str, bytes]:
    layer = root_layer(item, files)
    identity = {key: simready[key] for key in _IDENTITY}
    layer.customLayerData = {"afb": {"status": status}, "SimReady_Metadata": dict(simready), **identity}
    return {f"{item}.usda": layer_bytes(layer)}
