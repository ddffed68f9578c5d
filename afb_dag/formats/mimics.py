"""Chains of mimic joints, for engines in which a leader may not be a follower itself."""

from collections.abc import Mapping
from dataclasses import replace

from afb_dag.model.joints import Joint, Mechanism, Mimic


def mimic_chain(joints: Mapping[str, Joint], joint: Joint) -> list[Joint]:
    """The joint, its leader, and so on up. A chain that is broken or circular ends there; the contract reports it."""
    chain = [joint]
    while (mimic := chain[-1].mimic) and mimic.joint in joints and joints[mimic.joint] not in chain:
        chain.append(joints[mimic.joint])
    return chain


def with_direct_mimics(mechanism: Mechanism) -> Mechanism:
    """The same motion, with every follower tied to the joint at the top of its chain."""
    joints = {joint.name: joint for joint in mechanism.joints}

    def direct(joint: Joint) -> Joint:
        line = Mimic(joint.name)
        for mimic in filter(None, (member.mimic for member in mimic_chain(joints, joint)[:-1])):
            line = Mimic(mimic.joint, line.multiplier * mimic.multiplier, line.multiplier * mimic.offset + line.offset)
        return joint if line.joint == joint.name else replace(joint, mimic=line)

    return replace(mechanism, joints=tuple(map(direct, mechanism.joints)))
