"""What one library's definitions are called, so that a deployment can hold several."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import dagster as dg

from afb_dag.engine.graph import ASSETS, SOURCE_FILES, WHOLE_CATALOG, WHOLE_REPORT


@dataclass(frozen=True)
class Names:
    """`prefix` goes before every asset key, and before the name of everything else."""

    prefix: tuple[str, ...] = ()

    @classmethod
    def of(cls, key_prefix: str | Sequence[str] | None) -> "Names":
        return cls((key_prefix,) if isinstance(key_prefix, str) else tuple(key_prefix or ()))

    def __call__(self, name: str) -> str:
        return "__".join((*self.prefix, name))

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, asset])

    def inputs(self, asset: str) -> dg.AssetKey:
        """The settings and files behind a stage."""
        return self.key(f"{asset}_inputs")

    @cached_property
    def built(self) -> set[dg.AssetKey]:
        """Every asset that our own steps make."""
        return set(map(self.key, (SOURCE_FILES, *ASSETS, WHOLE_CATALOG, WHOLE_REPORT)))

    @cached_property
    def items(self) -> dg.DynamicPartitionsDefinition:
        return dg.DynamicPartitionsDefinition(name=self.step)

    @property
    def step(self) -> str:
        return self("afb_items")

    @property
    def job(self) -> str:
        return self("afb_build")

    @property
    def report_job(self) -> str:
        return self("afb_report")

    @property
    def sensor(self) -> str:
        return self("afb_library_changes")

    @property
    def schedule(self) -> str:
        return self("afb_rehash")

    @property
    def library(self) -> str:
        return self("afb_library")

    @property
    def io_manager(self) -> str:
        return self("afb_records")


def item_partitions(key_prefix: str | Sequence[str] | None = None) -> dg.DynamicPartitionsDefinition:
    """The partitions of the library whose definitions have this prefix."""
    return Names.of(key_prefix).items


ITEMS = item_partitions()
