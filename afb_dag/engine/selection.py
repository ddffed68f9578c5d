"""Chooses items by name, tag, status or catalogue query."""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from afb_dag.engine.catalog import load_catalog
from afb_dag.engine.graph import ASSETS
from afb_dag.engine.plan import Plan
from afb_dag.engine.state import STATUSES
from afb_dag.library.items import Item
from afb_dag.model.errors import UsageError
from afb_dag.model.names import folded, suggestion
from afb_dag.model.text import decode


@dataclass(frozen=True)
class Selection:
    """An item must match each criterion that is given, by any one of its values."""

    only: Collection[str] = ()
    tags: Collection[str] = ()
    statuses: Collection[str] = ()
    where: str | None = None

    def choose(self, plan: Plan) -> set[str]:
        names = set(plan.items)
        if self.only:
            names = {name for pattern in self.only for name in _matching(plan, pattern)}
        if self.tags:
            names &= _tagged(plan, self.tags)
        if self.statuses:
            require_among("status", self.statuses, STATUSES)
            stale = plan.stale if "stale" in self.statuses else set()
            names = {n for n in names if n in stale or (n in plan.states and plan.states[n].status in self.statuses)}
        if self.where:
            names &= _queried(plan, self.where)
        return names


def checked_assets(assets: Collection[str]) -> Collection[str]:
    require_among("asset", assets, ASSETS)
    return assets or ASSETS


def require_among(what: str, given: Collection[str], valid: Collection[str]) -> None:
    for value in given:
        if value not in valid:
            raise UsageError(f"unknown_{what}", f"There is no {what} `{value}`.", suggestion(value, valid))


def _matching(plan: Plan, pattern: str) -> list[str]:
    if pattern in plan.items:
        return [pattern]
    return [name for name in plan.items if fnmatchcase(name, pattern)] or [plan.item(pattern).name]


def _tagged(plan: Plan, wanted: Collection[str]) -> set[str]:
    tags = {name: item.settings.get("tags", ()) for name, item in plan.items.items()}
    manifests = {posixpath.dirname(path): path for path in plan.library.manifests}
    names = set()
    for tag in wanted:
        found = {name for name, own in tags.items() if folded(tag) in map(folded, own)}
        for name, item in plan.items.items():
            if item.problem and _may_have_tag(plan, item, manifests.get(item.folder), tag):
                found.add(name)
        if not found:
            known = sorted(set().union(*tags.values()))
            raise UsageError("unknown_tag", f"No item has the tag `{tag}`.", suggestion(tag, known))
        names |= found
    return names


def _may_have_tag(plan: Plan, item: Item, manifest: str | None, tag: str) -> bool:
    """A wrong manifest gives no tags, but a gate on a tag that stands in it must not pass without its item."""
    if "tags" not in item.settings:
        return True
    if not item.folder or manifest is None:
        return False
    try:
        return folded(tag) in folded(decode(Path(plan.library.root, manifest).read_bytes()))
    except OSError:
        return True


def _queried(plan: Plan, query: str) -> set[str]:
    catalog = load_catalog(plan.layout.out)
    try:
        return set(catalog.query(query, local_dict={}, global_dict={})["name"])
    except (SyntaxError, NameError, TypeError, ValueError, KeyError, AttributeError, NotImplementedError) as error:
        raise UsageError(
            "bad_query",
            f"The query `{query}` is wrong: {error}.",
            f'Write one such as "mass_kg > 1 and hulls < 20". The columns are {", ".join(catalog.columns)}.',
        ) from error
