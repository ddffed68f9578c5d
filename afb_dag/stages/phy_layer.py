"""The stage that writes `phy.usda`."""

from collections.abc import Mapping

from afb_dag.formats.usd.write.colliders import write_colliders
from afb_dag.formats.usd.write.masses import write_masses
from afb_dag.formats.usd.write.opinions import Opinions
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.claims import Review
from afb_dag.model.colliders import Collider
from afb_dag.model.exports import OwnedLayer
from afb_dag.model.mass import MassRecord
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import Profile
from afb_dag.physics.materials.assignment import assign_contacts


def phy_layer(
    source_geometry: Scene,
    collider: Mapping[str, Collider],
    mass_record: MassRecord,
    material_record: MaterialRecord,
    review: Review,
    *,
    name: str,
    profile: Profile,
) -> Result[OwnedLayer]:
    """The USD layer of colliders, and of the rigid bodies, masses and contact values that are approved."""
    opinions = Opinions.new(name, review)
    paths = PrimPaths.of(name, source_geometry)
    if has_physics(profile):
        write_masses(opinions, paths, mass_record)
        write_colliders(opinions, paths, assign_contacts(source_geometry, collider, material_record))
    return opinions.result("phy")
