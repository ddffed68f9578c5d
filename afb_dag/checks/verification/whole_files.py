"""Writes a package's models again from its claims, and compares the whole of each file with the result.

Nothing here lists what to examine. Whatever a file holds that the writers would not put there is a fault, unless
`usd_content.py` or `xml_content.py` names it as having no physical effect.
"""

from collections.abc import Iterator, Mapping

from afb_dag.approval.seal import RESTORE
from afb_dag.checks.readback.mjcf_check import visual_differences
from afb_dag.checks.readback.quantities import EntryDifference, Table, differences
from afb_dag.checks.verification.claimed import ClaimedItem
from afb_dag.checks.verification.earlier_formats import PackageFiles, as_format
from afb_dag.checks.verification.planning import planning_content, stated_planning_files
from afb_dag.checks.verification.stage import mismatch
from afb_dag.checks.verification.usd_content import usd_content
from afb_dag.checks.verification.xml_content import shown_visuals, xml_content
from afb_dag.formats.model_files import model_files
from afb_dag.formats.usd.write.articulation import write_articulation
from afb_dag.formats.usd.write.colliders import write_colliders
from afb_dag.formats.usd.write.geometry import bodies_layer
from afb_dag.formats.usd.write.layers import layer_bytes, layer_files, new_layer, root_layer
from afb_dag.formats.usd.write.light import LIGHT_LAYER, light_root
from afb_dag.formats.usd.write.masses import write_masses
from afb_dag.formats.usd.write.opinions import Opinions, proposals_file
from afb_dag.formats.usd.write.semantics import write_grasps
from afb_dag.model.claims import Review
from afb_dag.model.exports import mjcf_path
from afb_dag.model.findings import Finding
from afb_dag.model.results import uncached


def file_faults(claimed: ClaimedItem, review: Review, files: Mapping[str, bytes], package_format: int) -> list[Finding]:
    item = claimed.item
    expected = _layers(claimed, review)
    if item.shapes:
        bodies = {shown: body for body, shown in item.names.items()}
        visuals = shown_visuals(files.get(mjcf_path(item.name), b"<mujoco/>"), bodies)
        expected |= model_files(item, claimed.simulation, claimed.grasps, visuals)[1]
    expected = as_format(package_format, expected, claimed)
    expected |= stated_planning_files(item, files)
    if LIGHT_LAYER in files:
        expected |= light_root(item.name, new_layer(item.name))
    # An evidence file may be of any type, and nothing loads it.
    loaded = {name: data for name, data in files.items() if not name.startswith("evidence/")}
    faults = list(_compare(_content(expected, claimed.reach_m), _content(loaded, claimed.reach_m)))
    if faults or not item.shapes:
        return faults
    return [_fault(difference) for difference in visual_differences(item, files, uncached)]


def _layers(claimed: ClaimedItem, review: Review) -> PackageFiles:
    """The layers without their looks and labels. What is not signed is in the proposals."""
    item = claimed.item
    paths = item.paths
    opinions = {owner: Opinions.new(item.name, review) for owner in ("phy", "art", "sem")}
    if item.shapes:
        write_masses(opinions["phy"], paths, item.mass)
        write_colliders(opinions["phy"], paths, item.shapes)
        write_articulation(opinions["art"], paths, item.scene, item.mechanism, item.package_format)
        write_grasps(opinions["sem"], paths, claimed.grasps)
    owned = [each.result(owner).record for owner, each in opinions.items()]
    files = {name: data for layer in owned for name, data in layer.files.items()}
    files |= proposals_file(item.name, owned, bool(review.pending))
    files |= layer_files("geo", bodies_layer(item.name, item.scene, paths))
    files |= layer_files("mtl", new_layer(item.name))
    return files | {f"{item.name}.usda": layer_bytes(root_layer(item.name, files))}


def _content(files: Mapping[str, bytes], reach_m: float) -> dict[str, Table]:
    return usd_content(files, reach_m) | xml_content(files, reach_m) | planning_content(files)


def _compare(expected: Mapping[str, Table], found: Mapping[str, Table]) -> Iterator[Finding]:
    for name in sorted(expected.keys() | found.keys()):
        if name not in found:
            yield mismatch(f"The package lacks {name}, which its claims call for.")
        elif name not in expected:
            yield mismatch(f"No claim covers {name}.")
        else:
            yield from map(_fault, differences(expected[name], found[name], name))


def _fault(difference: EntryDifference) -> Finding:
    message = (
        f"{difference.file} differs from the claims in {difference.label}. "
        f"Claimed: {difference.expected}. Found: {difference.found}."
    )
    return Finding("claim_mismatch", "error", message, RESTORE, difference.expected, difference.found, difference.file)
