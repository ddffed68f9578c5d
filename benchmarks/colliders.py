"""`decompose` against CoACD at equal contact error, and how its time grows with the tolerance and the triangles.

    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python -m benchmarks.colliders CORPUS CACHE [--stored-only] [--parts ...]

Each peer runs at its defaults. We take the coarsest tolerance at which our contact error is no larger than the peer's.
CoACD needs about half an hour of CPU time. Its results are kept in CACHE, so a run can be stopped and resumed.
"""

import argparse
import resource
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

import manifold3d
import numpy as np

from afb_dag.model.arrays import Mesh
from afb_dag.model.errors import CheckError
from afb_dag.physics.collision.decompose import decompose
from afb_dag.physics.collision.requests import DEFAULT_TOLERANCE
from benchmarks.collider_contact import Approaches
from benchmarks.collider_peers import PEERS, CorpusObject, Run, corpus_objects, run_peer, stored_run

FIRST_TOLERANCE = 14.0
"""In the peer's contact errors. Ours is about a fifth of the tolerance, so the search starts well above a match."""
STEPS = (0.75, 0.95)
"""Each tolerance is between these shares of the last, and nearer to it as the errors come near."""
FINEST = 0.002
"""An object that is not matched at this share of its size is reported, and counts with that tolerance's figures."""
SLOW_PEER_S = 3.0
FINE = 0.005
FAR_TOO_FINE = 2e-5
MANY_TRIANGLES = 3000
"""A mesh with fewer may be met at any tolerance by hulls that follow its faces, so its search runs to the end."""
EVERY = 3
"""The fine tolerance is tried on one object in so many."""


@dataclass(frozen=True)
class Match:
    item: CorpusObject
    tolerance: float
    theirs: Run
    ours: Run
    is_as_true: bool

    @property
    def speed(self) -> float:
        return self.theirs.cpu_s / self.ours.cpu_s

    @property
    def hulls(self) -> float:
        return len(self.ours.hulls) / len(self.theirs.hulls)


def run_ours(vertices: np.ndarray, faces: np.ndarray, tolerance: float) -> Run:
    start = time.process_time()
    hulls = decompose(vertices, faces, tolerance)
    return Run(time.process_time() - start, hulls)


def longest_side(item: CorpusObject) -> float:
    return float(np.ptp(item.vertices, axis=0).max())


def matched(item: CorpusObject, theirs: Run) -> Match:
    approaches = Approaches(Mesh(item.vertices, item.faces))
    goal = approaches.rms(theirs.hulls)
    finest = FINEST * longest_side(item)
    tolerance = max(FIRST_TOLERANCE * goal, finest)
    while (error := approaches.rms((ours := run_ours(item.vertices, item.faces, tolerance)).hulls)) > goal:
        if tolerance <= finest:
            print(f"{item.name} is not matched: {1e3 * error:.3g} mm against {1e3 * goal:.3g} mm.")
            break
        tolerance *= np.clip(np.cbrt(goal / error), *STEPS)
    return Match(item, tolerance, theirs, ours, error <= goal)


def print_peer(peer: str, items: Sequence[CorpusObject], cache: Path, stored_only: bool) -> None:
    """Both run on one object before the next, so that they share the machine's load."""
    found = []
    for item in items:
        if not stored_only:
            run_peer(peer, item, cache)
        if (theirs := stored_run(peer, item.name, cache)) and theirs.hulls:
            found.append(one := matched(item, theirs))
            print(
                f"{item.name:22} at {one.tolerance / longest_side(item):.2%}:",
                f"{one.ours.cpu_s:.2f} s against {theirs.cpu_s:.1f},",
                f"{len(one.ours.hulls)} hulls against {len(theirs.hulls)}",
                flush=True,
            )
        elif theirs:
            print(f"{peer} crashed or ran out of time on {item.name}.")
    groups = {
        "tuning half": [one for one in found if not one.item.held_out],
        "other half": [one for one in found if one.item.held_out],
        "all": found,
        "all that are matched": [one for one in found if one.is_as_true],
    }
    for label, half in groups.items():
        if half:
            least = min((one.speed for one in half if one.theirs.cpu_s > SLOW_PEER_S), default=np.nan)
            print(
                f"{peer}, {label} ({len(half)}):",
                f"{geometric_mean(one.speed for one in half):.0f}x as fast (target 250x),",
                f"{least:.0f}x at worst where it takes over {SLOW_PEER_S:g} s (target 60x),",
                f"{geometric_mean(one.hulls for one in half):.2f}x the hulls (target 0.4x).",
            )


def print_fine(items: Sequence[CorpusObject]) -> None:
    ratios = []
    for item in items[::EVERY]:
        fine, default = (
            run_ours(item.vertices, item.faces, share * longest_side(item)) for share in (FINE, DEFAULT_TOLERANCE)
        )
        ratios.append(fine.cpu_s / default.cpu_s)
    print(
        f"{FINE:.1%} takes {geometric_mean(ratios):.1f} times as long as {DEFAULT_TOLERANCE:.0%} (target 5),", end=" "
    )
    print(f"from {min(ratios):.1f} to {max(ratios):.1f}, on {len(ratios)} objects.")


def print_refusals(items: Sequence[CorpusObject]) -> None:
    times = {}
    for item in (one for one in items if len(one.faces) > MANY_TRIANGLES):
        start = time.process_time()
        try:
            decompose(item.vertices, item.faces, FAR_TOO_FINE * longest_side(item))
        except CheckError:
            times[item.name] = time.process_time() - start
    slow = {name: round(spent, 1) for name, spent in times.items() if spent > 3}
    print(f"A tolerance of {FAR_TOO_FINE:.3%} fails on {len(times)} objects,", end=" ")
    print(
        f"in a median of {median(times.values()):.1f} s and at most {max(times.values()):.1f} s (target 3 s).",
        slow or "",
    )


def print_growth(item: CorpusObject) -> None:
    """The same shape with ever more triangles, so that only their number changes."""
    solid = manifold3d.Manifold(manifold3d.Mesh64(item.vertices, item.faces.astype(np.uint64)))
    print(f"\n| Triangles of {item.name} | CPU, s | Hulls | Peak memory of the process, MB |\n|---|---|---|---|")
    for splits in (1, 3, 10):
        mesh = solid.refine(splits).to_mesh64()
        run = run_ours(mesh.vert_properties, mesh.tri_verts, DEFAULT_TOLERANCE * longest_side(item))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {len(mesh.tri_verts):,} | {run.cpu_s:.2f} | {len(run.hulls)} | {peak:.0f} |")


def main() -> None:
    parts = ("growth", "fine", "refusals", *PEERS)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--stored-only", action="store_true", help="compare with stored runs, and start no peer")
    parser.add_argument("--parts", nargs="+", choices=parts, default=("growth", "fine", "refusals", "coacd"))
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    by_name = {item.name: item for item in corpus_objects(args.corpus)}
    items = list(by_name.values())
    run_ours(by_name["art_utah_teapot"].vertices, by_name["art_utah_teapot"].faces, 0.001)
    for peer in (part for part in args.parts if part in PEERS):
        print_peer(peer, items, args.cache, args.stored_only)
    if "fine" in args.parts:
        print_fine(items)
    if "refusals" in args.parts:
        print_refusals(items)
    if "growth" in args.parts:
        print_growth(by_name["cad_so101_moving_jaw"])


if __name__ == "__main__":
    main()
