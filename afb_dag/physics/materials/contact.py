"""The contact branch: friction and restitution for one pairing, condition and model."""

from collections.abc import Mapping
from typing import cast

from afb_dag.model.bindings import bind_evidence
from afb_dag.model.claim_values import ContactValues
from afb_dag.model.claims import Claim
from afb_dag.model.errors import CheckError, InputError
from afb_dag.model.files import Files
from afb_dag.model.materials import Contact
from afb_dag.model.plain import to_plain
from afb_dag.model.settings.materials import ContactSettings
from afb_dag.physics.materials.library import MODEL_ESTIMATE, Material

FRICTIONS = ("static_friction", "dynamic_friction")
COEFFICIENTS = (*FRICTIONS, "restitution")


def state_contact(
    subject: str,
    material: Material,
    settings: ContactSettings,
    geometry_checksum: str,
    item_files: Files,
    source_friction: float | None = None,
) -> Contact:
    """The stated coefficients, then the source file's friction, and the material's priors for the others."""
    stated = {key: span for key in COEFFICIENTS if (span := getattr(settings, key))}
    spans = {key: stated.get(key) or material.prior(key).span for key in COEFFICIENTS}
    sources = {key: "item.yaml" if key in stated else material.prior(key).source for key in COEFFICIENTS}
    methods = {key: (settings.method or "stated") if key in stated else "material_prior" for key in COEFFICIENTS}
    if source_friction is not None and not stated.keys() & set(FRICTIONS):
        spans |= dict.fromkeys(FRICTIONS, (source_friction,) * 3)
        sources |= dict.fromkeys(FRICTIONS, "the source file")
        methods |= dict.fromkeys(FRICTIONS, "source_file")
    if spans["dynamic_friction"][1] > spans["static_friction"][1]:
        _reconcile(subject, material, stated, spans, sources)
    if stated and settings.method not in (None, "estimated") and not settings.evidence:
        refusal = f"`contact.method` is {settings.method}, so give `contact.evidence`; or remove the method."
    else:
        refusal = ""
    if settings.method and not stated:
        raise InputError(
            "contact_no_values",
            f"The contact of {subject} has the method {settings.method} but no coefficient.",
            f"Give {', '.join(COEFFICIENTS)}, or remove the method.",
        )
    static, dynamic, restitution = (spans[key][1] for key in COEFFICIENTS)
    ranges = {key: (span[0], span[2]) for key, span in spans.items()}
    values = ContactValues(
        static,
        dynamic,
        restitution,
        ranges,
        sources,
        material.name,
        settings.against,
        settings.condition,
        settings.model,
    )
    summary = (
        f"friction {static:g} static, {dynamic:g} dynamic, restitution {restitution:g}: "
        f"{material.name} material against {settings.against}"
    )
    if guessed := _model_estimated(sources):
        summary += f" (model-estimated and not measured: {', '.join(guessed).replace('_', ' ')})"
    evidence = bind_evidence(settings.evidence, item_files)
    claim = Claim(
        "contact",
        subject,
        summary,
        " + ".join(sorted(set(methods.values()))),
        to_plain(values),
        geometry_checksum,
        evidence,
        refusal,
    )
    return Contact(static, dynamic, restitution, claim, spans)


def guessed_coefficients(contact: Contact) -> list[str]:
    return _model_estimated(cast(Mapping[str, str], contact.claim.values.get("sources", {})))


def _model_estimated(sources: Mapping[str, str]) -> list[str]:
    """The coefficients that come from the built-in library, all of whose contact values a model estimated."""
    return [key for key in COEFFICIENTS if sources.get(key) == MODEL_ESTIMATE]


def _reconcile(
    subject: str,
    material: Material,
    stated: dict[str, tuple[float, float, float]],
    spans: dict[str, tuple[float, float, float]],
    sources: dict[str, str],
) -> None:
    """Where only one friction was given, the other gives way to it, so that dynamic is never above static."""
    given = [key for key in FRICTIONS if key in stated] or [key for key in FRICTIONS if key in material.priors]
    if len(given) != 1:
        raise CheckError(
            "friction_order",
            f"The dynamic friction of {subject}, {spans['dynamic_friction'][1]:g}, is above its static friction, "
            f"{spans['static_friction'][1]:g}.",
            "Correct them under `contact`, or in the material's definition. They may be swapped.",
        )
    other = "dynamic_friction" if given == ["static_friction"] else "static_friction"
    spans[other] = spans[given[0]]
    sources[other] = f"taken equal to {given[0]}"
