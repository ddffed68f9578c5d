"""The `mate_trials` asset."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from afb_dag.model.colliders import Collider
from afb_dag.model.digests import digest
from afb_dag.model.exports import MjcfModel
from afb_dag.model.findings import Finding
from afb_dag.model.mates import KEPT_SHARE, MatePath
from afb_dag.model.results import Result
from afb_dag.model.wording import point_text
from afb_dag.physics.mating.passages import kept_clearance
from afb_dag.simulation.engine import ENGINE
from afb_dag.simulation.mating.bench import FORCE_N
from afb_dag.simulation.mating.trials import MateRun, mate_runs


@dataclass(frozen=True)
class TestedMate:
    """`kept_share` is a lower bound on the colliders' clearance over the true one, which is least at `tightest_m`."""

    socket: str
    socket_model_checksum: str
    hulls: int
    socket_hulls: int
    kept_share: float
    tightest_m: list[float]
    seat_tolerance_mm: float
    runs: Sequence[MateRun]


def mate_trials(
    mate_paths: Sequence[MatePath],
    collider: Mapping[str, Collider],
    mjcf_model: MjcfModel | None,
    socket_colliders: Mapping[str, Mapping[str, Collider]],
    socket_models: Mapping[str, MjcfModel | None],
) -> Result[None]:
    """For each mate, the proof that the colliders keep the clearance, and the item seated and withdrawn in MuJoCo."""
    tested = []
    findings: list[Finding] = []
    for path in mate_paths:
        other = path.socket.item
        socket_model = socket_models.get(other)
        if mjcf_model is None or socket_model is None:
            message = f"The mate with '{other}' cannot be tested, since one of the two has no physics that builds."
            findings.append(Finding("mate_unusable", "error", message, f"See `afb explain {other}`.", place=other))
            continue
        kept_m, place = kept_clearance(path, collider, socket_colliders[other])
        mate = TestedMate(
            other,
            digest(socket_model.xml),
            sum(len(one.shapes) for one in collider.values()),
            sum(len(one.shapes) for one in socket_colliders[other].values()),
            kept_m / path.clearance_m,
            place.tolist(),
            1e3 * path.seat_tolerance_m,
            mate_runs(path, mjcf_model, socket_model),
        )
        tested.append(mate)
        findings += _findings(mate)
    if not tested:
        return Result(None, tuple(findings))
    figures = {"mate_kept_percent": 100 * min(mate.kept_share for mate in tested)}
    return Result(None, tuple(findings), figures, {"engine": ENGINE, "force_n": FORCE_N, "mates": tested})


def _findings(mate: TestedMate) -> Iterator[Finding]:
    if mate.kept_share < KEPT_SHARE:
        actual = f"{mate.kept_share:.0%}"
        place = point_text(mate.tightest_m)
        message = f"The colliders of this item and '{mate.socket}' keep {actual} of their clearance at {place}."
        remedy = "Use `collider: {method: auto}` for both, and raise `max_hulls`."
        finding = Finding("mate_clearance_lost", "error", message, remedy, f"at least {KEPT_SHARE:.0%}", actual, place)
        yield finding.at(None, mate.tightest_m)
    if failed := [run for run in mate.runs if run.fault]:
        message = (
            f"The mate with '{mate.socket}' fails from {len(failed)} of {len(mate.runs)} starts. {failed[0].fault}"
        )
        remedy = "Check the seat and the friction of both items. A tight fit may need a shorter timestep."
        yield Finding("mate_failed", "error", message, remedy, place=mate.socket)
