"""Poses as URDF states them."""

from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.markup import add


def add_origin(element: Element, pose: Floats) -> None:
    """Roll is taken after the yaw is removed, so that their errors cancel at a pitch of a quarter turn."""
    yaw = np.arctan2(pose[1, 0], pose[0, 0])
    forward, left = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]]) @ pose[:2, :3]
    roll = np.arctan2(-left[2], left[1])
    pitch = np.arctan2(-pose[2, 0], forward[0])
    add(element, "origin", xyz=pose[:3, 3], rpy=(roll, pitch, yaw))
