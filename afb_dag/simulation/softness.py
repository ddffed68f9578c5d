"""What MuJoCo's `solref` and `solimp` predict of a contact or a constraint."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from afb_dag.formats.mjcf.write.defaults import SOLIMP
from afb_dag.model.arrays import Floats
from afb_dag.model.markup import floats
from afb_dag.model.settings.runtime import Runtime
from afb_dag.simulation.engine import GRAVITY

_SETTLING_TIME_CONSTANTS = 12
"""A critically damped contact then has a ten-thousandth of its error left."""
_IMPEDANCES = (0.0001, 0.9999)
"""MuJoCo keeps every impedance within these."""


@dataclass(frozen=True)
class Softness:
    """The impedance rises from `shallow` to `deep` over `width`, which is in metres or radians."""

    time_constant_s: float
    damping_ratio: float
    shallow: float
    deep: float
    width: float

    @classmethod
    def of(cls, solref: Floats, solimp: Floats, timestep_s: float) -> "Softness":
        time_constant, ratio = solref.tolist()
        if time_constant > 0:
            time_constant = max(time_constant, 2 * timestep_s)
        else:
            # Negative numbers are a stiffness and a damping, which may be zero.
            period = (-time_constant) ** -0.5
            ratio = max(-ratio * period / 2, _IMPEDANCES[0])
            time_constant = period / ratio
        shallow, deep = solimp[:2].clip(*_IMPEDANCES).tolist()
        return cls(time_constant, ratio, shallow, deep, float(solimp[2]))

    @classmethod
    def of_geom(cls, stated: Mapping[str, str], runtime: Runtime) -> "Softness":
        """What a collider does not state itself, its class does."""
        solref = np.array([runtime.contact_time_constant_s, runtime.contact_damping_ratio])
        solimp = np.array(SOLIMP, np.float64)
        for values, key in ((solref, "solref"), (solimp, "solimp")):
            own = floats(stated.get(key, ""))
            values[: len(own)] = own
        return cls.of(solref, solimp, runtime.timestep_s)

    @property
    def settling_s(self) -> float:
        """The time in which its transient dies away, or in which one that bounces has done so."""
        return _SETTLING_TIME_CONSTANTS * self.time_constant_s * min(self.damping_ratio, 1.0)

    def give(self, acceleration: float = GRAVITY) -> float:
        """A bound on how far it yields to a load that alone would give this acceleration, whatever the mass.

        At an impedance of d, that is a (1 - d) (τ ζ)², or somewhat more where d is far from the deep one.
        """
        spring = acceleration * (self.time_constant_s * self.damping_ratio) ** 2
        softest = min(self.shallow, self.deep)
        return min(spring * (1 - softest) * (self.deep / softest) ** 2, max(self.width, spring * (1 - self.deep)))

    def creep(self, acceleration: float) -> float:
        """The speed at which dry friction, which is a damper below that, balances a load of this acceleration."""
        return acceleration * (1 - self.shallow) / self.shallow * self.deep * self.time_constant_s / 2
