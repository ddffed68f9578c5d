"""Chains of mimic joints, for engines in which a leader may not be a follower itself."""

from collections.abc import Mapping
from dataclasses import replace

from afb_dag.model.joints import Drive, Joint, Mechanism, Mimic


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


def with_tendons_on_leaders(mechanism: Mechanism) -> Mechanism:
    """The same forces, where a driven tendon whose joints all follow one leader is that leader's drive instead.

    Most grippers in MJCF are built so. A leader that has a drive already keeps it, and the tendon stays.
    """
    joints = {joint.name: joint for joint in mechanism.joints}
    lines = {joint.name: joint.mimic or Mimic(joint.name) for joint in with_direct_mimics(mechanism).joints}
    tendons = []
    for tendon in mechanism.tendons:
        terms = [(lines[name], weight) for name, weight in tendon.joints]
        leader = joints[terms[0][0].joint]
        rate = sum(weight * line.multiplier for line, weight in terms)
        drive = tendon.drive
        if (
            drive
            and drive.mode == "force"
            and rate
            and not leader.drive
            and all(t.joint == leader.name for t, _ in terms)
        ):
            start = sum(weight * line.offset for line, weight in terms)
            most = drive.max_force and abs(rate) * drive.max_force
            gains = (rate**2 * drive.stiffness, rate**2 * drive.damping)
            own = Drive(*gains, (drive.target - start) / rate, drive.target_velocity / rate, most)
            joints[leader.name] = replace(leader, drive=own)
        else:
            tendons.append(tendon)
    return replace(mechanism, joints=tuple(joints.values()), tendons=tuple(tendons))
