"""A package's grasp set. No signature covers it, so it is held to its evidence and to the claimed geometry."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from afb_dag.checks.verification.stage import mismatch
from afb_dag.model.claims import Claim
from afb_dag.model.digests import sha256
from afb_dag.model.findings import Finding
from afb_dag.model.grasps import GRASP_SETS

_RECORD = "evidence/grasp_set.json"


def grasp_set_faults(
    files: Mapping[str, bytes], records: Mapping[str, Any], claims: Iterable[Claim]
) -> Iterator[Finding]:
    evidence = records.get(_RECORD, {}).get("evidence")
    recorded = {evidence["file"]: evidence["sha256"]} if evidence else {}
    found = {name: sha256(data) for name, data in files.items() if name.startswith(GRASP_SETS)}
    for name in sorted(recorded.keys() | found.keys()):
        if recorded.get(name) != found.get(name):
            yield mismatch(f"{name} is not the grasp set that {_RECORD} records.")
    if evidence:
        tested = evidence["conditions"]["context"]["geometry_checksums"]
        for claim in (claim for claim in claims if claim.kind == "contact" and claim.subject in tested):
            if tested[claim.subject] != claim.geometry_checksum:
                yield mismatch(f"{evidence['file']} was tested on another geometry than that of {claim.id}.")
