"""The colliders that FilteredPairsAPI, collision groups or an articulation without self-collision keep apart."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pxr import Sdf, Usd, UsdPhysics

from afb_dag.formats.multibody.findings import not_represented
from afb_dag.formats.usd.read.bodies import Owner, Owners, targets
from afb_dag.formats.usd.read.prims import PlacedPrim, Survey, authored
from afb_dag.model.findings import Finding

_SELF_COLLISION = ("physxArticulation:enabledSelfCollisions", "newton:selfCollisionEnabled")
Paths = set[Sdf.Path]


class Filters:
    """A stage filters colliders, and the records filter whole bodies."""

    def __init__(self, stage: Usd.Stage, survey: Survey, owners: Owners) -> None:
        self._survey = survey
        self._owners = owners
        self._holders = _holders(owners.bodies)
        self._pairs = {frozenset(ends) for sides in self._stated(stage) for ends in itertools.product(*sides)}

    def unlike_groups(self) -> dict[Owner, list[list[PlacedPrim]]]:
        """For each body whose colliders are not all filtered alike, the groups that differ from its main one."""
        partners = defaultdict(set)
        for ends in self._pairs:
            for one, other in itertools.permutations(ends, 2):
                if self._holders[one] is not self._holders[other]:
                    partners[one].add(other)
        unlike = {}
        for owner in self._owners.bodies if partners else ():
            groups = defaultdict(list)
            for shape in (shape for shape in owner.shapes if shape.collides):
                groups[frozenset(partners[shape.prim.GetPath()])].append(shape)
            if len(groups) > 1:
                main = min(groups, key=lambda apart: (-len(groups[apart]), len(apart)))
                unlike[owner] = [group for apart, group in groups.items() if apart != main]
        return unlike

    def body_pairs(self, bodies: Sequence[Owner], findings: list[Finding]) -> set[tuple[str, str]]:
        """A filter that covers only some of the colliders of two of these bodies is not widened to the rest."""
        holders = _holders(bodies)
        counts = Counter(holder.name for holder in holders.values())
        covered = Counter(tuple(sorted(holders[end].name for end in ends)) for ends in self._pairs if len(ends) == 2)
        pairs = {(min(pair), max(pair)) for pair in self._without_self_collision(bodies)}
        for (one, other), count in sorted(covered.items()):
            if count == counts[one] * counts[other]:
                pairs.add((one, other))
            elif one != other:
                what = "a contact filter on only some of two bodies' colliders, so the bodies collide"
                remedy = "Make the filtered collider a body of its own, on a fixed joint."
                findings.append(not_represented(what, f"{one} and {other}", remedy))
        return pairs

    def _stated(self, stage: Usd.Stage) -> Iterator[tuple[Paths, Paths]]:
        groups = []
        for path, placed in self._survey.by_path.items():
            for other in targets(placed.prim, "physics:filteredPairs"):
                yield self._colliders_below(path), self._colliders_below(other)
            if placed.prim.IsA(UsdPhysics.CollisionGroup):
                groups.append(UsdPhysics.CollisionGroup(placed.prim))
        if groups:
            table = UsdPhysics.CollisionGroup.ComputeCollisionGroupTable(stage)
            for first, second in itertools.combinations_with_replacement(groups, 2):
                if not table.IsCollisionEnabled(first.GetPath(), second.GetPath()):
                    yield self._members(first), self._members(second)

    def _without_self_collision(self, bodies: Sequence[Owner]) -> Iterator[tuple[str, str]]:
        for path, placed in self._survey.by_path.items():
            if authored(placed.prim, *_SELF_COLLISION) == 0:
                top = path if placed.body is None and not placed.prim.IsA(UsdPhysics.Joint) else path.GetPrefixes()[0]
                if top not in self._survey.by_path or self._survey.by_path[top].body is None:
                    within = (b.name for b in bodies if any(s.prim.GetPath().HasPrefix(top) for s in b.shapes))
                    yield from itertools.combinations(within, 2)

    def _colliders_below(self, path: Sdf.Path) -> Paths:
        """Those of a body's prim are its own, and not those of bodies that are nested in it."""
        owner = self._owners.of(path)
        return {own for own, body in self._holders.items() if own.HasPrefix(path) and owner in (None, body)}

    def _members(self, group: UsdPhysics.CollisionGroup) -> Paths:
        query = group.GetCollidersCollectionAPI().ComputeMembershipQuery()
        return {path for path in self._holders if query.IsPathIncluded(path)}


def _holders(bodies: Sequence[Owner]) -> dict[Sdf.Path, Owner]:
    """The body of each collider."""
    return {shape.prim.GetPath(): body for body in bodies for shape in body.shapes if shape.collides}
