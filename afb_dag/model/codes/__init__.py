"""Every code that a finding may have, with its meaning, by topic. Scripts rely on the codes, so they never change."""

from afb_dag.model.codes import behaviour, geometry, inputs, operation, physics, release

CODES = inputs.CODES | geometry.CODES | physics.CODES | behaviour.CODES | release.CODES | operation.CODES
