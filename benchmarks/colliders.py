"""Our decomposition against CoACD, miniacd and V-HACD, each at the error that the peer reaches at its defaults.

    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python -m benchmarks.colliders CORPUS CACHE [--stored-only] [--parts ...]

The peers need about an hour of CPU time. Their results are kept in CACHE, so a run can be stopped and resumed.
"""

import argparse
import resource
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import manifold3d
import numpy as np

from afb_dag.model.arrays import Mesh
from afb_dag.model.shapes import Hull
from afb_dag.physics.collision.decompose import decompose
from afb_dag.physics.collision.measure import largest_errors
from afb_dag.physics.collision.requests import DEFAULT_TOLERANCE
from benchmarks.collider_peers import PEERS, CorpusObject, Run, corpus_objects, run_peer, stored_run
from benchmarks.collider_pile import pile_step_ms

PILE_SEEDS = 6


@dataclass(frozen=True)
class Match:
    item: CorpusObject
    error: float
    theirs: Run
    ours: Run

    @property
    def speed(self) -> float:
        return self.theirs.cpu_s / self.ours.cpu_s

    @property
    def hulls(self) -> float:
        return len(self.ours.hulls) / len(self.theirs.hulls)

    @property
    def vertices(self) -> float:
        return sum(map(len, self.ours.hulls)) / sum(map(len, self.theirs.hulls))


def run_ours(vertices: np.ndarray, faces: np.ndarray, tolerance: float) -> Run:
    start = time.process_time()
    hulls = decompose(vertices, faces, tolerance)
    return Run(time.process_time() - start, hulls)


def longest_side(item: CorpusObject) -> float:
    return float(np.ptp(item.vertices, axis=0).max())


def errors_of(item: CorpusObject, run: Run, resolution: float) -> tuple[float, float]:
    """The largest error that was found, and its bound."""
    errors = largest_errors(Mesh(item.vertices, item.faces), [Hull(hull) for hull in run.hulls], resolution)
    return max(error.found_m for error in errors), max(error.bound_m for error in errors)


def matches(peer: str, items: Sequence[CorpusObject], cache: Path) -> list[Match]:
    found = []
    for item in items:
        if (theirs := stored_run(peer, item.name, cache)) is None:
            continue
        if not theirs.hulls:
            print(f"{peer} crashed or ran out of time on {item.name}.")
            continue
        measured = cache / f"{item.name}.{peer}.error"
        if not measured.exists():
            measured.write_text(repr(errors_of(item, theirs, 0.03 * longest_side(item))[0]))
        error = float(measured.read_text())
        found.append(Match(item, error, theirs, run_ours(item.vertices, item.faces, error)))
    return found


def print_objects(found: Sequence[Match]) -> None:
    print("\n| Object | Half | Error, mm | CoACD, s | Ours, s | CoACD's hulls | Ours |\n|---|---|---|---|---|---|---|")
    for one in found:
        cells = [one.item.name, "held out" if one.item.held_out else "tuning", f"{one.error * 1000:.3g}"]
        cells += [f"{one.theirs.cpu_s:.1f}", f"{one.ours.cpu_s:.2f}", len(one.theirs.hulls), len(one.ours.hulls)]
        print("|", " | ".join(map(str, cells)), "|")


def print_summary(by_peer: dict[str, list[Match]]) -> None:
    print("\n| Peer | Half | Objects | Speed | Least speed | Hulls | Most hulls | Vertices |\n" + "|---" * 8 + "|")
    for peer, found in by_peer.items():
        for held_out in (False, True):
            if half := [one for one in found if one.item.held_out == held_out]:
                speeds = [one.speed for one in half]
                hulls = [one.hulls for one in half]
                ratios = [geometric_mean(hulls), max(hulls), geometric_mean(one.vertices for one in half)]
                cells = [peer, "held out" if held_out else "tuning", str(len(half))]
                cells += [f"{geometric_mean(speeds):.0f}x", f"{min(speeds):.1f}x", *(f"{r:.2f}x" for r in ratios)]
                print("|", " | ".join(cells), "|")


def print_pile(found: Sequence[Match]) -> None:
    """The two piles take turns, so that a change in the machine's load hits both."""
    theirs, ours = ([(one.item.vertices, getattr(one, side).hulls) for one in found] for side in ("theirs", "ours"))
    steps = np.mean([[pile_step_ms(theirs, seed), pile_step_ms(ours, seed)] for seed in range(PILE_SEEDS)], axis=0)
    print(f"\nA pile of {len(found)}: {steps[1, 0]:.2f} ms a step against CoACD's {steps[0, 0]:.2f} ms", end=" ")
    print(f"({steps[1, 0] / steps[0, 0]:.2f}x), with {steps[1, 1]:.0f} contacts against {steps[0, 1]:.0f}.")


def print_defaults(items: Sequence[CorpusObject]) -> None:
    runs = []
    shares = []
    for item in items:
        tolerance = DEFAULT_TOLERANCE * longest_side(item)
        runs.append(run_ours(item.vertices, item.faces, tolerance))
        shares.append(errors_of(item, runs[-1], tolerance)[1] / tolerance)
    times = [run.cpu_s for run in runs]
    hulls = [len(run.hulls) for run in runs]
    print(f"\nAt the default tolerance, {len(runs)} objects: {geometric_mean(times):.2f} s", end=" ")
    print(f"(mean {np.mean(times):.2f}, most {max(times):.2f}),", end=" ")
    print(f"{geometric_mean(hulls):.1f} hulls (most {max(hulls)}), errors up to {max(shares):.3f} of it.")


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
    parts = ("growth", "defaults", "peers", "pile")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--stored-only", action="store_true", help="compare with stored runs, and start no peer")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    items = {item.name: item for item in corpus_objects(args.corpus)}
    warm_up = items["art_utah_teapot"]
    errors_of(warm_up, run_ours(warm_up.vertices, warm_up.faces, 0.001), 0.001)
    if "growth" in args.parts:
        print_growth(items["cad_so101_moving_jaw"])
    if "defaults" in args.parts:
        print_defaults(list(items.values()))
    peers = PEERS if "peers" in args.parts else PEERS[:1] if "pile" in args.parts else ()
    for item in () if args.stored_only else items.values():
        for peer in peers:
            run_peer(peer, item, args.cache)
    by_peer = {peer: matches(peer, list(items.values()), args.cache) for peer in peers}
    if "peers" in args.parts:
        print_objects(by_peer["coacd"])
        print_summary(by_peer)
    if "pile" in args.parts:
        print_pile(by_peer["coacd"])


if __name__ == "__main__":
    main()
