"""What Dagster has been told. It is kept in the instance itself, so that it is lost exactly when the events are."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field

import dagster as dg

from afb_dag.assets.names import Names
from afb_dag.engine.plan import Plan
from afb_dag.engine.state import ItemState
from afb_dag.resources.dagster_internals import KEYS_PER_QUERY, store_values, stored_values


@dataclass
class Told:
    """One item as Dagster has it.

    `tokens` stand for each asset's last materialization, and are empty for one that gave no result. `stale` holds the
    cause of each asset that is shown as unsynced, and `standing` the status and the folder of the package.
    """

    tokens: dict[str, str] = field(default_factory=dict)
    stale: dict[str, str] = field(default_factory=dict)
    standing: str = ""


class Ledger:
    def __init__(self, instance: dg.DagsterInstance, names: Names) -> None:
        self.instance = instance
        self.names = names

    def read(self, topic: str, subjects: Collection[str]) -> dict[str, str]:
        keys = {self._key(topic, subject): subject for subject in subjects}
        listed = list(keys)
        found = dict[str, str]()
        for start in range(0, len(listed), KEYS_PER_QUERY):
            found |= stored_values(self.instance, set(listed[start : start + KEYS_PER_QUERY]))
        return {keys[key]: value for key, value in found.items() if value}

    def write(self, subject: str, **topics: str) -> None:
        store_values(self.instance, {self._key(topic, subject): value for topic, value in topics.items()})

    def told(self, item: str) -> Told:
        return Told(**json.loads(self.read("told", [item]).get(item, "{}")))

    def save(self, item: str, state: ItemState, told: Told, observed: str = "") -> None:
        """`observed` stands for the changes since `state` that have been reported."""
        self.write(item, built=state.version, told=json.dumps(asdict(told)), observed=observed)

    def unreported(self, states: Mapping[str, ItemState]) -> list[str]:
        """Items whose state the instance lacks: it was wiped, it is another one, or a build was killed."""
        reported = self.read("built", states)
        return sorted(name for name, state in states.items() if reported.get(name) != state.version)

    def sync_partitions(self, plan: Plan) -> None:
        partitions = self.names.step
        known = set(self.instance.get_dynamic_partitions(partitions))
        if added := [name for name in plan.items if name not in known]:
            self.instance.add_dynamic_partitions(partitions, added)
        for name in known - plan.items.keys():
            self.instance.delete_dynamic_partition(partitions, name)
            self.write(name, built="", told="", observed="")

    def _key(self, topic: str, subject: str) -> str:
        return f"{self.names('afb')}/{topic}/{subject}"
