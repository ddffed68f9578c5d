"""`afb status`."""

import json
from collections import Counter
from typing import Any

from afb_dag.cli.options import AsJson, Library, Out
from afb_dag.cli.tables import count, print_table, status_text

_MAX_LISTED = 40


def status(library: Library, out: Out = None, as_json: AsJson = False) -> None:
    """Say what is stale, and which changed input made it so. Computes nothing."""
    from afb_dag.engine.plan import Plan
    from afb_dag.engine.reports import item_report

    plan = Plan(library, out)
    items = list[dict[str, Any]]()
    for name in plan.items:
        fields = vars(item_report(str(plan.layout.out), name, plan.states.get(name)))
        stale = plan.reasons(name) if name in plan.stale else {}
        items.append(fields | {"status": "stale" if stale else fields["status"], "stale": stale})
    affected = Counter(asset for item in items for asset in item["stale"])
    if plan.layout.state.is_dir():
        plan.remember()
    if as_json:
        print(json.dumps({"items": items, "removed": plan.removed, "stale_assets": affected}, default=vars))
        return
    stale_items = [item for item in items if item["stale"]]
    others = [
        item
        for item in items
        if not item["stale"] and (len(items) <= _MAX_LISTED or item["status"] in ("failed", "blocked"))
    ]
    print_table(["item", "status"], [[item["name"], status_text(item["status"])] for item in others[:_MAX_LISTED]])
    _print_causes(stale_items)
    if plan.removed:
        print(f"\nNo longer in the library, and withdrawn by the next build: {', '.join(plan.removed)}")
    statuses = Counter(item["status"] for item in items)
    print(f"\n{count(len(items), 'item')}: {', '.join(f'{number} {name}' for name, number in statuses.most_common())}.")
    print("`afb build` brings them up to date." if stale_items or plan.removed else "Nothing is stale.")


def _print_causes(items: list[dict[str, Any]]) -> None:
    """Items that are stale for the same reason, as after a change of tolerance, are listed together."""
    groups: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for item in items:
        causes: dict[tuple[str, ...], list[str]] = {}
        for reason in dict.fromkeys(reason for reasons in item["stale"].values() for reason in reasons):
            assets = tuple(asset for asset, reasons in item["stale"].items() if reason in reasons)
            causes.setdefault(assets, []).append(reason)
        for assets, reasons in causes.items():
            groups.setdefault(("; ".join(reasons), assets), []).append(item["name"])
    for (reason, assets), names in list(groups.items())[:_MAX_LISTED]:
        others = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
        print(f"\n{count(len(names), 'item')} stale: {reason}")
        print(f"  items:  {', '.join(names[:8])}{others}\n  assets: {', '.join(assets)}")
    if len(groups) > _MAX_LISTED:
        print(f"\n{count(len(groups) - _MAX_LISTED, 'more cause')}; --json lists all.")
