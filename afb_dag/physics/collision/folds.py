"""Counts the folds of a surface that are too deep for one hull to span."""

import numpy as np

from afb_dag.geometry.topology import Edges, following
from afb_dag.physics.collision.proof.reference import Reference

NORMAL_DECIMALS = 3
"""Edges whose faces agree so well lie along one straight crease, and count once."""


def deep_folds(reference: Reference, depth: float) -> int:
    """The hollow folds, or the ridges if those are fewer, so that it does not matter which way the faces are wound.

    The depth is in the local frame.
    """
    edges = Edges(reference.mesh.faces)
    halves = np.array(edges.twins)[:, edges.opposed]
    normals = reference.normals[halves // 3]
    arms = reference.mesh.vertices[edges.ends[following(halves[::-1])]] - reference.mesh.vertices[edges.starts[halves]]
    rises = np.einsum("snd,snd->sn", normals, arms)
    # The line between the two far corners passes over the edge at about half the lesser rise.
    creases = np.hstack([normals.sum(axis=0), np.abs(normals[0] - normals[1])]).round(NORMAL_DECIMALS)
    return min(len(np.unique(creases[(side * rises > 2 * depth).all(axis=0)], axis=0)) for side in (1, -1))
