"""Flattens a file's node hierarchy into parts, within the limits on its size."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from afb_dag.formats.conversion import transform_part
from afb_dag.formats.limits import check_depth, check_nodes, check_triangles
from afb_dag.model.arrays import Floats
from afb_dag.model.scene import Part

Node = TypeVar("Node")


def walk(
    roots: Iterable[tuple[Node, Floats]], children: Callable[[Node], Iterable[tuple[Node, Floats]]]
) -> Iterator[tuple[Node, Floats]]:
    """Every instance of every node, depth first, with its transform to the root. Each comes with its local one."""
    pending = [(node, local, 1) for node, local in roots][::-1]
    visited = 0
    while pending:
        node, root_from_node, depth = pending.pop()
        visited += 1
        check_depth(depth)
        check_nodes(visited + len(pending))
        yield node, root_from_node
        pending += [(child, root_from_node @ local, depth + 1) for child, local in children(node)][::-1]


def place(instances: Iterable[tuple[str, Part, Floats]]) -> list[Part]:
    """Named copies of parts, each under its transform. None is made until all of them are known to fit.

    One that is scaled to a line or a point is how animators hide a node, and is left out.
    """
    accepted: list[tuple[str, Part, Floats]] = []
    triangles = 0
    for name, part, matrix in instances:
        triangles += len(part.mesh.faces)
        check_triangles(triangles)
        check_nodes(len(accepted))
        if not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix[:3, :3]) > 1:
            accepted.append((name, part, matrix))
    with np.errstate(invalid="ignore", over="ignore"):
        return [replace(transform_part(matrix, part), name=name) for name, part, matrix in accepted]
