"""Seeded draws from the ranges of contact and nonvisual values."""

import hashlib
from dataclasses import dataclass

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.claims import Claim
from afb_dag.model.materials import Contact


@dataclass(frozen=True)
class Draws:
    """Named streams of random numbers. Values that share a name move together.

    A stream depends only on the seed and its name, so more rows or more columns leave the earlier ones as they were.
    """

    seed: int
    count: int

    def uniform(self, name: str, *shape: int) -> Floats:
        stream = int.from_bytes(hashlib.sha256(f"{self.seed} {name}".encode()).digest())
        return np.random.default_rng(stream).random((self.count, *shape))

    def triangular(self, name: str, span: tuple[float, float, float]) -> Floats:
        """Values between the ends of (low, nominal, high), most likely at the nominal one."""
        (low, peak, high) = span
        quantile = self.uniform(name)
        rising = low + np.sqrt(quantile * (high - low) * (peak - low))
        falling = high - np.sqrt((1 - quantile) * (high - low) * (high - peak))
        return np.where(quantile * (high - low) < peak - low, rising, falling)


def sample_contact(contact: Contact, draws: Draws) -> dict[str, Floats]:
    """Both frictions take the same quantile of their ranges, as do all surfaces of one material."""
    material = contact.claim.values["material"]
    static, dynamic = (
        draws.triangular(f"{material} friction", contact.spans[key]) for key in ("static_friction", "dynamic_friction")
    )
    return {
        "static_friction": static,
        "dynamic_friction": np.minimum(dynamic, static),
        "restitution": draws.triangular(f"{material} restitution", contact.spans["restitution"]),
    }


def sample_property(claim: Claim, draws: Draws, stream: str) -> Floats:
    low, high = np.array(claim.values["range"])
    if claim.values["distribution"] == "uniform":
        return np.asarray(low + (high - low) * draws.uniform(stream))
    return draws.triangular(stream, (low, float(np.array(claim.values["value"])), high))
