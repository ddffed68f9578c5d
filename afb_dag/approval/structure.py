"""Claims about an item as a whole. They rest on no geometry, so editing a mesh leaves them approved."""

from collections.abc import Iterator, Sequence

from afb_dag.model.claim_values import AssemblyValues
from afb_dag.model.claims import Claim
from afb_dag.model.joints import Mechanism
from afb_dag.model.plain import to_plain
from afb_dag.model.scene import Scene
from afb_dag.model.settings.runtime import Tuning

ASSEMBLY = "assembly:item"


def assembly_claims(scene: Scene, mechanism: Mechanism) -> Iterator[Claim]:
    """Which bodies and joints there are. Without it, one could be cut from a package together with its approval."""
    if len(scene.bodies) > 1 or mechanism.claims:
        bodies = tuple(body.name for body in scene.bodies)
        joints, motions = (tuple(claim.id for claim in each) for each in (mechanism.claims, mechanism.motion_claims))
        values = AssemblyValues(bodies, joints, mechanism.filtered_pairs, tuple(sorted(motions)))
        summary = f"Bodies: {len(scene.bodies)}. Joints and constraints: {len(mechanism.claims)}."
        yield Claim("assembly", "item", summary, "declared", to_plain(values), "")


def tuning_claims(tuning: Sequence[Tuning]) -> Iterator[Claim]:
    """A hypothesis that adds to a joint makes the MJCF differ from that joint's claim, so it is signed too."""
    for number, hypothesis in enumerate(tuning, 1):
        if hypothesis.changes_joints:
            added = [f"{key} {value:g}" for key, value in hypothesis if key.startswith("added_") and value]
            summary = f"{', '.join(added)} on {', '.join(hypothesis.joints) or 'every joint'}: {hypothesis.reason}"
            yield Claim("tuning", str(number), summary, "hypothesis", to_plain(hypothesis), "")
