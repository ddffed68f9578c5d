"""The library that a set of definitions builds."""

from collections.abc import Collection
from contextlib import AbstractContextManager

import dagster as dg

from afb_dag.engine.build import Build
from afb_dag.engine.plan import Plan
from afb_dag.model.errors import UsageError


class LibraryResource(dg.ConfigurableResource["LibraryResource"]):
    """A library folder and its output folder."""

    library: str
    out: str
    jobs: int | None = None

    def plan(self, rehash: bool = False) -> Plan:
        return Plan(self.library, self.out, rehash=rehash)

    def plan_or_fail(self) -> Plan:
        """A library that cannot be read turns the tick or the step red, with the cause."""
        try:
            return self.plan()
        except UsageError as error:
            raise dg.Failure(f"Nothing is built or withdrawn. {error}", allow_retries=False) from None

    def build(
        self, names: Collection[str] | None, assets: Collection[str], rehash: bool
    ) -> AbstractContextManager[Build]:
        """A started build of those of `names` that are still in the library, or of all items."""
        plan = self.plan(rehash)
        plan.prepare_output()
        chosen = plan.items.keys() if names is None else plan.items.keys() & names
        return Build(plan, chosen, assets, self.jobs, verify=rehash).started()
