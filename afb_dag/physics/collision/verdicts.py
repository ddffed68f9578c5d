"""Compares a collider's measurement with its tolerances and the acceptance thresholds."""

from collections.abc import Iterator

from afb_dag.model.findings import Finding
from afb_dag.model.settings.collider import ColliderLimits
from afb_dag.model.wording import point_text
from afb_dag.physics.collision.measure import Extreme, Measurement

_USE_AUTO = "Use `collider: {method: auto}`, which meets it, or raise the tolerance."
_TIGHTEN = "Lower the collider's tolerance, or raise the threshold under `acceptance.collider`."


def judge_collider(
    body: str, measured: Measurement, volume_ratio: float | None, limits: ColliderLimits
) -> Iterator[Finding]:
    scopes = [("", measured.tolerance_m, measured.excess, measured.missing)]
    scopes += [(f" in the region '{one.name}'", one.tolerance_m, one.excess, one.missing) for one in measured.regions]
    for where, tolerance, excess, missing in scopes:
        if excess.bound_m > tolerance:
            yield _beyond("collider_excess", body, f"takes free space{where} to a depth of", excess, tolerance)
        if missing.bound_m > tolerance:
            yield _beyond("collider_missing", body, f"falls short of the surface{where} by", missing, tolerance)
    for one in measured.clearances:
        if one.intrusion.bound_m > one.allowance_m and not one.required:
            message = f"The collider of '{body}' does not keep '{one.name}' clear, which nothing requires."
            yield Finding("collider_wish_unmet", "info", message, "Declare the grasp, or raise max_hulls.", place=body)
        elif one.intrusion.bound_m > one.allowance_m:
            what = f"enters the keep-clear volume '{one.name}', and stands off the surface there by"
            yield _beyond("collider_blocks_clearance", body, what, one.intrusion, one.allowance_m)
    for fault in measured.unusable:
        message = f"In the collider of '{body}', {fault}."
        yield Finding("collider_unusable_hull", "error", message, "Use `collider: {method: auto}`.", place=body)
    yield from _thresholds(body, measured, volume_ratio, limits)


def _beyond(code: str, body: str, what: str, error: Extreme, tolerance_m: float) -> Finding:
    actual = f"{error.bound_m * 1000:.3g} mm"
    expected = f"at most {tolerance_m * 1000:.3g} mm"
    at = "" if error.at_m is None else f" at {point_text(error.at_m)}"
    message = f"The collider of '{body}' {what} {actual}; {expected} is allowed."
    return Finding(code, "error", message, _USE_AUTO, expected, actual, body + at).at(body, error.at_m)


def _thresholds(
    body: str, measured: Measurement, volume_ratio: float | None, limits: ColliderLimits
) -> Iterator[Finding]:
    forward = measured.surface_to_collider
    reverse = measured.collider_to_surface
    for code, what, value, limit, unit in (
        ("collider_rms", "root-mean-square error", max(forward.rms_m, reverse.rms_m) * 1000, limits.max_rms_mm, " mm"),
        ("collider_normal_error", "normal error", forward.normal_error_deg, limits.max_normal_error_deg, " degrees"),
        ("collider_volume_ratio", "volume ratio", volume_ratio, limits.max_volume_ratio, ""),
    ):
        if limit is not None and value is not None and value > limit:
            actual = f"{value:.3g}{unit}"
            expected = f"at most {limit:g}{unit}"
            message = f"The collider of '{body}' has a {what} of {actual}; {expected} is allowed."
            yield Finding(code, "error", message, _TIGHTEN, expected, actual, body)
